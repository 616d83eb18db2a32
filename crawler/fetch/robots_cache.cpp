#include "crawler/fetch/robots_cache.h"

#include "crawler/rules/rule_settings.h"

namespace crawler::inline fetch {
namespace {

std::string_view origin_of(const Url& url) {
  return url.without_fragment().substr(0, url.without_fragment().size() - url.target().size());
}

}  // namespace

std::shared_ptr<const Robots> RobotsCache::find(const Url& url, storage::WallTime now) {
  const std::lock_guard lock(mutex_);
  const Cached* cached = cache_.find(origin_of(url));
  if (cached == nullptr) {
    const auto file = store_.find<storage::RobotsFile>(url.origin());
    if (!file) return nullptr;
    Robots robots = Robots::parse(file->text, robots_token);
    const size_t bytes = robots.memory();
    cached = &cache_.put(origin_of(url),
                         {std::make_shared<Robots>(std::move(robots)), file->expires}, bytes);
  }
  return cached->expires > now ? cached->robots : nullptr;
}

void RobotsCache::put(const Url& url, std::string_view text, Robots robots, storage::WallTime now) {
  // Under a Crawl-delay of a day or more, the rules must outlast the wait for the next page.
  const storage::WallTime expires =
      now + std::chrono::hours(24) + robots.crawl_delay().value_or(std::chrono::milliseconds());
  const size_t bytes = robots.memory();
  const std::lock_guard lock(mutex_);
  store_.put(storage::RobotsFile{url.origin(), expires, std::string(text)});
  cache_.put(origin_of(url), {std::make_shared<Robots>(std::move(robots)), expires}, bytes);
}

}  // namespace crawler::inline fetch
