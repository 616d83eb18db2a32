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

class ContentComparer;
class Router;
class Walls;

inline storage::HostId host_id(const Url& url, uint64_t key) {
  const uint64_t hash = dedup::fingerprint(url.authority(), key).high;
  return static_cast<storage::HostId>(hash << 1 | (url.is_https() ? 1 : 0));
}

// The links that were lately met as something other than a plain link to follow: as an asset, or as
// one that is left out. It spares the journal their repeats, and may forget.
class RecentLinks {
 public:
  explicit RecentLinks(size_t bytes) : cache_(bytes) {}

  bool contains(dedup::Fingerprint key) const { return cache_.contains(key); }
  void add(dedup::Fingerprint key) {
    cache_.add(key);
    cache_.fit(++added_);
  }

 private:
  dedup::RecentCache cache_;
  std::atomic<uint64_t> added_ = 0;
};

struct Shared {
  const Settings& settings;
  const Budget& budget;
  uint64_t key;  // of the job's hashes
  Console& console;
  Scope& scope;
  dedup::Admissions& seen;
  RecentLinks& recent_links;
  frontier::Frontier& frontier;
  RobotsCache& robots;
  CookieJar& cookies;
  CookieJar& renewed_cookies;  // the user's, as their sites have changed them
  storage::SiteStore& store;
  Walls& walls;
  ContentComparer& comparer;
  NameCache& names;
  Transport& transport;
  storage::SpoolSpace& spools;
  bool has_earlier_pass;
  int64_t rules;   // how often they have changed
  Router* router;  // in a cluster
};

}  // namespace crawler
