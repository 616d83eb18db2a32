// What a report shows of some jobs. Its size does not depend on theirs.
#pragma once

#include <map>

#include "crawler/job/settings.h"
#include "crawler/read/review/findings.h"
#include "crawler/read/review/tally.h"
#include "dedup/admissions.h"
#include "storage/job_folder.h"

namespace crawler::inline read {

// Results counted in steps of a number, such as the time. The steps widen to stay few.
class Histogram {
 public:
  enum Kind { ok, redirect, error };
  using Counts = std::array<int64_t, 3>;

  explicit Histogram(int64_t most_steps) : most_steps_(most_steps) {}

  void add(int64_t value, Kind kind);
  int64_t width() const { return width_; }
  // By the value over the width.
  const std::map<int64_t, Counts>& steps() const { return steps_; }

 private:
  int64_t most_steps_;
  int64_t width_ = 1;
  std::map<int64_t, Counts> steps_;
};

struct Survey {
  struct Broken {
    Finding finding;
    std::vector<std::pair<std::string, std::string>>
        sources;  // a few pages, each with the link's text
  };
  struct Hop {
    std::string url;
    int status = 0;  // 0 if it was not fetched
  };
  struct Trap {
    std::string example;
    std::string sign;
  };

  std::string name;
  std::string state;
  int64_t pass = 1;
  storage::Counters counters;
  dedup::FilterFill filter;
  bool is_approximate = false;
  storage::WallTime first = storage::WallTime::max();
  storage::WallTime last = storage::WallTime::min();

  Histogram times{100};  // in milliseconds since 1970
  Histogram depths{24};
  std::map<int, int64_t> statuses;  // 0 for no answer
  std::vector<Tally::Entry> types;  // of bytes
  int64_t hosts = 0;
  std::vector<Tally::Entry> largest_hosts;
  std::vector<Tally::Entry> slowest_hosts;  // of microseconds
  std::vector<Trap> traps;
  int64_t dead = 0;
  int64_t blocked = 0;
  std::vector<Broken> broken;
  int64_t redirects = 0;
  std::vector<std::vector<Hop>> chains;  // the longest first
};

Survey survey_jobs(std::span<const storage::JobFolder> folders, const Settings& settings,
                   size_t memory);

}  // namespace crawler::inline read
