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

// How the errors begin that say nothing of the page: the address guard's, that of a robots.txt
// which could not be had, and that of one which forbids. Jobs hold them, so they cannot change.
inline constexpr std::string_view refused_prefix = "refused: ";
inline constexpr std::string_view robots_prefix = "robots.txt: ";
inline constexpr std::string_view forbidden_prefix = "robots.txt forbids it";
inline constexpr std::string_view challenge_prefix = "challenge: ";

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

  bool is_errand() const { return lease.task.errand != frontier::Errand::none; }
  bool is_witness() const { return is_errand() && lease.task.errand != frontier::Errand::robots; }
};

// What a response says about its host.
frontier::Feedback feedback_of(const Response& response);
storage::Setback setback_of(const Response& response);

}  // namespace crawler
