// A crawl without credentials follows guarded links like any others, and so did release 0.1.0 with
// them. Such URLs are in the job, and their markup is only in its stored pages.
#pragma once

#include <stop_token>

#include "crawler/job/settings.h"
#include "crawler/rules/rules.h"
#include "storage/job_folder.h"

namespace crawler::inline engine {

// Reads all the job's pages, and tells the scope and the database of each URL that only guarded
// links lead to. Call it in a transaction, before the first run with credentials. Throws
// Interrupted.
void find_known_actions(const storage::JobFolder& folder, storage::CrawlDatabase& database,
                        const Settings& settings, const Rules& rules, size_t memory,
                        const std::stop_token& stop);

}  // namespace crawler::inline engine
