// The live display of a running crawl.
#pragma once

#include <deque>

#include "crawler/console/console.h"
#include "crawler/engine/crawl.h"

namespace crawler::inline ui {

class ProgressDisplay {
 public:
  explicit ProgressDisplay(Console& console) : console_(console) {}

  // Call it often; it shows something when that is due.
  void update(const RunStatus& status, frontier::Time now);

 private:
  struct Sample {
    frontier::Time time;
    int64_t fetched;
  };

  Console& console_;
  frontier::Time due_;
  std::deque<Sample> samples_;
};

}  // namespace crawler::inline ui
