// The hosts that are in memory, and which of them is next. No locks, no disk and no clock.
#pragma once

#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "frontier/address_gate.h"
#include "frontier/lines.h"

namespace frontier {

// Whoever changes a host calls update() on it. That keeps these true:
//  - a host is in one of the lines exactly when nothing of its own but time stands between it and
//    its next request;
//  - the census counts it;
//  - a host whose window runs low, while there is more on disk, is among the wanted.
class Schedule {
 public:
  explicit Schedule(const Policy& policy) : policy_(policy) {}

  Host* find(storage::HostId id);
  Host& at(storage::HostId id) { return hosts_.at(id); }
  Host& create(storage::HostId id, storage::Row last_left_out);
  // The host must hold no row. A prerequisite of its own is dropped, and will be required again.
  void evict(Host& host);
  void update(Host& host);

  // Whether a window may take one more URL.
  bool has_room(const Host& host) const;
  // The most URLs that a window should hold, given how many hosts share the memory.
  size_t window_size(const Host& host) const;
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

  // The next request that may start, of a host that `can_go` accepts.
  std::optional<Lease> next(Time now, Capacity::Keeping keeping,
                            const std::function<bool(const Host&)>& can_go);
  // When a line may next move, of the times past `after`.
  Time next_time(Time after = Time::min()) const;
  // Holds a place for the lease at its host's address. If there is none, the host waits for one.
  bool take_address(Lease& lease, uint64_t address);
  void mark_sent(Host& host, Lease& lease, Time now);
  // Frees all that a lease's request held.
  void end_request(Host& host, Lease& lease, Time now);
  void end_lease(Host& host, bool got_a_page);

  // Whether the host, or its site, has reached its limit of pages.
  bool is_capped(const Host& host) const {
    return host.pages + host.twin_pages >= policy_.max_pages_per_host ||
           (host.site != nullptr && host.site->pages >= policy_.max_pages_per_site);
  }
  bool has_queue(const Host& host) const {
    return !is_capped(host) && (host.more_on_disk || !host.window.empty() || !host.retries.empty());
  }

  struct Census {
    size_t live = 0;  // hosts that the crawl must wait for; the rest are counted among these
    size_t connected = 0;
    size_t slow = 0;
    size_t of_large_sites = 0;
  };
  const Census& census() const { return census_; }
  std::unordered_map<storage::HostId, Host>& hosts() { return hosts_; }
  const Lines& lines() const { return lines_; }
  auto& addresses(this auto& self) { return self.addresses_; }

  // Whether any of the wanted hosts would have to wait if its window were refilled only a quarter
  // of a second from now.
  bool has_urgent_want() const { return has_urgent_want_; }
  std::vector<storage::HostId> take_wanted();

 private:
  void update_alone(Host& host);
  void count(Host& host, bool is_live);
  std::optional<Time> ready_at(Host& host);
  void learn_name(Host& host, const storage::UrlRow& url);
  Task take_task(Host& host, Time now);
  bool should_close_connection(const Host& host, Capacity::Keeping keeping) const;

  const Policy& policy_;
  std::unordered_map<storage::HostId, Host> hosts_;
  std::unordered_map<storage::SiteId, Site> sites_;
  std::unordered_set<storage::Row> held_;
  size_t task_bytes_ = 0;
  Lines lines_;
  AddressGate addresses_;
  std::vector<storage::HostId> wanted_;
  bool has_urgent_want_ = false;
  Census census_;
  Time now_;  // the latest time that next() was given
};

}  // namespace frontier
