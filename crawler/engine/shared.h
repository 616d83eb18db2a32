// The parts of a running crawl that all its threads use. Each is thread-safe.
#pragma once

#include "crawler/engine/budget.h"
#include "crawler/engine/console.h"
#include "crawler/engine/cookie_jar.h"
#include "crawler/engine/robots_cache.h"
#include "crawler/engine/scope.h"
#include "crawler/engine/settings.h"
#include "crawler/fetch/transport.h"
#include "dedup/admissions.h"
#include "frontier/frontier.h"

namespace crawler {

class Router;

inline storage::HostId host_id(const Url& url, uint64_t key) {
  const uint64_t hash = dedup::fingerprint(url.authority(), key).high;
  return static_cast<storage::HostId>(hash << 1 | (url.is_https() ? 1 : 0));
}

struct Shared {
  const Settings& settings;
  const Budget& budget;
  uint64_t key;  // of the job's hashes
  Console& console;
  const Scope& scope;
  dedup::Admissions& seen;
  frontier::Frontier& frontier;
  RobotsCache& robots;
  CookieJar& cookies;
  CookieJar& renewed_cookies;  // the user's, as their sites have changed them
  Notes& notes;
  NameCache& names;
  Transport& transport;
  storage::SpoolSpace& spools;
  bool has_earlier_pass;
  int64_t rules;   // how often they have changed
  Router* router;  // in a cluster
};

}  // namespace crawler
