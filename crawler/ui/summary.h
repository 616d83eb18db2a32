// The lines that close a run: what it did, why it ended, and what to type next.
#pragma once

#include <string>

#include "crawler/engine/crawl.h"

namespace crawler::inline ui {

struct RunReport {
  storage::Counters before;
  bool was_complete = false;
  Stop stop = Stop::out_of_work;
  std::chrono::duration<double> time{};
};

std::string summarise(const RunReport& report, const storage::JobFolder& folder,
                      storage::CrawlReader& database, const Settings& settings);

// For a run that ended with Stop::session_lost.
std::string describe_lost_session(storage::CrawlReader& database);

// Whether the job, with all its workers if it has any, has fetched nothing.
bool has_no_page(storage::CrawlReader& database);

// The job's totals, a line each.
std::string describe_totals(const storage::Counters& counters, int64_t pass,
                            const Settings& settings);

// The URLs that the job is expected to have taken for seen, and so never queued.
double expected_misses(const storage::Counters& counters, const Settings& settings);

}  // namespace crawler::inline ui
