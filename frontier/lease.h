// The unit of work that the frontier hands to a fetcher thread.
#pragma once

#include <memory>

#include "frontier/policy.h"
#include "storage/rows.h"

namespace frontier {

struct Task {
  storage::UrlRow url;
  int failures = 0;
  Time due;  // of a retry

  // An errand is a request that a queued URL depends on, such as its robots.txt. It goes first, is
  // as polite as any other, and is never stored in the queue: after a crash it is simply run again.
  // This is the URL that waits for it, and whose host is blocked meanwhile.
  std::shared_ptr<const storage::UrlRow> errand_for;

  size_t memory() const { return sizeof(Task) + 96 + url.url.size() + url.remote_referrer.size(); }
};

// The right to send one request. It goes back to the frontier exactly once.
struct Lease {
  Task task;
  Time started;
  int slot = -1;            // among its host's connections; -1 once the request has ended
  uint64_t address = 0;     // at which it holds a place, if any
  bool holds_turn = false;  // no other request to the host starts until this one has been sent
  bool sent = false;
  bool ends_turn = false;  // other hosts are in line, and one of them needs its connection's place
};

}  // namespace frontier
