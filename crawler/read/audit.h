// The checks of `verify`. They read all of a job, in bounded memory, and change nothing.
#pragma once

#include <string>
#include <vector>

#include "crawler/job/settings.h"
#include "storage/job_folder.h"

namespace crawler::inline read {

struct Audit {
  std::vector<std::string> faults;
  int64_t records = 0;
  int64_t urls = 0;
};

Audit audit_job(const storage::JobFolder& folder, storage::CrawlReader& database,
                const Settings& settings);

}  // namespace crawler::inline read
