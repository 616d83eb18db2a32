// The hosts that are in memory, and which of them is next. No locks, no disk and no clock.
#pragma once

#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "frontier/address_gate.h"
#include "frontier/host.h"

namespace frontier {

// Whoever changes a host calls update() on it. That keeps these true:
//  - a host is in the timetable exactly when only time stands between it and its next request;
//  - live() counts the hosts that the crawl must wait for;
//  - a host whose window runs low, while there is more on disk, is among the wanted.
class Schedule {
 public:
  explicit Schedule(const Policy& policy) : policy_(policy) {}

  Host* find(storage::HostId id);
  Host& at(storage::HostId id) { return hosts_.at(id); }
  Host& create(storage::HostId id, storage::Row last_left_out);
  // The host must have no lease out, no prerequisite, and no place in any line.
  void evict(Host& host);
  void update(Host& host);

  // Whether a window may take one more URL.
  bool has_room(const Host& host) const;
  // The most URLs that a window should hold, given how many hosts share the memory.
  size_t window_size() const;
  // Copies a row of the queue into its host's window, unless it is held already.
  void hold(Host& host, Task task, bool first = false);
  bool holds(storage::Row row) const { return held_.contains(row); }
  // Lets go of a row whose result is committed.
  void release(Host& host, storage::Row row);
  // Leaves all but the first `keep` URLs of a window to the disk.
  void trim(Host& host, size_t keep);

  void add_prerequisite(Host& host, Task prerequisite);
  void put_back(Host& host, Task task);
  void put_last(Host& host, Task task);
  void retry_later(Host& host, Task task);

  // The next request that may start.
  std::optional<Lease> next(Time now);
  Time next_time() const;
  // The first host in the timetable that the crawl waits for, if it is near the front.
  const Host* next_live_host() const;
  // Holds a place for the lease at its host's address. If there is none, the host waits for one.
  bool take_address(Lease& lease, uint64_t address);
  void mark_sent(Host& host, Lease& lease, Time now);
  // Frees all that a lease's request held.
  void end_request(Host& host, Lease& lease, Time now);

  // Whether the host has reached the limit of pages per host.
  bool is_capped(const Host& host) const {
    return host.pages + host.twin_pages >= policy_.max_pages_per_host;
  }
  bool has_queue(const Host& host) const {
    return !is_capped(host) && (host.more_on_disk || !host.window.empty() || !host.retries.empty());
  }

  std::unordered_map<storage::HostId, Host>& hosts() { return hosts_; }
  const Timetable& timetable() const { return timetable_; }
  size_t live() const { return live_; }
  bool has_wanted() const { return !wanted_.empty(); }
  std::vector<storage::HostId> take_wanted();

 private:
  void update_alone(Host& host);
  std::optional<Time> ready_at(const Host& host) const;
  void adopt_politeness(Host& host, const storage::UrlRow& url) const;
  Task take_task(Host& host, Time now);

  const Policy& policy_;
  std::unordered_map<storage::HostId, Host> hosts_;
  std::unordered_set<storage::Row> held_;
  size_t task_bytes_ = 0;
  Timetable timetable_;
  AddressGate addresses_;
  std::vector<storage::HostId> wanted_;
  size_t live_ = 0;
  Time now_;  // the latest time that next() was given
};

}  // namespace frontier
