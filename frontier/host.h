// A host that is in memory: the front of its queue, and its pace.
#pragma once

#include <list>
#include <map>
#include <optional>
#include <vector>

#include <utility>
#include "frontier/lease.h"
#include "frontier/pace.h"

namespace frontier {

struct Host;
using Timetable = std::multimap<Time, Host*>;

// The database holds the host's whole queue, a URL staying there until its result is committed.
// The window is a copy of the queue's front.
struct Host {
  // loading --load()--> open --block()--> blocked --unblock()--> open
  enum class State : uint8_t {
    loading,  // what the database knows of it has not been read yet
    open,
    blocked,  // its queue waits for a prerequisite
  };

  bool is_loaded() const { return state_ != State::loading; }
  bool is_blocked() const { return state_ == State::blocked; }
  void load() { state_ = State::open; }
  // False if it was blocked already.
  bool block() { return std::exchange(state_, State::blocked) == State::open; }
  void unblock() { state_ = State::open; }

  storage::HostId id = 0;
  Pace pace;
  int64_t pages = 0;         // fetched by the job
  bool was_reached = false;  // some request of the job has been sent to it
  // The latest URL that it answered with a 2xx. Only the row outlasts the host's stay in memory.
  std::string last_served;
  storage::Row last_served_row = 0;
  // The same name under the other scheme. The two share their delay and their limits.
  Host* twin = nullptr;
  int64_t twin_pages = 0;

  std::list<Task> prerequisites;
  std::list<Task> retries;  // by due time
  std::list<Task> window;
  size_t held = 0;  // rows of the queue that are in memory, from the window until their commit

  bool more_on_disk = true;        // the queue may have rows that are not held
  storage::Row last_left_out = 0;  // the latest such row, which may not be committed yet

  int open = 0;        // requests
  int unfinished = 0;  // leases
  int slots_made = 0;
  std::vector<int> free_slots;  // the last one freed has the warmest connection
  int served = 0;               // leases since it came into memory
  uint64_t address = 0;         // 0 until known
  bool turn_taken = false;      // see Lease::holds_turn
  bool waits_for_address = false;

  // Which of the schedule's and the frontier's lists and counts it is in.
  std::optional<Timetable::iterator> booking;
  struct {
    bool live = false;
    bool wanted = false;
    bool changed = false;  // since the last commit
  } listed;

 private:
  State state_ = State::loading;
};

}  // namespace frontier
