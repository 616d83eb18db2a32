// One run of a job: recover, fetch and commit until there is a reason to stop, and save.
#pragma once

#include <stop_token>

#include "crawler/engine/console.h"
#include "crawler/engine/metrics.h"
#include "crawler/engine/settings.h"
#include "storage/job_folder.h"

namespace crawler {

enum class Stop { out_of_work, max_pages, max_bytes, max_duration, asked };

// The folder must be locked. Everything is committed when this returns. When it throws, the job is
// as it was at the last commit.
Stop run_crawl(const storage::JobFolder& folder, storage::CrawlDatabase& database,
               const Settings& settings, MetricsServer* metrics, Console& console,
               const std::stop_token& stop);

}  // namespace crawler
