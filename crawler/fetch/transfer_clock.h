// How long an answer may take. The clock is a parameter.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include "crawler/capture/response.h"

namespace crawler::inline fetch {

// From the moment when a request is sent.
class TransferClock {
 public:
  using Time = std::chrono::steady_clock::time_point;
  using Seconds = std::chrono::duration<double>;

  TransferClock(Seconds timeout, Time sent) : timeout_(timeout), sent_(sent), moved_(sent) {}

  Time sent() const { return sent_; }
  // Time that the rate limit makes it wait is not held against the server.
  void pause(Time now) { paused_since_ = now; }
  // False if it was not paused.
  bool resume(Time now);

  struct Body {
    uint64_t size = 0;               // so far
    std::optional<uint64_t> length;  // as stated, or as much of that as will be taken
    bool may_be_live = false;        // its type is that of a stream
  };
  struct Verdict {
    Failure failure;
    std::string error;
  };
  // Nothing while it may go on.
  std::optional<Verdict> judge(const Body& body, Time now);
  // Whether it is a download at a good rate, or held back by us.
  bool is_making_headway(uint64_t size, Time now) const;

 private:
  Seconds timeout_;
  Time sent_;
  Time moved_;  // when the body last grew by a real amount
  uint64_t size_when_moved_ = 0;
  std::optional<Time> paused_since_;
  Seconds paused_{};
};

}  // namespace crawler::inline fetch
