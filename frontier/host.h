// A host that is in memory: the front of its queue, and its pace.
#pragma once

#include <list>
#include <map>
#include <optional>
#include <vector>

#include "frontier/lease.h"
#include "frontier/pace.h"

namespace frontier {

struct Host;
using Timetable = std::multimap<Time, Host*>;

// The database holds the host's whole queue, a URL staying there until its result is committed.
// The window is a copy of the queue's front.
struct Host {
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

  bool loaded = false;  // what the database knows of the host has been read
  bool has_politeness = false;
  bool more_on_disk = true;        // the queue may have rows that are not held
  storage::Row last_left_out = 0;  // the latest such row, which may not be committed yet

  int open = 0;        // requests
  int unfinished = 0;  // leases
  int slots_made = 0;
  std::vector<int> free_slots;  // the last one freed has the warmest connection
  int served = 0;               // leases since it came into memory
  uint64_t address = 0;         // 0 until known
  bool turn_taken = false;      // see Lease::holds_turn
  bool blocked = false;         // by a prerequisite
  bool waits_for_address = false;

  // Which of the schedule's lists and counts it is in.
  std::optional<Timetable::iterator> booking;
  bool live = false;
  bool wanted = false;
  bool dirty = false;
};

}  // namespace frontier
