// A host that is in memory: the front of its queue, and its pace.
#pragma once

#include <list>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "frontier/lease.h"
#include "frontier/pace.h"

namespace frontier {

struct Host;
using Timetable = std::multimap<Time, Host*>;

// A registrable domain that has hosts in memory.
struct Site {
  storage::SiteId id = 0;
  int residents = 0;
  int live = 0;  // those of them that the crawl waits for

  // Under a limit of pages for each site.
  bool is_loaded = false;
  int64_t pages = 0;
  int unfinished = 0;                      // leases
  std::vector<storage::HostId> held_back;  // until one of those leases ends

  // So many of its hosts have work that they come after those of other sites.
  bool is_large() const { return live > 64; }
};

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

  // Its requests go only in the places for slow ones. A host that has served pages gets a second,
  // longer try first.
  bool is_slow() const { return times_cut > (pages > 0 ? 1 : 0); }
  bool is_connected() const { return served_on_connection > 0; }

  storage::HostId id = 0;
  Site* site = nullptr;  // null until it has a URL in memory, which tells its name
  Pace pace;
  int64_t pages = 0;  // fetched by the job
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

  storage::Row last_left_out =
      0;                      // the latest row that is not held, which may not be committed yet
  int64_t saved_in = 0;       // the number of the batch that has its last change
  bool more_on_disk = true;   // the queue may have rows that are not held
  bool was_reached = false;   // some request of the job has been sent to it
  bool was_recalled = false;  // from being parked, when its turn came
  bool turn_taken = false;    // see Lease::holds_turn

  int open = 0;        // requests
  int unfinished = 0;  // leases
  int slots_made = 0;
  int served = 0;                // leases since it came into memory
  int served_on_connection = 0;  // since it last had no connection that was kept open
  int times_cut = 0;             // requests that took too long, since its last answer
  std::vector<int> free_slots;   // the last one freed has the warmest connection
  uint64_t address = 0;          // 0 until known

  // Which of the schedule's and the frontier's lists and counts it is in.
  struct Booking {
    Timetable* timetable;
    Timetable::iterator entry;
  };
  std::optional<Booking> booking;
  Time due_since = Time::max();  // a lease that sends nothing does not cost it its place in line
  std::optional<std::list<Host*>::iterator> place_at_address;
  struct {
    bool live = false;
    bool connected = false;
    bool slow = false;
    bool large = false;
    bool wanted = false;
    bool held_back = false;
    bool changed = false;  // since the last batch was taken
  } listed;

 private:
  State state_ = State::loading;
};

}  // namespace frontier
