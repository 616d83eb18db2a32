#include <fmt/core.h>

#include "crawler/cli/command.h"
#include "crawler/cluster/roster.h"
#include "crawler/job/job_state.h"
#include "crawler/job/stored_job.h"
#include "crawler/job/usage_error.h"
#include "crawler/lists/lists.h"
#include "crawler/read/explain.h"
#include "crawler/web/printable.h"

namespace crawler::inline cli {
namespace {

int why(const Arguments& arguments) {
  const std::string typed = required_value(arguments, "URL");
  const auto url = parse_seed(typed);
  if (!url) {
    throw UsageError(fmt::format("\"{}\" is not an http or https URL", without_password(typed)));
  }
  const storage::JobFolder folder = existing_job(required_value(arguments, "DIR"));
  storage::CrawlReader database(folder.database());
  Settings settings = stored_settings(database);
  if (const StoredArguments stored = load_arguments(database); stored.contains("blocklist"))
    settings.blocklist = stored.at("blocklist").at(0);
  if (!settings.blocklist.empty() && !std::filesystem::exists(settings.blocklist)) {
    fmt::print(stderr, "The job's blocklist is missing, and is left out of the answer.\n");
    settings.blocklist.clear();
  }
  const Ring ring(roster_from(database.property(property::roster)).members);
  fmt::print("{}", explain(*url, folder, database, settings, ring.owner_of(url->host())));
  return 0;
}

}  // namespace

Command why_command() {
  return {"why",
          "Show how a URL was reached, or the rule that kept it out",
          "bloomcrawl why docs https://example.com/docs/install",
          {job_folder_operand, {"URL", "", "The URL to ask about"}},
          why};
}

}  // namespace crawler::inline cli
