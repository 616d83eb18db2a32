// The one thread of a worker that talks to Redis, from its start to its exit: it sends the
// heartbeats, follows the roster and, in the leader, changes it, and carries parcels both ways. It
// reads the worker's database and never waits for the worker, so a long recovery misses no
// heartbeat.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "crawler/cluster/streams.h"
#include "crawler/job/job_state.h"

namespace crawler::inline cluster {

struct CourierOptions {
  RedisAddress address;
  std::string job;
  std::string worker;
  std::string folder;  // its identity
  std::filesystem::path database;
  int64_t start = 0;  // counts the worker's starts; a later one takes the name from an earlier
  Roster roster;
  bool may_join = false;
  std::function<void(const std::string&)> say;
};

// Any thread may call anything.
class Courier {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Courier(CourierOptions options);

  struct View {
    std::shared_ptr<const Roster> roster;
    // Well before the last heartbeat runs out, and never for a roster later than this one.
    Clock::time_point may_fetch_until;
    bool has_backlog = false;
  };
  // Rethrows whatever has stopped the courier.
  View view();
  // Called whenever the roster has changed, with a lock held.
  void on_change(std::function<void()> notify);

  // The next parcel of this epoch or an earlier one, if any comes within a moment.
  std::optional<Delivery> take(int64_t epoch);
  // Parcels that were taken and not committed will come again.
  void rewind();
  // For the thread that commits: whether all is committed and nothing is left to do, in this
  // roster.
  void set_rest(std::optional<Rest> rest, const Roster& roster);

 private:
  void run(const std::stop_token& stop);
  void serve(Board& board, const std::stop_token& stop);
  void follow_roster(Board& board);
  Status status(const Board& board, const Cursors& received, const Streams& streams);
  bool fill_inbox(Streams& streams);
  void watch_the_others(Board& board);

  const CourierOptions options_;
  // The courier's own.
  storage::CrawlReader database_;
  Roster roster_;
  bool may_join_;
  std::map<std::string, storage::Receipt> collected_;
  std::deque<std::pair<Clock::time_point, int64_t>> fetched_lately_;
  Clock::time_point next_watch_;
  std::string absent_;

  std::mutex mutex_;  // guards what follows
  std::condition_variable_any changed_;
  View view_;
  std::function<void()> notify_;
  std::deque<Delivery> inbox_;
  bool must_rewind_ = false;
  std::optional<Rest> rest_;
  std::pair<int64_t, int64_t> rest_stage_;  // its epoch and level
  std::exception_ptr failure_;

  std::jthread thread_;
};

// Throws unless a worker with this folder may use the name.
void require_name(const Roster& roster, const std::string& worker, const std::string& folder);

}  // namespace crawler::inline cluster
