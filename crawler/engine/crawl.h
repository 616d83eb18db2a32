// One run of a job: recover, fetch and commit until there is a reason to stop, and save.
#pragma once

#include <stop_token>

#include "crawler/engine/console.h"
#include "crawler/engine/metrics.h"
#include "crawler/engine/settings.h"
#include "storage/job_folder.h"

namespace crawler {

enum class Stop {
  out_of_work,
  max_pages,
  max_bytes,
  max_duration,
  asked,
  session_lost,
  left /* the cluster */
};
Stop stop_for(frontier::Ending ending);

class Router;
// Either may be null. With a router, the run goes on until that ends it.
struct Attachments {
  MetricsServer* metrics = nullptr;
  Router* router = nullptr;
};

// The folder must be locked. Everything is committed when this returns. When it throws, the job is
// as it was at the last commit.
Stop run_crawl(const storage::JobFolder& folder, storage::CrawlDatabase& database,
               const Settings& settings, Attachments attachments, Console& console,
               const std::stop_token& stop);

}  // namespace crawler
