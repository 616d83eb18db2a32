// One run of a job: recover, fetch and commit until there is a reason to stop, and save.
#pragma once

#include <stop_token>

#include "crawler/console/console.h"
#include "crawler/job/settings.h"
#include "dedup/admissions.h"
#include "frontier/frontier.h"
#include "storage/job_folder.h"

namespace crawler::inline engine {

enum class Stop {
  out_of_work,
  max_pages,
  max_bytes,
  max_duration,
  asked,
  session_lost,
  outage,  // of our own network, for too long
  left     /* the cluster */
};
// Something outside the crawl must be mended before it can go on.
inline bool is_a_failure(Stop stop) {
  return stop == Stop::session_lost || stop == Stop::outage;
}
Stop stop_for(frontier::Ending ending);

struct RunStatus {
  storage::Counters counters;
  frontier::Progress progress;
  dedup::FilterFill filter;  // at most a few seconds old
};

struct RunContext {
  const storage::JobFolder& folder;  // locked
  storage::CrawlDatabase& database;
  Console& console;
  std::stop_token stop;
  std::function<void(const RunStatus&)> observe;  // at the start, and after each commit
};

class Peers;

// Everything is committed when this returns. When it throws, the job is as it was at the last
// commit. With peers, the run goes on until they end it.
Stop run_crawl(const RunContext& context, const Settings& settings, Peers* peers = nullptr);

}  // namespace crawler::inline engine
