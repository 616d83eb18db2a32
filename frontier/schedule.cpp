#include "frontier/schedule.h"

#include <algorithm>
#include <utility>

namespace frontier {
namespace {

using namespace std::chrono_literals;

// When no more connections can be kept, a host may send this many requests on one before it makes
// way for a host that has none.
constexpr int requests_on_a_connection = 32;
// Beside this many hosts, a connection's size counts for more than its protocol.
constexpr size_t many_hosts = 256;
// A line this long at an address takes longer than most servers keep a connection.
constexpr size_t long_line = 64;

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
  for (const Task& task : host.prerequisites) task_bytes_ -= task.memory();
  Lines::cancel(host);
  addresses_.leave_line(host);
  count(host, false);
  if (host.site != nullptr && --host.site->residents == 0)
    sites_.erase(storage::SiteId{host.site->id});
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
  const bool is_loaded = host.is_loaded() && (host.site == nullptr || host.site->is_loaded);
  count(host, !is_loaded || (has_work && !host.pace.stalled()));

  if (!is_loaded ||
      (host.more_on_disk && !is_capped(host) && host.window.size() <= window_size(host) / 2)) {
    if (!std::exchange(host.listed.wanted, true)) {
      wanted_.push_back(host.id);
      has_urgent_want_ |= !is_loaded || host.pace.gap() < 500ms;
    }
  }

  if (const std::optional<Time> ready = is_loaded ? ready_at(host) : std::nullopt) {
    lines_.book(host, *ready, now_);
  } else {
    Lines::cancel(host);
  }
}

void Schedule::count(Host& host, bool is_live) {
  const auto set = [](bool& is_listed, bool value, size_t& total) {
    total += static_cast<size_t>(value) - static_cast<size_t>(std::exchange(is_listed, value));
  };
  if (host.site != nullptr) host.site->live += int{is_live} - int{host.listed.live};
  set(host.listed.live, is_live, census_.live);
  set(host.listed.connected, is_live && host.is_connected(), census_.connected);
  set(host.listed.slow, is_live && host.is_slow(), census_.slow);
  set(host.listed.large, is_live && host.site != nullptr && host.site->is_large(),
      census_.of_large_sites);
}

std::optional<Time> Schedule::ready_at(Host& host) {
  static const Host nobody;
  const Host& twin = host.twin != nullptr ? *host.twin : nobody;
  if (host.turn_taken || twin.turn_taken || host.place_at_address ||
      host.open >= host.pace.most_open() ||
      host.open + twin.open >= host.pace.politeness().per_host) {
    return std::nullopt;
  }
  if (!host.prerequisites.empty()) return host.pace.ready_at();
  const int64_t pages = host.pages + host.twin_pages + host.unfinished + twin.unfinished;
  if (host.is_blocked() || pages >= policy_.max_pages_per_host ||
      (host.window.empty() && host.retries.empty())) {
    return std::nullopt;
  }
  if (Site& site = *host.site; site.pages + site.unfinished >= policy_.max_pages_per_site) {
    if (site.unfinished > 0 && !std::exchange(host.listed.held_back, true))
      site.held_back.push_back(host.id);
    return std::nullopt;
  }
  if (!host.window.empty()) return host.pace.ready_at();
  return std::max(host.pace.ready_at(), host.retries.front().due);
}

// The hosts that have a connection send most of the requests, and get half of the memory.
size_t Schedule::window_size(const Host& host) const {
  constexpr size_t usual_task_bytes = 400;
  const size_t half = policy_.window_bytes / usual_task_bytes / 2;
  const size_t size =
      half / (hosts_.size() + 1) + (host.is_connected() ? half / (census_.connected + 1) : 0);
  return std::clamp<size_t>(size, 2, 16'384);
}

bool Schedule::has_room(const Host& host) const {
  return !is_capped(host) && (host.window.empty() || (host.window.size() < window_size(host) &&
                                                      task_bytes_ < policy_.window_bytes));
}

void Schedule::learn_name(Host& host, const storage::UrlRow& url) {
  if (host.site != nullptr) return;
  host.pace.set_politeness(policy_.politeness(url.url));
  const storage::SiteId id = policy_.site(url.url);
  const Site fresh{.id = id, .is_loaded = policy_.max_pages_per_site == no_limit};
  host.site = &sites_.try_emplace(id, fresh).first->second;
  ++host.site->residents;
  host.site->live += host.listed.live ? 1 : 0;
}

void Schedule::hold(Host& host, Task task, bool first) {
  if (!held_.insert(task.url.row).second) return;
  ++host.held;
  learn_name(host, task.url);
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
  learn_name(host, prerequisite.url);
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

std::optional<Lease> Schedule::next(Time now, Capacity::Keeping keeping,
                                    const std::function<bool(const Host&)>& can_go) {
  now_ = std::max(now_, now);
  addresses_.advance(now_, [&](Host& host) {
    update(host);
    return host.booking && host.booking->entry->first <= now_ && !host.is_slow();
  });
  while (Host* taken = lines_.take(now_, keeping == Capacity::Keeping::more, can_go)) {
    Host& host = *taken;
    // Other hosts may have used up its site's limit since it was booked.
    if (!ready_at(host)) {
      update(host);
      continue;
    }
    if (host.address != 0 && !addresses_.enter(host)) continue;

    Lease lease{.task = take_task(host, now_),
                .granted = now_,
                .started = now_,
                .address = host.address,
                .host_was_reached = host.was_reached};
    if (host.free_slots.empty()) host.free_slots.push_back(host.slots_made++);
    lease.slot = host.free_slots.back();
    host.free_slots.pop_back();
    // The gap runs from the moment when a request is sent, which connecting may put off. A host's
    // first request goes alone too, since it may bring word of a Crawl-delay.
    host.turn_taken = lease.holds_turn = host.pace.gap() > Duration() || host.served == 0;
    lease.closes_connection = should_close_connection(host, keeping);
    // A host that has failed gets every protocol, in case it speaks only the other.
    lease.is_one_of_many =
        census_.live > many_hosts && lease.task.failures == 0 && !host.pace.is_failing();
    ++host.open;
    ++host.unfinished;
    ++host.site->unfinished;
    update(host);
    return lease;
  }
  return std::nullopt;
}

// For the request that has just been taken.
bool Schedule::should_close_connection(const Host& host, Capacity::Keeping keeping) const {
  using enum Capacity::Keeping;
  if (keeping == none || addresses_.line_length(host.address) > long_line) return true;
  // The first answers, robots.txt and a home page, are likely to bring more work.
  const bool is_done = host.served > 1 && !has_queue(host);
  if (keeping == more) return is_done && census_.live > policy_.kept_connections;
  return is_done || !host.is_connected() ||
         (host.served_on_connection >= requests_on_a_connection && lines_.has_one_to_connect(now_));
}

Time Schedule::next_time(Time after) const {
  return std::min(addresses_.next_change(), lines_.next_time(after));
}

bool Schedule::take_address(Lease& lease, uint64_t address) {
  if (lease.address != 0) addresses_.leave_at(std::exchange(lease.address, 0), lease.started);
  Host& host = at(lease.task.url.host);
  addresses_.leave_line(host);
  host.address = address;
  if (!addresses_.enter(host)) return false;
  lease.address = address;
  return true;
}

void Schedule::mark_sent(Host& host, Lease& lease, Time now) {
  host.pace.request_sent(now);
  ++host.served;
  host.served_on_connection = lease.closes_connection ? 0 : host.served_on_connection + 1;
  host.due_since = Time::max();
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

void Schedule::end_lease(Host& host, bool got_a_page) {
  Site& site = *host.site;
  --host.unfinished;
  --site.unfinished;
  host.pages += got_a_page ? 1 : 0;
  site.pages += got_a_page ? 1 : 0;
  // A page changes nothing for them, unless it is the one that reaches the limit.
  if (got_a_page && site.unfinished > 0) return;
  for (const storage::HostId id : std::exchange(site.held_back, {})) {
    if (Host* other = find(id)) {
      other->listed.held_back = false;
      update(*other);
    }
  }
}

std::vector<storage::HostId> Schedule::take_wanted() {
  has_urgent_want_ = false;
  return std::exchange(wanted_, {});
}

}  // namespace frontier
