// One request on its way through the gateway, and what came of it.
#pragma once

#include <memory>
#include "crawler/fetch/echoes.h"
#include "crawler/rules/rules.h"
#include "crawler/web/robots.h"
#include "frontier/lease.h"
#include "frontier/pace.h"

namespace crawler::inline fetch {

// What a request is for, which decides the rules that apply to it.
enum class Purpose : uint8_t {
  page,
  asset,
  sitemap,
  // The rest are prerequisites. Whoever asks for one has judged it already.
  robots_txt,
  witness,
  anonymous_witness,  // it goes without the user's secrets and the site's cookies
};

enum class Passage : uint8_t {
  answered,          // or it failed: see `response`
  refused,           // by a rule or by robots.txt: see `refusal`
  needs_robots_txt,  // which must be fetched first
  not_now,           // it is to be made again, and nobody is to blame
};

// What robots.txt says beyond allowing the URL. The rules themselves may be too large for every
// open request to hold.
struct RobotsAdvice {
  std::chrono::milliseconds crawl_delay{};
  std::string content_signal;
  bool names_sitemaps = false;
  bool forbids_home_page = false;
};

struct Fetch {
  // Takes its URL and its purpose from the lease.
  explicit Fetch(frontier::Lease leased);
  bool is_prerequisite() const { return purpose >= Purpose::robots_txt; }

  frontier::Lease lease;
  Url url;
  Purpose purpose;
  std::vector<std::string> conditions;  // headers that let the server answer 304

  // The gateway sets all that follows.
  Passage passage = Passage::not_now;
  std::optional<Refusal> refusal;
  RobotsAdvice robots;  // nothing for a prerequisite, or when robots.txt is ignored
  bool has_secrets = false;
  bool has_credentials = false;  // the secrets say who the user is
  Echoes echoes;
  std::optional<Url> url_on_wire;    // if the URL stands for one with a secret in it
  std::vector<std::string> cookies;  // that the request was lent
  size_t site_cookies = 0;           // how many of them came from the jar
  std::vector<std::string> secret_cookie_names;
  size_t own_cookie_names = 0;  // how many of the first of them the user gave
  Response response;
  frontier::Time answered_at;
};

// What a response says about its host.
frontier::Feedback feedback_of(const Response& response);
storage::FailedTry failed_try_of(const Response& response);

}  // namespace crawler::inline fetch
