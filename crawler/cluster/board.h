// One job's keys in Redis. All of them can be lost, and are then written again by the workers.
// One thread at a time. Every function may throw what Redis does.
#pragma once

#include <chrono>

#include "crawler/cluster/redis.h"
#include "crawler/cluster/roster.h"
#include "storage/crawl_reader.h"

namespace crawler::inline cluster {

// A worker that has sent no heartbeat for so long can be dropped.
std::chrono::milliseconds heartbeat_timeout();

class Board {
 public:
  Board(const RedisAddress& address, const std::string& job);

  const std::string& redis_run() const { return run_; }
  // Long enough that a heartbeat from before the start, if it was lost, has run out.
  bool has_outlasted_old_heartbeats() const {
    return std::chrono::steady_clock::now() - started_ > heartbeat_timeout();
  }

  Roster roster();
  // False if the version is no longer `replaced`, or if one of `absent` has a heartbeat.
  bool replace_roster(int64_t replaced, const Roster& roster, const Names& absent = {});

  void put_seeds(const Roster& roster, storage::CrawlReader& database);
  std::optional<storage::SeedChunk> seed_chunk(const Roster& roster, int64_t id);

  Statuses statuses();
  void ask_to_leave(const std::string& worker, bool is_asked = true);

  // The highest that any start of this worker has used.
  int64_t last_start(const std::string& worker);
  enum class Renewal { granted, name_is_taken, superseded };
  struct Heartbeat {
    Renewal renewal;
    int64_t roster_version;
  };
  // Sends a heartbeat, with `status` unless it is empty.
  Heartbeat renew(const std::string& worker, const std::string& folder, int64_t start,
                  const std::string& status);
  void release(const std::string& worker, int64_t start);

  Redis& redis() { return redis_; }
  std::string key(std::string_view name) const { return prefix_ + std::string(name); }

 private:
  Redis redis_;
  std::string prefix_;
  std::string run_;
  std::chrono::steady_clock::time_point started_;
};

}  // namespace crawler::inline cluster
