// What the frontier is told once: politeness, limits, and its share of memory.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <optional>
#include <string_view>

#include "storage/rows.h"

namespace frontier {

// The frontier never reads a clock: the time is always a parameter.
using Clock = std::chrono::steady_clock;
using Time = Clock::time_point;
using Duration = Clock::duration;

// A host that asks for a longer wait is left for a resume, if nothing else remains to do.
inline constexpr Duration longest_wait = std::chrono::minutes(5);
// How long a host that has served pages may be unreachable before the same happens to it.
inline constexpr Duration grace_period = std::chrono::seconds(30);
// Requests open to one address, and started there per delay, unless a host's own limit is higher.
inline constexpr int per_address = 8;

inline constexpr int64_t no_limit = std::numeric_limits<int64_t>::max();

// What a fetcher can take on at this moment.
struct Capacity {
  int requests = std::numeric_limits<int>::max();  // open ones, in all fetchers together
  // Whether connections may stay open between requests: more of them, those that are, or none.
  enum class Keeping : uint8_t { more, as_many, none } keeping = Keeping::more;
  bool can_look_up = true;  // its resolver has room for more names
};

struct Politeness {
  Duration delay = std::chrono::seconds(1);
  int per_host = 1;
};

struct Policy {
  // The politeness toward the host of a URL.
  std::function<Politeness(std::string_view url)> politeness = [](std::string_view) {
    return Politeness();
  };
  // The site that the host of a URL belongs to.
  std::function<storage::SiteId(std::string_view url)> site = [](std::string_view) { return 1; };
  int retries = 3;
  bool obeys_crawl_delay = true;

  int64_t max_pages = no_limit;
  int64_t max_pages_per_host = no_limit;
  int64_t max_pages_per_site = no_limit;
  int64_t max_bytes = no_limit;
  std::optional<uint32_t> max_depth;

  int fetchers = 1;        // threads
  int connections = 1000;  // open requests
  size_t kept_connections = 1000;
  size_t most_hosts = 10'000;  // in memory
  size_t window_bytes = 16 << 20;
  std::filesystem::path waiting_room;  // a temporary file
  size_t waiting_room_bytes = 1 << 20;

  // This run: its number, and one moment of its start on both clocks.
  int64_t run = 1;
  Time started;
  storage::WallTime started_on_wall;
  // The last run was killed, so it may have sent any host a request up to `started`.
  bool follows_crash = false;

  storage::WallTime to_wall(Time time) const {
    return started_on_wall + std::chrono::ceil<std::chrono::milliseconds>(time - started);
  }
  Time from_wall(storage::WallTime time) const { return started + (time - started_on_wall); }
};

}  // namespace frontier
