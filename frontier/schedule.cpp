#include "frontier/schedule.h"

#include <algorithm>
#include <utility>

namespace frontier {
namespace {

// When more hosts are due than there are connections, one that needs no delay may send this many
// requests before it goes to the back of the line. Otherwise each would need a new connection.
constexpr int requests_on_a_connection = 64;

}  // namespace

Host* Schedule::find(storage::HostId id) {
  const auto found = hosts_.find(id);
  return found == hosts_.end() ? nullptr : &found->second;
}

Host& Schedule::create(storage::HostId id, storage::Row last_left_out) {
  Host& host = hosts_[id];
  host.id = id;
  host.last_left_out = last_left_out;
  host.twin = find(storage::twin_of(id));
  if (host.twin != nullptr) host.twin->twin = &host;
  return host;
}

void Schedule::evict(Host& host) {
  host.window.splice(host.window.end(), host.retries);
  trim(host, 0);
  if (host.booking) timetable_.erase(*host.booking);
  live_ -= host.listed.live ? 1 : 0;
  if (host.twin != nullptr) host.twin->twin = nullptr;
  hosts_.erase(storage::HostId{host.id});
}

void Schedule::update(Host& host) {
  if (Host* twin = host.twin; twin != nullptr && twin->is_loaded() && host.is_loaded()) {
    for (const auto& [from, to] : {std::pair(&host, twin), std::pair(twin, &host)}) {
      to->pace.follow(from->pace);
      to->twin_pages = from->pages;
    }
  }
  // The twin goes first, so that the two take turns.
  if (host.twin != nullptr) update_alone(*host.twin);
  update_alone(host);
}

void Schedule::update_alone(Host& host) {
  const bool has_work =
      !host.prerequisites.empty() || host.unfinished > 0 || (!host.is_blocked() && has_queue(host));
  const bool live = !host.is_loaded() || (has_work && !host.pace.stalled());
  live_ += static_cast<size_t>(live) - static_cast<size_t>(std::exchange(host.listed.live, live));

  const bool runs_low =
      host.more_on_disk && !is_capped(host) && host.window.size() <= window_size() / 2;
  if (!host.listed.wanted && (!host.is_loaded() || runs_low)) {
    host.listed.wanted = true;
    wanted_.push_back(host.id);
  }

  const std::optional<Time> ready = ready_at(host);
  if (host.booking) {
    // A host that is already due keeps its place in the line.
    const Time booked = (*host.booking)->first;
    if (ready && (booked == *ready || std::max(booked, *ready) <= now_)) return;
    timetable_.erase(*std::exchange(host.booking, std::nullopt));
  }
  if (!ready) return;
  const bool keeps_its_turn = *ready <= now_ && host.served % requests_on_a_connection != 0 &&
                              host.pace.gap() == Duration() && !timetable_.empty();
  host.booking = keeps_its_turn
                     ? timetable_.emplace_hint(timetable_.begin(),
                                               std::min(timetable_.begin()->first, now_), &host)
                     : timetable_.emplace(std::max(*ready, now_), &host);
}

std::optional<Time> Schedule::ready_at(const Host& host) const {
  static const Host nobody;
  const Host& twin = host.twin != nullptr ? *host.twin : nobody;
  if (!host.is_loaded() || host.turn_taken || twin.turn_taken || host.waits_for_address ||
      host.open >= host.pace.most_open() ||
      host.open + twin.open >= host.pace.politeness().per_host) {
    return std::nullopt;
  }
  if (!host.prerequisites.empty()) return host.pace.ready_at();
  const int64_t pages = host.pages + host.twin_pages + host.unfinished + twin.unfinished;
  if (host.is_blocked() || pages >= policy_.max_pages_per_host) {
    return std::nullopt;
  }
  if (!host.window.empty()) return host.pace.ready_at();
  if (!host.retries.empty()) return std::max(host.pace.ready_at(), host.retries.front().due);
  return std::nullopt;
}

size_t Schedule::window_size() const {
  constexpr size_t usual_task_bytes = 400;
  return std::clamp<size_t>(policy_.window_bytes / usual_task_bytes / (hosts_.size() + 1), 2,
                            16'384);
}

bool Schedule::has_room(const Host& host) const {
  return !is_capped(host) && (host.window.empty() || (host.window.size() < window_size() &&
                                                      task_bytes_ < policy_.window_bytes));
}

void Schedule::adopt_politeness(Host& host, const storage::UrlRow& url) const {
  if (!host.pace.has_politeness()) host.pace.set_politeness(policy_.politeness(url.url));
}

void Schedule::hold(Host& host, Task task, bool first) {
  if (!held_.insert(task.url.row).second) return;
  ++host.held;
  adopt_politeness(host, task.url);
  const auto place = first ? host.window.begin() : host.window.end();
  task_bytes_ += host.window.insert(place, std::move(task))->memory();
}

void Schedule::release(Host& host, storage::Row row) {
  host.held -= held_.erase(row);
}

void Schedule::trim(Host& host, size_t keep) {
  for (; host.window.size() > keep; host.window.pop_back()) {
    const Task& task = host.window.back();
    task_bytes_ -= task.memory();
    release(host, task.url.row);
    host.more_on_disk = true;
    host.last_left_out = std::max(host.last_left_out, task.url.row);
  }
}

void Schedule::add_prerequisite(Host& host, Task prerequisite) {
  adopt_politeness(host, prerequisite.url);
  task_bytes_ += prerequisite.memory();
  host.prerequisites.push_back(std::move(prerequisite));
}

void Schedule::put_back(Host& host, Task task) {
  task_bytes_ += task.memory();
  (task.waiting_url ? host.prerequisites : host.window).push_front(std::move(task));
}

void Schedule::put_last(Host& host, Task task) {
  task_bytes_ += task.memory();
  host.window.push_back(std::move(task));
}

void Schedule::retry_later(Host& host, Task task) {
  task_bytes_ += task.memory();
  const auto earlier = std::find_if(host.retries.rbegin(), host.retries.rend(),
                                    [&](const Task& other) { return other.due <= task.due; });
  host.retries.insert(earlier.base(), std::move(task));
}

Task Schedule::take_task(Host& host, Time now) {
  std::list<Task>* from = &host.window;
  // While the host is in doubt, fresh URLs go first: they show an outage before any URL's tries
  // are used up.
  if (!host.retries.empty() &&
      (host.window.empty() || (host.retries.front().due <= now && !host.pace.is_in_doubt()))) {
    from = &host.retries;
  }
  if (!host.prerequisites.empty()) from = &host.prerequisites;
  Task task = std::move(from->front());
  from->pop_front();
  task_bytes_ -= task.memory();
  return task;
}

std::optional<Lease> Schedule::next(Time now) {
  now_ = std::max(now_, now);
  addresses_.advance(now_, [&](Host& host) {
    update(host);
    return host.booking && (*host.booking)->first <= now_;
  });
  while (!timetable_.empty() && timetable_.begin()->first <= now_) {
    Host& host = *timetable_.begin()->second;
    timetable_.erase(*std::exchange(host.booking, std::nullopt));
    if (host.address != 0 && !addresses_.enter(host)) continue;

    Lease lease{.task = take_task(host, now_),
                .started = now_,
                .address = host.address,
                .host_was_reached = host.was_reached};
    if (host.free_slots.empty()) host.free_slots.push_back(host.slots_made++);
    lease.slot = host.free_slots.back();
    host.free_slots.pop_back();
    // The gap runs from the moment when a request is sent, which connecting may put off. A host's
    // first request goes alone too, since it may bring word of a Crawl-delay.
    host.turn_taken = lease.holds_turn = host.pace.gap() > Duration() || host.served == 0;
    // The first answers, robots.txt and a home page, are likely to bring more work.
    lease.ends_turn =
        (host.served + 1) % requests_on_a_connection == 0 || (host.served > 1 && !has_queue(host));
    ++host.open;
    ++host.unfinished;
    update(host);
    return lease;
  }
  return std::nullopt;
}

Time Schedule::next_time() const {
  return std::min(addresses_.next_change(),
                  timetable_.empty() ? Time::max() : timetable_.begin()->first);
}

const Host* Schedule::next_live_host() const {
  int looked_at = 0;
  for (const auto& [time, host] : timetable_) {
    if (host->listed.live) return host;
    if (++looked_at == 100) break;
  }
  return nullptr;
}

bool Schedule::take_address(Lease& lease, uint64_t address) {
  if (lease.address != 0) addresses_.leave_at(std::exchange(lease.address, 0), lease.started);
  Host& host = at(lease.task.url.host);
  host.address = address;
  if (!addresses_.enter(host)) return false;
  lease.address = address;
  return true;
}

void Schedule::mark_sent(Host& host, Lease& lease, Time now) {
  host.pace.request_sent(now);
  ++host.served;
  host.was_reached = true;
  lease.sent = true;
  lease.started = now;
  if (std::exchange(lease.holds_turn, false)) host.turn_taken = false;
}

void Schedule::end_request(Host& host, Lease& lease, Time now) {
  if (lease.slot < 0) return;
  host.free_slots.push_back(std::exchange(lease.slot, -1));
  --host.open;
  if (std::exchange(lease.holds_turn, false)) host.turn_taken = false;
  if (lease.address != 0) {
    const Time free_at = lease.sent ? lease.started + host.pace.politeness().delay : now;
    addresses_.leave_at(std::exchange(lease.address, 0), free_at);
  }
}

std::vector<storage::HostId> Schedule::take_wanted() {
  return std::exchange(wanted_, {});
}

}  // namespace frontier
