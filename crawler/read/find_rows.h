// Looks URLs up in a job, which may be running.
#pragma once

#include "storage/job_folder.h"

namespace crawler::inline read {

// The row of each URL, or 0 for one that the job does not have. The URLs are in the job's form.
std::vector<storage::Row> find_rows(const std::vector<std::string>& urls,
                                    const storage::JobFolder& folder,
                                    storage::CrawlReader& database);

// Less the guesses, and the URLs that the job has after all, by another link or under later rules.
std::vector<storage::LeftOutRow> without_known(const std::vector<storage::LeftOutRow>& links,
                                               const storage::JobFolder& folder,
                                               storage::CrawlReader& database);

}  // namespace crawler::inline read
