#include "crawler/cli/command.h"
#include "crawler/cli/job.h"

namespace crawler::inline cli {

Command recrawl_command() {
  return {"recrawl",
          "Make a new pass over a job, and store only what changed",
          "bloomcrawl recrawl docs",
          stored_job_parameters(),
          [](const Arguments& flags) { return run_stored_job(flags, Pass::next); },
          /*runs_a_job=*/true};
}

}  // namespace crawler::inline cli
