// Moves hosts and the fronts of their queues between the database and the schedule.
#pragma once

#include <limits>
#include <mutex>
#include <optional>

#include "frontier/schedule.h"
#include "storage/crawl_database.h"

namespace frontier {

// Only so many hosts fit in memory. The others exist as rows of the queue table alone, and a sweep
// through that table, in the order of host ids, brings them in as room is made.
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
  // Says that a commit has put rows back into a host's queue.
  void queue_changed(storage::HostId id);
  void set_committed(storage::Row row);

  // Does all that is due, letting go of the lock while it reads. It must run on the thread that
  // commits, so that what it reads cannot go stale.
  void page(storage::CrawlDatabase& database, std::unique_lock<std::mutex>& lock, Time now);
  bool is_due() const;

  // Whether the disk may hold work for this level, of hosts that are not in memory.
  bool has_backlog() const { return sweep_at_ || sweep_again_ || last_stray_ > swept_through_; }
  uint32_t level() const { return level_; }
  // False if no URL can be deeper, or the limit is reached.
  bool raise_level(uint32_t deepest);

 private:
  bool has_room() const { return schedule_.hosts().size() < policy_.most_hosts; }
  bool wants_sweep() const;
  void make_room(Time now);
  void sweep(storage::CrawlDatabase& database, std::unique_lock<std::mutex>& lock, Time now);
  void refill(storage::CrawlDatabase& database, std::unique_lock<std::mutex>& lock);

  const Policy& policy_;
  Schedule& schedule_;
  uint32_t level_;
  storage::Row committed_;
  std::vector<storage::HostId> awaiting_commit_;  // wanted, but their next rows are not there yet
  bool has_new_commit_ = false;

  std::optional<storage::HostId> sweep_at_;
  bool sweep_again_;
  storage::Row last_stray_ = 0;     // the latest row whose host is not in memory
  storage::Row swept_through_ = 0;  // what was committed when the last sweep began
  Time sweep_for_stalled_at_ = Time::max();
  size_t window_size_ = std::numeric_limits<size_t>::max();  // at the last trimming
};

}  // namespace frontier
