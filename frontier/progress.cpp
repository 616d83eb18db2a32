#include "frontier/progress.h"

#include <algorithm>

namespace frontier {
namespace {

// A host that has been due for this long is not held up by its own pace.
constexpr Duration overdue = std::chrono::milliseconds(200);

Time booked_for(const Host* host) {
  return host != nullptr && host->booking ? host->booking->entry->first : Time::max();
}

Progress pace_of(const Host& host, Time now) {
  const Pace& pace = host.pace;
  Progress progress{.wait = pace.gap()};
  if (pace.is_backing_off(now) || (host.window.empty() && host.prerequisites.empty())) {
    progress.bottleneck = Bottleneck::back_off;
    progress.wait = std::max(booked_for(&host) - now, Duration());
  } else if (pace.is_slowed()) {
    progress.bottleneck = Bottleneck::slowed;
  } else if (pace.crawl_delay() > pace.politeness().delay) {
    progress.bottleneck = Bottleneck::crawl_delay;
  } else if (pace.politeness().delay > Duration()) {
    progress.bottleneck = Bottleneck::delay;
  }
  for (const auto* tasks : {&host.window, &host.retries, &host.prerequisites}) {
    if (!tasks->empty()) progress.url = tasks->front().url.url;
  }
  return progress;
}

}  // namespace

Progress progress_of(const Schedule& schedule, bool can_look_up, Time now) {
  const Lines& lines = schedule.lines();
  const Host* connected = lines.first_live(Need::nothing);
  const Host* unconnected = lines.first_live(Need::connection);
  const Host* unresolved = lines.first_live(Need::address);
  const Host* slow = lines.first_live(Need::slow_place);
  const auto is_overdue = [&](const Host* host) { return booked_for(host) < now - overdue; };

  if (is_overdue(connected)) return {.bottleneck = Bottleneck::processor};
  if (is_overdue(unresolved) && !can_look_up) return {.bottleneck = Bottleneck::look_ups};
  if (is_overdue(unconnected) || is_overdue(unresolved))
    return {.bottleneck = Bottleneck::handshakes};
  if (const Host* next = std::ranges::min({connected, unconnected, unresolved}, {}, booked_for))
    return pace_of(*next, now);
  if (is_overdue(slow)) return {.bottleneck = Bottleneck::slow_hosts};
  if (slow != nullptr) return pace_of(*slow, now);
  const bool waits_for_address = schedule.addresses().next_change() != Time::max();
  return {.bottleneck = waits_for_address ? Bottleneck::address : Bottleneck::none};
}

}  // namespace frontier
