// Brings the seen set up to the last commit, whatever state its files are in.
#pragma once

#include <memory>
#include <stop_token>

#include "crawler/console/console.h"
#include "crawler/job/budget.h"
#include "dedup/admissions.h"
#include "dedup/damage.h"
#include "storage/job_folder.h"

namespace crawler::inline commit {

void report_damage(Console& console, const dedup::Damage& damage);

// Starts from the snapshot and adds the URLs past its watermark. If the snapshot or a run is
// damaged, or `rebuild` says so, starts from nothing and adds them all. Throws Interrupted.
std::unique_ptr<dedup::Admissions> recover_seen_set(const storage::JobFolder& folder,
                                                    storage::CrawlReader& database,
                                                    const Settings& settings, const Budget& budget,
                                                    bool rebuild, Console& console,
                                                    const std::stop_token& stop);

}  // namespace crawler::inline commit
