#include <fmt/core.h>

#include "crawler/cli/command.h"
#include "crawler/console/console.h"
#include "crawler/console/figures.h"
#include "crawler/job/stored_job.h"
#include "crawler/read/audit.h"

namespace crawler::inline cli {
namespace {

bool is_sound(const storage::JobFolder& folder, bool is_one_of_many) {
  if (folder.is_running()) {
    throw std::runtime_error(folder.root().string() +
                             " is in use: verify it once the crawl has stopped");
  }
  storage::CrawlReader database(folder.database());
  const Audit audit = audit_job(folder, database, stored_settings(database));
  Console console(false);
  for (const std::string& fault : audit.faults) console.say(printable(fault));
  if (std::filesystem::exists(folder.set_aside()) &&
      !std::filesystem::is_empty(folder.set_aside())) {
    console.say(printable(folder.set_aside().string()) +
                " holds records that were never committed. They are no part of the job.");
  }
  if (!audit.faults.empty()) return false;
  fmt::print("ok: {}the database, {} and the seen set of {} agree\n",
             is_one_of_many ? "in " + printable(folder.root().string()) + ", " : "",
             format_count(audit.records, "WARC record"), format_count(audit.urls, "URL"));
  return true;
}

int verify(const Arguments& arguments) {
  const std::vector<storage::JobFolder> folders = existing_jobs(arguments);
  bool are_sound = true;
  for (const storage::JobFolder& folder : folders)
    are_sound &= is_sound(folder, folders.size() > 1);
  return are_sound ? 0 : 1;
}

}  // namespace

Command verify_command() {
  return {"verify",
          "Check a job's database, WARCs and seen set against each other",
          "bloomcrawl verify docs",
          {job_folders_operand},
          verify};
}

}  // namespace crawler::inline cli
