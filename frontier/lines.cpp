#include "frontier/lines.h"

#include <algorithm>
#include <ranges>

namespace frontier {
namespace {

// For one lease in so many, a large site ranks with the others.
constexpr uint32_t leases_for_one_of_any_site = 32;

}  // namespace

Need Lines::need_of(const Host& host) {
  if (host.is_slow()) return Need::slow_place;
  if (host.is_connected()) return Need::nothing;
  return host.address != 0 || host.served > 0 ? Need::connection : Need::address;
}

void Lines::book(Host& host, Time ready, Time now) {
  Timetable& line = lines_[std::to_underlying(need_of(host)) + (host.listed.large ? needs : 0)];
  Time time = ready > now ? ready : std::min(host.due_since, now);
  if (host.booking) {
    const Time booked = host.booking->entry->first;
    if (std::max(booked, ready) <= now) time = booked;
    if (time == booked && &line == host.booking->timetable) return;
    cancel(host);
  }
  host.booking = {&line, line.emplace_hint(line.end(), time, &host)};
}

void Lines::cancel(Host& host) {
  if (const auto booking = std::exchange(host.booking, std::nullopt))
    booking->timetable->erase(booking->entry);
}

Host* Lines::take(Time now, bool can_keep_more, const std::function<bool(const Host&)>& can_go) {
  const bool size_counts = (taken_ + 1) % leases_for_one_of_any_site != 0;
  Host* next = nullptr;
  std::pair<int, Time> best;
  for (size_t i = 0; i < lines_.size(); ++i) {
    if (lines_[i].empty()) continue;
    const auto& [time, host] = *lines_[i].begin();
    const int rank =
        (i >= needs && size_counts ? 2 : 0) + (i % needs != 0 && !can_keep_more ? 1 : 0);
    const std::pair order(rank, time);
    if (time > now || (next != nullptr && best <= order) || !can_go(*host)) continue;
    next = host;
    best = order;
  }
  if (next == nullptr) return nullptr;
  ++taken_;
  next->due_since = best.second;
  cancel(*next);
  return next;
}

Time Lines::next_time(Time after) const {
  Time next = Time::max();
  for (const Timetable& line : lines_) {
    if (!line.empty() && line.begin()->first > after) next = std::min(next, line.begin()->first);
  }
  return next;
}

bool Lines::has_one_to_connect(Time now) const {
  for (size_t i = 0; i < lines_.size(); ++i) {
    if (i % needs != 0 && !lines_[i].empty() && lines_[i].begin()->first <= now) return true;
  }
  return false;
}

const Host* Lines::first_live(Need need) const {
  const Host* first = nullptr;
  for (const size_t large : {size_t{0}, needs}) {
    for (const auto& [time, host] :
         lines_[std::to_underlying(need) + large] | std::views::take(100)) {
      if (!host->listed.live) continue;
      if (first == nullptr || time < first->booking->entry->first) first = host;
      break;
    }
  }
  return first;
}

}  // namespace frontier
