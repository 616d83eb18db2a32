// What a cluster agrees on, what each worker says of itself, and the rules that lead from one
// roster to the next. Values and pure functions.
#pragma once

#include <map>
#include <optional>

#include "crawler/cluster/ring.h"

namespace crawler::inline cluster {

// The version of what workers say to each other, and of the ring.
inline constexpr int cluster_protocol = 1;

// Redis orders its changes. Each worker keeps a copy, and gives it back to a Redis that has lost
// it.
struct Roster {
  int protocol = cluster_protocol;
  std::string suffix_list;  // its edition, on which the ring depends
  std::string job;          // tells it from another of the same name
  std::string settings;
  Names secrets;  // the options whose values each worker must bring
  int64_t seed_chunks = 0;
  std::string seed_digest;
  int64_t max_depth = -1;  // -1 for none

  int64_t version = 0;
  int64_t epoch = 0;  // rises when sites move
  int64_t level = 0;  // the depth that is being crawled, under a limit
  int64_t since = 0;  // a status of an older version says nothing about the end
  bool has_ended = false;
  bool has_pages = false;  // at its end
  bool left_urls = false;  // at its end: for a limit, or for hosts that did not answer

  Names members;  // who own sites
  Names leaving;  // who still pass on links
  Names departed;
  Names lost;                                  // whose pages and kept links count as gone
  std::map<std::string, std::string> folders;  // that hold the names

  bool takes_part(const std::string& worker) const {
    return members.contains(worker) || leaving.contains(worker);
  }
  Names participants() const;
  // The one who proposes the changes.
  bool is_led_by(const std::string& worker) const {
    return !members.empty() && *members.begin() == worker;
  }
};

using Cursors = std::map<std::string, int64_t>;  // the number of the last parcel, by worker

// A moment at which a worker had nothing to do. Only a parcel can give it more.
struct Rest {
  Cursors sent;
  Cursors received;
  bool has_deeper_urls = false;
  bool is_at_a_limit = false;
  bool has_hosts_to_retry = false;
};

struct Status {
  std::string folder;
  std::string redis_run;  // the run of Redis to which it was told
  int64_t version = 0;    // of the roster that the worker has
  int64_t settled = 0;    // the last epoch for which it has had all that was handed to it
  bool wants_to_join = false;
  bool is_at_rest = false;
  Rest rest;

  int64_t fetched = 0;
  int64_t queued = 0;
  int64_t backlog = 0;  // links that their owners have not committed yet
  double rate = 0;

  bool is_alive = false;  // by its heartbeat
  bool is_asked_to_leave = false;
};
using Statuses = std::map<std::string, Status>;

// The change that is due, if one is: a leaver's departure, joins and leaves, a deeper level, the
// end.
std::optional<Roster> next_roster(Roster roster, const Statuses& statuses,
                                  std::string_view redis_run);
// Throws std::runtime_error, saying why, if they cannot be dropped.
Roster without(Roster roster, const Names& dropped, const Statuses& statuses,
               std::string_view redis_run);

std::string to_text(const Roster& roster);
std::string to_text(const Status& status);
// Empty text gives version 0. Throws std::runtime_error for another protocol.
Roster roster_from(std::string_view text);
Status status_from(std::string_view text);

}  // namespace crawler::inline cluster
