// The live display of a running crawl.
#pragma once

#include <deque>

#include "crawler/engine/console.h"
#include "frontier/frontier.h"

namespace crawler {

class ProgressDisplay {
 public:
  ProgressDisplay(Console& console, const frontier::Frontier& frontier, frontier::Time now);

  // Call it often; it shows something when that is due.
  void update(frontier::Time now);

 private:
  struct Sample {
    frontier::Time time;
    int64_t fetched;
  };

  Console& console_;
  const frontier::Frontier& frontier_;
  frontier::Time due_;
  std::deque<Sample> samples_;
};

}  // namespace crawler
