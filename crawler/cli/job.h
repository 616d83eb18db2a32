// What `crawl`, `resume` and `recrawl` share: settle the job's settings and seeds, run it, and sum
// it up.
#pragma once

#include "crawler/job/opening.h"
#include "crawler/ui/summary.h"

namespace crawler::inline cli {

// The flags that they all take.
std::vector<Parameter> job_parameters();
// The same for a job that exists: its folder first, and no defaults, since its own values are
// those.
std::vector<Parameter> stored_job_parameters();

inline constexpr std::chrono::milliseconds time_to_save_a_job{1700};

struct JobRun {
  Settings settings;
  RunReport report;
};
// Creates the job, or goes on with it under these arguments, which are all of its settings.
JobRun carry_out_job(storage::JobFolder& folder, Arguments arguments, Pass pass, Console& console,
                     const std::stop_token& stop);
// The same as a whole command, with signals and a summary. Returns the exit status.
int run_job(storage::JobFolder& folder, const Arguments& arguments, Pass pass = Pass::same);
// Under the job's own settings, as far as the flags do not change them.
int run_stored_job(const Arguments& flags, Pass pass);

}  // namespace crawler::inline cli
