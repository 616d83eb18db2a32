// From a command's arguments to a job that is ready to run. A command that is refused changes
// nothing.
#pragma once

#include <functional>
#include <memory>
#include "crawler/job/seeds.h"
#include "storage/job_folder.h"

namespace crawler::inline job {

enum class Pass { same, next };

struct JobPlan {
  Arguments arguments;  // all of the job's settings
  Pass pass = Pass::same;
  bool is_new = false;
  Seeds seeds;
  Settings settings;
};

// Checks the arguments, against the job too if it exists. Throws UsageError.
JobPlan plan_job(const storage::JobFolder& folder, Arguments arguments, Pass pass,
                 Console& console);

// Creates the job, or migrates and amends it, and keeps its folder locked. `complete_seeds` runs in
// the same transaction, once the plan's seeds are stored.
std::unique_ptr<storage::CrawlDatabase> open_job(
    storage::JobFolder& folder, JobPlan& plan, Console& console,
    const std::function<void(storage::CrawlDatabase&)>& complete_seeds = {});

}  // namespace crawler::inline job
