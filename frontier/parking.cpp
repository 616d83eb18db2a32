#include "frontier/parking.h"

#include <algorithm>

namespace frontier {
namespace {

using namespace std::chrono_literals;

// Any other line is that of an address, and has its key.
enum Line : int64_t { until_a_time, for_a_slow_place, behind_its_site };

// A shorter wait is not worth the trip.
constexpr Duration long_wait = 10s;
// A host that waits for a time is back this much before it.
constexpr Duration lead = 1s;
// So many hosts stay in memory in the line at an address.
size_t usual_line(const Policy& policy) {
  return std::clamp<size_t>(policy.most_hosts / 4, 1, 32);
}
// While others are parked for its address, a host goes behind them after this many requests.
constexpr int requests_in_a_turn = 64;
// However long its line has grown, it gets this many.
constexpr int requests_after_a_recall = 4;

}  // namespace

bool Parking::park(const Host& host, Time now, bool others_need_room) {
  const Schedule::Census& census = schedule_.census();
  storage::WaitingHost waiting{host.id, 0, arrivals_ + 1, static_cast<int64_t>(host.address),
                               host.times_cut};
  // The disk would forget how much slower than usual a host has become.
  if (host.pace.is_slowed()) return false;
  const bool has_a_long_wait = host.pace.ready_at() > now + long_wait;
  const bool is_owed_a_turn =
      host.was_recalled && host.served < (host.listed.slow ? 1 : requests_after_a_recall);
  if (is_owed_a_turn && !has_a_long_wait) return false;
  if (has_a_long_wait) {
    waiting.line = until_a_time;
    waiting.place = host.pace.ready_at().time_since_epoch().count();
  } else if (host.place_at_address &&
             (schedule_.addresses().line_length(host.address) > usual_line(policy_) ||
              (host.served >= requests_in_a_turn && room_.lines().contains(waiting.address)))) {
    waiting.line = waiting.address;
  } else if (host.listed.slow && census.slow > policy_.most_hosts / 8) {
    waiting.line = for_a_slow_place;
  } else if (others_need_room && host.listed.large && !host.is_connected() &&
             census.of_large_sites > policy_.most_hosts / 2) {
    waiting.line = behind_its_site;
  } else {
    return false;
  }
  arriving_.push_back(waiting);
  ++arrivals_;
  is_empty_ = false;
  return true;
}

int64_t Parking::wanted_from(int64_t line, bool others_need_room) const {
  const auto up_to = [](size_t most, size_t present) {
    return present > most / 2 ? 0 : static_cast<int64_t>(std::max<size_t>(most, 1) - present);
  };
  const Schedule::Census& census = schedule_.census();
  switch (line) {
    case until_a_time:
      return no_limit;
    case for_a_slow_place:
      return up_to(policy_.most_hosts / 8, census.slow);
    case behind_its_site:
      return up_to(policy_.most_hosts / (others_need_room ? 2 : 1), census.of_large_sites);
    default:
      const size_t length = schedule_.addresses().line_length(static_cast<uint64_t>(line));
      return length > AddressGate::short_line ? 0 : up_to(usual_line(policy_), length);
  }
}

std::vector<storage::WaitingHost> Parking::recall(std::unique_lock<std::mutex>& lock, Time now,
                                                  size_t room, bool others_need_room) {
  std::vector<storage::WaitingHost> recalled;
  if (is_empty_) return recalled;
  std::vector<std::pair<int64_t, int64_t>> wanted;  // a line, and how many hosts
  for (const auto& [line, hosts] : room_.lines()) {
    if (const int64_t count = wanted_from(line, others_need_room); count > 0)
      wanted.emplace_back(line, count);
  }
  // Each step is short, so that the windows of the hosts in memory do not run dry meanwhile.
  constexpr size_t most_in_a_step = 4096;
  auto left = static_cast<int64_t>(std::min(room, most_in_a_step));
  lock.unlock();
  room_.add(std::exchange(arriving_, {}));
  for (const auto& [line, count] : wanted) {
    if (left == 0) break;
    const int64_t last = line == until_a_time ? (now + lead).time_since_epoch().count() : no_limit;
    const std::vector<storage::WaitingHost> hosts = room_.take(line, std::min(count, left), last);
    left -= std::ssize(hosts);
    recalled.append_range(hosts);
  }
  lock.lock();
  return recalled;
}

}  // namespace frontier
