#include <fmt/format.h>

#include "crawler/cli/command.h"
#include "crawler/cli/stored_job.h"
#include "crawler/cli/summary.h"
#include "crawler/engine/figures.h"
#include "crawler/engine/job_state.h"

namespace crawler {
namespace {

std::string json_members(const storage::Counters& counters, size_t first, size_t last) {
  std::vector<std::string> members;
  for (size_t i = first; i < last; ++i) {
    members.push_back(fmt::format("\"{}\":{}", storage::counter_names[i], counters.values[i]));
  }
  return fmt::format("{}", fmt::join(members, ","));
}

int status(const Arguments& arguments) {
  const storage::JobFolder folder = existing_job(required_value(arguments, "DIR"));
  storage::CrawlReader database(folder.database());
  // Asked first: a job that ends meanwhile is then never shown as stopped with its old counts.
  const std::string_view state = state_of(folder, database);
  const storage::Counters counters = database.counters();
  const Settings settings = lasting_settings(database);
  if (is_set(arguments, "json")) {
    fmt::print(
        "{{\"state\":\"{}\",\"pass\":{},\"queued\":{},{},\"expected_missed\":{:.6g},\"not_"
        "followed\":{{{}}}}}"
        "\n",
        state, database.pass(), counters.queued(), json_members(counters, 0, storage::first_reason),
        expected_misses(counters, settings),
        json_members(counters, storage::first_reason, counters.values.size()));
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

}  // namespace crawler
