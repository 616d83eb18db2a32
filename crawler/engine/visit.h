// One lease on its way through a fetcher thread.
#pragma once

#include <memory>

#include "crawler/engine/echoes.h"
#include "crawler/engine/sight.h"
#include "crawler/fetch/response.h"
#include "crawler/web/robots.h"
#include "crawler/web/url.h"
#include "frontier/lease.h"
#include "frontier/pace.h"

namespace crawler {

struct Visit {
  frontier::Lease lease;
  Url url;
  std::shared_ptr<const Robots> robots;  // null for robots.txt itself, or when it is ignored
  bool has_secrets = false;
  bool has_credentials = false;  // the secrets say who the user is
  Echoes echoes;
  std::optional<Url> url_on_wire;    // if the URL stands for one with a secret in it
  std::vector<std::string> cookies;  // that the request was lent
  size_t site_cookies = 0;           // how many of them came from the jar
  std::vector<std::string> secret_cookie_names;
  size_t own_cookie_names = 0;             // how many of the first of them the user gave
  std::optional<storage::Result> earlier;  // of the last pass
  bool is_conditional = false;
  Response response;
  frontier::Time answered_at;

  bool is_prerequisite() const { return lease.task.prerequisite != frontier::Prerequisite::none; }
  bool is_witness() const {
    return is_prerequisite() && lease.task.prerequisite != frontier::Prerequisite::robots;
  }
};

// What a response says about its host.
frontier::Feedback feedback_of(const Response& response);
storage::FailedTry failed_try_of(const Response& response);

}  // namespace crawler
