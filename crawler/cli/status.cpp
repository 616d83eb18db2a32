#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include "crawler/cli/command.h"
#include "crawler/console/figures.h"
#include "crawler/job/job_state.h"
#include "crawler/job/stored_job.h"
#include "crawler/read/json_line.h"
#include "crawler/ui/summary.h"

namespace crawler::inline cli {
namespace {

int status(const Arguments& arguments) {
  const storage::JobFolder folder = existing_job(required_value(arguments, "DIR"));
  storage::CrawlReader database(folder.database());
  // Asked first: a job that ends meanwhile is then never shown as stopped with its old counts.
  const std::string_view state = state_of(folder, database);
  const storage::Counters counters = database.counters();
  const Settings settings = stored_settings(database);
  if (is_set(arguments, "json")) {
    Json object = {{"state", state}, {"pass", database.pass()}, {"queued", counters.queued()}};
    Json not_followed;
    for (size_t i = 0; i < counters.values.size(); ++i)
      (i < storage::first_reason ? object : not_followed)[storage::counter_names[i]] =
          counters.values[i];
    object["expected_missed"] = expected_misses(counters, settings);
    object["not_followed"] = not_followed;
    fmt::print("{}\n", json_line(object));
  } else {
    fmt::print("{}: {}\n  seen          {}\n{}", printable(folder.root().string()), state,
               format_count(counters[storage::Counter::seen]),
               describe_totals(counters, database.pass(), settings));
  }
  return 0;
}

}  // namespace

Command status_command() {
  return {"status",
          "Show a job's state and counts, also while it runs",
          "bloomcrawl status docs --json",
          {job_folder_operand, json_option},
          status};
}

}  // namespace crawler::inline cli
