// Each origin's robots.txt, for the 24 hours that RFC 9309 allows, across evictions and resumes.
#pragma once

#include <memory>
#include <mutex>

#include "crawler/fetch/lru_cache.h"
#include "crawler/web/robots.h"
#include "crawler/web/url.h"
#include "storage/site_store.h"

namespace crawler::inline fetch {

// Any thread may call anything.
class RobotsCache {
 public:
  RobotsCache(storage::SiteStore& store, size_t memory) : store_(store), cache_(memory) {}

  // Null if robots.txt must be fetched first.
  std::shared_ptr<const Robots> find(const Url& url, storage::WallTime now);
  // `robots` were parsed from `text`.
  void put(const Url& url, std::string_view text, Robots robots, storage::WallTime now);

 private:
  struct Cached {
    std::shared_ptr<const Robots> robots;
    storage::WallTime expires;
  };

  storage::SiteStore& store_;
  std::mutex mutex_;
  LruCache<Cached> cache_;
};

}  // namespace crawler::inline fetch
