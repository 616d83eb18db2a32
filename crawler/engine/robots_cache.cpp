#include "crawler/engine/robots_cache.h"

#include <fmt/core.h>

#include "crawler/engine/settings.h"
#include "crawler/web/ascii.h"

namespace crawler {
namespace {

std::string_view origin_of(const Url& url) {
  return url.without_fragment().substr(0, url.without_fragment().size() - url.target().size());
}

constexpr std::string_view note_prefix = "robots ";

// A note is the time when it expires, on a line of its own, and then the file.
std::pair<Robots, storage::WallTime> read_note(std::string_view note) {
  const std::chrono::milliseconds expires(std::stoll(std::string(take_until(note, '\n'))));
  return {Robots::parse(note, robots_token), storage::WallTime(expires)};
}

}  // namespace

std::string robots_note_key(const Url& url) {
  return std::string(note_prefix) + url.origin();
}

void forget_stored_robots(storage::CrawlDatabase& database) {
  database.forget_notes(note_prefix);
}

std::optional<Robots> stored_robots(storage::CrawlReader& database, const Url& url) {
  const auto note = database.note(robots_note_key(url));
  if (!note) return std::nullopt;
  return read_note(*note).first;
}

std::shared_ptr<const Robots> RobotsCache::find(const Url& url, storage::WallTime now) {
  const std::lock_guard lock(mutex_);
  const Cached* cached = cache_.find(origin_of(url));
  if (cached == nullptr) {
    const auto note = notes_.get(robots_note_key(url));
    if (!note) return nullptr;
    auto [robots, expires] = read_note(*note);
    const size_t bytes = robots.memory();
    cached =
        &cache_.put(origin_of(url), {std::make_shared<Robots>(std::move(robots)), expires}, bytes);
  }
  return cached->expires > now ? cached->robots : nullptr;
}

void RobotsCache::put(const Url& url, std::string_view text, Robots robots, storage::WallTime now) {
  // Under a Crawl-delay of a day or more, the rules must outlast the wait for the next page.
  const storage::WallTime expires =
      now + std::chrono::hours(24) + robots.crawl_delay().value_or(std::chrono::milliseconds());
  const size_t bytes = robots.memory();
  const std::lock_guard lock(mutex_);
  notes_.put(robots_note_key(url), fmt::format("{}\n{}", expires.time_since_epoch().count(), text));
  cache_.put(origin_of(url), {std::make_shared<Robots>(std::move(robots)), expires}, bytes);
}

}  // namespace crawler
