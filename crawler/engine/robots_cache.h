// Each origin's robots.txt, for the 24 hours that RFC 9309 allows, across evictions and resumes.
#pragma once

#include <memory>
#include <mutex>

#include "crawler/engine/notes.h"
#include "crawler/fetch/lru_cache.h"
#include "crawler/web/robots.h"
#include "crawler/web/url.h"

namespace crawler {

// Of the note that holds the robots.txt of a URL's origin.
std::string robots_note_key(const Url& url);
// The stored rules for a URL's origin, however old.
std::optional<Robots> stored_robots(storage::CrawlReader& database, const Url& url);
// Each file will be fetched anew.
void forget_stored_robots(storage::CrawlDatabase& database);

// Any thread may call anything.
class RobotsCache {
 public:
  RobotsCache(Notes& notes, size_t memory) : notes_(notes), cache_(memory) {}

  // Null if robots.txt must be fetched first.
  std::shared_ptr<const Robots> find(const Url& url, storage::WallTime now);
  // `robots` were parsed from `text`.
  void put(const Url& url, std::string_view text, Robots robots, storage::WallTime now);

 private:
  struct Cached {
    std::shared_ptr<const Robots> robots;
    storage::WallTime expires;
  };

  Notes& notes_;
  std::mutex mutex_;
  LruCache<Cached> cache_;
};

}  // namespace crawler
