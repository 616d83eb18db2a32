#include "crawler/cli/command.h"
#include "crawler/cli/job.h"

namespace crawler::inline cli {

Command resume_command() {
  std::vector<Parameter> parameters = stored_job_parameters();
  parameters.insert(
      parameters.begin() + 1,
      {"retry-failed", "",
       "Queue again the URLs that failed, ended in a server's error or were skipped", Form::flag});
  return {"resume",
          "Go on with a job under its own settings; flags change them",
          "bloomcrawl resume docs --max-pages none --delay 500ms",
          parameters,
          [](const Arguments& flags) { return run_stored_job(flags, Pass::same); },
          /*runs_a_job=*/true};
}

}  // namespace crawler::inline cli
