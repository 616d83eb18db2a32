// The unit of work that the frontier hands to a fetcher thread.
#pragma once

#include <memory>
#include <vector>

#include "frontier/policy.h"
#include "storage/rows.h"

namespace frontier {

// A request that a queued URL depends on. It goes first, is as polite as any other, and is never
// stored in the queue: after a crash it is simply run again.
enum class Prerequisite : uint8_t {
  none,
  robots,   // the origin's robots.txt
  witness,  // another page of the host, to tell whether a refusal is one page's or all pages'
  anonymous_witness,  // the same, without the user's credentials
};

// What a witness showed. The frontier only keeps it, so `sight` is the engine's own number.
struct Testimony {
  std::string url;
  bool is_anonymous = false;
  uint8_t sight = 0;
  Time asked_at;
};

struct Task {
  storage::UrlRow url;
  std::string referrer;  // for the Referer header
  int failures = 0;
  Time due;  // of a retry

  std::vector<Testimony> testimonies;  // since the URL's answer was first doubted
  Prerequisite prerequisite = Prerequisite::none;
  // The URL that waits for the prerequisite, and whose host is blocked meanwhile.
  std::shared_ptr<const storage::UrlRow> waiting_url;

  size_t memory() const {
    return sizeof(Task) + 96 + url.url.size() + url.remote_referrer.size() + referrer.size();
  }
};

// The right to send one request. It goes back to the frontier exactly once.
struct Lease {
  Task task;
  Time granted;
  Time started;             // when it was sent
  Duration patience{};      // see Frontier::must_give_way()
  int slot = -1;            // among its host's connections; -1 once the request has ended
  uint64_t address = 0;     // at which it holds a place, if any
  bool holds_turn = false;  // no other request to the host starts until this one has been sent
  bool sent = false;
  bool host_was_reached = false;   // by an earlier request of the job
  bool closes_connection = false;  // there is no room to keep it, or no use in that
  bool is_one_of_many = false;     // so many hosts want connections that each should be a small one
  bool holds_slow_place = false;
  bool was_too_slow = false;  // and its request was cut for that
};

}  // namespace frontier
