#include <unistd.h>

#include "crawler/cli/page_export.h"
#include "crawler/job/stored_job.h"
#include "crawler/read/review/report_page.h"

namespace crawler::inline cli {
namespace {

int report(const Arguments& arguments) {
  const size_t memory = reading_memory(arguments);
  const std::vector<storage::JobFolder> folders = existing_jobs(arguments);
  const std::string path =
      value_of(arguments, "output")
          .value_or(::isatty(STDOUT_FILENO) != 0 ? (folders[0].root() / "report.html").string()
                                                 : "-");
  storage::CrawlReader database(folders[0].database());
  const std::string page = report_page(survey_jobs(folders, stored_settings(database), memory));
  Output out(path);
  out.write(page);
  out.finish();
  if (path != "-") Console(false).say("Wrote " + printable(path));
  return 0;
}

}  // namespace

Command report_command() {
  return {"report",
          "Draw a job as one HTML page, also while it runs",
          "bloomcrawl report docs --output docs.html",
          {job_folders_operand,
           {"output", "FILE", "Where to write [standard output, or on a terminal DIR/report.html]"},
           reading_memory_option},
          report};
}

}  // namespace crawler::inline cli
