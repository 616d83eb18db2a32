#include "crawler/fetch/transfer_clock.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>
#include <utility>
#include "crawler/console/figures.h"

namespace crawler::inline fetch {

namespace {

// Less than this within the timeout is no real progress.
constexpr uint64_t least_progress = 1024;
// Any body that makes progress gets this many timeouts.
constexpr int timeouts_for_any_body = 20;
// None gets more: 12 hours by default, in which 1 GiB comes at 25 KB/s.
constexpr int timeouts_at_most = 1440;
// A live stream never ends. So a body of unstated length must earn more time, a second for each so
// many bytes, and cannot if its type is that of a stream.
constexpr double good_bytes_a_second = 64 << 10;

}  // namespace

bool TransferClock::resume(Time now) {
  const std::optional<Time> since = std::exchange(paused_since_, std::nullopt);
  if (!since) return false;
  paused_ += now - *since;
  moved_ = now;
  return true;
}

std::optional<TransferClock::Verdict> TransferClock::judge(const Body& body, Time now) {
  if (body.size >= size_when_moved_ + least_progress) {
    size_when_moved_ = body.size;
    moved_ = now;
  }
  if (now - moved_ > timeout_)
    return {{Failure::timeout,
             fmt::format("timed out: no real progress for {:g} s", timeout_.count())}};

  const Seconds elapsed = now - sent_;
  const Seconds grace = timeouts_for_any_body * timeout_;
  const Seconds longest = timeouts_at_most * timeout_;
  const auto size = static_cast<double>(body.size);
  if (body.length) {
    const Seconds taken = elapsed - paused_;
    if (taken <= grace || taken * static_cast<double>(*body.length) <= longest * size)
      return std::nullopt;
    return {
        {Failure::too_slow,
         fmt::format("too slow: {} of {} came in {:.0f} s, and the whole would take over {:g} s "
                     "(a longer --timeout allows more)",
                     format_size(body.size), format_size(*body.length), taken.count(),
                     longest.count())}};
  }
  // A stream that is faster than the rate limit is paused for nearly all of its time.
  const Seconds allowed =
      body.may_be_live ? grace + std::min(paused_, grace)
                       : std::min(grace + paused_ + Seconds(size / good_bytes_a_second), longest);
  if (elapsed <= allowed) return std::nullopt;
  return {{Failure::endless, fmt::format("the body was cut: it had not ended after {:g} s",
                                         std::round(allowed.count() * 10) / 10)}};
}

bool TransferClock::is_making_headway(uint64_t size, Time now) const {
  return paused_since_ || paused_ > Seconds() ||
         static_cast<double>(size) > good_bytes_a_second * Seconds(now - sent_).count();
}

}  // namespace crawler::inline fetch
