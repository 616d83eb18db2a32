// A job's running totals. They are committed with the work that they count. All but `seen` and
// `deepest` start again with each pass.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace storage {

// `left_out` stores the reasons by their numbers, which therefore must not change.
enum class Counter : uint8_t {
  seen,     // URLs admitted, which is also the highest row
  fetched,  // URLs with a whole answer, of any status
  failed,   // URLs given up on
  skipped,  // URLs that a rule took off the queue
  bytes,
  deepest,
  http_errors,  // fetched with a status of 400 or more
  warnings,
  false_positives,
  added,
  changed,
  unchanged,
  gone,
  bytes_only,  // of the unchanged pages, those whose bytes differ
  revisits,
  assets,     // of the fetched URLs, those marked as assets
  elsewhere,  // URLs that are with another worker of a cluster

  // From here on, the reasons why a link was not followed.
  invalid,
  other_scheme,
  out_of_scope,
  excluded,
  blocklist,
  trap,
  nofollow,
  robots,
  redirect_loop,
  too_many_hops,
  action,
};

inline constexpr auto counter_names = std::to_array<std::string_view>(
    {"seen",         "fetched",       "failed",          "skipped",   "bytes",     "deepest",
     "http_errors",  "warnings",      "false_positives", "new",       "changed",   "unchanged",
     "gone",         "bytes_only",    "revisits",        "assets",    "elsewhere", "invalid",
     "other_scheme", "out_of_scope",  "excluded",        "blocklist", "trap",      "nofollow",
     "robots",       "redirect_loop", "too_many_hops",   "action"});
static_assert(counter_names.size() == static_cast<size_t>(Counter::action) + 1);
inline constexpr auto first_reason = static_cast<size_t>(Counter::invalid);

struct Counters {
  std::array<int64_t, counter_names.size()> values{};

  int64_t& operator[](Counter counter) { return values[static_cast<size_t>(counter)]; }
  int64_t operator[](Counter counter) const { return values[static_cast<size_t>(counter)]; }

  Counters& operator+=(const Counters& other) {
    for (size_t i = 0; i < values.size(); ++i) values[i] += other.values[i];
    return *this;
  }

  int64_t queued() const {
    const Counters& count = *this;
    return count[Counter::seen] - count[Counter::fetched] - count[Counter::failed] -
           count[Counter::skipped] - count[Counter::elsewhere];
  }
};

}  // namespace storage
