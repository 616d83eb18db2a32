// Holds the links of jobs' stored pages against the results of their targets.
#pragma once

#include <stop_token>

#include "crawler/job/settings.h"
#include "crawler/read/review/findings.h"
#include "crawler/rules/rules.h"
#include "storage/job_folder.h"

namespace crawler::inline read {

struct CheckTotals {
  int64_t pages = 0;
  int64_t links = 0;
  int64_t untried = 0;  // URLs that a limit held back
  storage::Counters crawl;
};

// Every link, asset and anchor of the pages in the scope. Throws Interrupted.
CheckTotals check_links(const storage::JobFolder& folder, const Settings& settings,
                        const Rules& rules, size_t memory, const std::stop_token& stop,
                        Findings& findings);

// Only the links to URLs that the jobs tried. Without WARCs, a URL's one source is its referrer.
void find_broken_links(std::span<const storage::JobFolder> folders, const Settings& settings,
                       size_t memory, Findings& findings);

}  // namespace crawler::inline read
