// Moves hosts and the fronts of their queues between the disk and the schedule.
#pragma once

#include <limits>
#include <mutex>
#include <optional>

#include "frontier/parking.h"
#include "storage/queue_reader.h"

namespace frontier {

// Changes that a commit made on its own, which the frontier must learn of.
struct Corrections {
  storage::Counters counters;
  std::vector<storage::HostId> changed_queues;
  std::vector<storage::HostId> lost_pages;  // a host for each page that was queued again
};

// Only so many hosts fit in memory. Those that only wait are parked. The others exist as rows of
// the queue table alone, and a sweep through that table, in the order of host ids, brings them in
// as room is made.
//
// With a depth limit, only URLs up to the current level come into memory, and the level rises when
// it is finished. That makes a URL's depth the length of the shortest path to it.
//
// Every call is made under the frontier's lock.
class Pager {
 public:
  Pager(const Policy& policy, Schedule& schedule, storage::Row committed);

  // Takes a new URL into its host's window if that keeps the order and there is room.
  void offer(const storage::UrlRow& url, std::string_view referrer);
  // The host, brought into memory even if that is full.
  Host& host(storage::HostId id);
  // It takes effect at the next page(), so that no reading sees the disk as it was before a commit
  // and the memory as it is after.
  void committed(const storage::Batch& batch, const Corrections& corrections);

  // Does all that is due, letting go of the lock while it reads. One thread at a time. A host that
  // has failed since `settled` stays in memory, since that may yet be forgiven.
  void page(storage::QueueReader& database, std::unique_lock<std::mutex>& lock, Time now,
            Time settled);
  bool is_due() const;

  // Whether the disk may hold work for this level that no host in memory knows of.
  bool has_backlog() const {
    return must_sweep() || !parking_.empty() || !news_.changed_queues.empty();
  }
  uint32_t level() const { return level_; }
  // False if no URL can be deeper, or the limit is reached.
  bool raise_level(uint32_t deepest);

 private:
  using Lock = std::unique_lock<std::mutex>;
  struct Refill;

  bool has_room() const { return schedule_.hosts().size() < policy_.most_hosts; }
  bool must_sweep() const { return sweep_at_ || sweep_again_ || last_stray_ > swept_through_; }
  bool wants_sweep() const;
  void take_in_news();
  void trim_windows();
  void make_room(Time now, Time settled);
  void evict(Host& host);
  void sweep(storage::QueueReader& database, Lock& lock, Time now);
  void refill(storage::QueueReader& database, Lock& lock, std::span<const storage::HostId> ids);
  void finish_refill(Refill& refill);

  const Policy& policy_;
  Schedule& schedule_;
  Parking parking_;
  uint32_t level_;

  // What has been committed since the last page().
  struct News {
    int64_t batches = 0;
    storage::Row last_row = 0;
    std::vector<std::pair<storage::HostId, storage::Row>> finished;
    std::vector<storage::HostId> changed_queues;
  } news_;
  int64_t committed_batches_ = 0;
  storage::Row committed_;
  std::vector<storage::HostId> awaiting_commit_;  // wanted, but their next rows are not there yet

  std::optional<storage::HostId> sweep_at_;
  bool sweep_again_;
  storage::Row last_stray_ = 0;     // the latest row whose host is not in memory
  storage::Row swept_through_ = 0;  // what was committed when the last sweep began
  Time sweep_for_stalled_at_ = Time::max();
  size_t hosts_at_last_trimming_ = 0;
  size_t connected_at_last_trimming_ = 0;
};

}  // namespace frontier
