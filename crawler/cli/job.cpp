#include "crawler/cli/job.h"

#include <fmt/format.h>
#include <malloc.h>

#include "crawler/cli/command.h"
#include "crawler/cli/signals.h"
#include "crawler/cluster/enrolment.h"
#include "crawler/cluster/worker.h"
#include "crawler/engine/crawl.h"
#include "crawler/job/job_state.h"
#include "crawler/job/stored_job.h"
#include "crawler/ui/metrics.h"
#include "crawler/ui/progress.h"

namespace crawler::inline cli {
namespace {

// Memory that one thread frees must be of use to the others, or the budget would not hold. A little
// is kept all the same: each page that goes back to the kernel costs a fault when it is next used.
void tune_allocator(uint64_t memory) {
  const auto kept = static_cast<int>(std::min<uint64_t>(memory / 32, 16 << 20));
  mallopt(M_MMAP_THRESHOLD, kept / 2);
  mallopt(M_TRIM_THRESHOLD, kept);
  mallopt(M_MXFAST, 0);  // libcurl's buffer for each request would merge the fast bins every time.
}

}  // namespace

std::vector<Parameter> job_parameters() {
  std::vector<Parameter> parameters = {
      {"URL", "", "Seeds: URLs or bare domains", Form::list},
      {"seeds", "FILE|-", "A list of seeds: plain, CSV or TSV, gzipped or not"},
      {"quiet", "", "Show no progress", Form::flag}};
  for (const Option& option : job_options()) parameters.push_back(option.parameter);
  return parameters;
}

std::vector<Parameter> stored_job_parameters() {
  std::vector<Parameter> parameters = job_parameters();
  for (Parameter& parameter : parameters) parameter.default_value = {};
  parameters.insert(parameters.begin(), job_folder_operand);
  return parameters;
}

int run_stored_job(const Arguments& flags, Pass pass) {
  storage::JobFolder folder = existing_job(required_value(flags, "DIR"));
  const StoredArguments stored = [&] {
    storage::CrawlReader database(folder.database());
    return load_arguments(database);
  }();
  return run_job(folder, over_stored(flags, stored), pass);
}

JobRun carry_out_job(storage::JobFolder& folder, Arguments arguments, Pass pass, Console& console,
                     const std::stop_token& stop) {
  const auto started = frontier::Clock::now();
  JobPlan plan = plan_job(folder, std::move(arguments), pass, console);
  std::optional<Enrolment> enrolment;
  if (!plan.settings.job.empty()) enrolment.emplace(plan, folder, console);
  const Settings& settings = plan.settings;
  tune_allocator(settings.memory);
  const auto metrics =
      settings.metrics_port ? std::make_unique<MetricsServer>(*settings.metrics_port) : nullptr;
  if (metrics)
    console.say(fmt::format("Metrics are at http://127.0.0.1:{}/metrics", metrics->port()));
  const auto database = open_job(folder, plan, console, [&](storage::CrawlDatabase& opened) {
    if (enrolment) enrolment->complete_seeds(opened);
  });

  ProgressDisplay display(console);
  const RunContext context{folder, *database, console, stop, [&](const RunStatus& status) {
                             display.update(status, frontier::Clock::now());
                             if (metrics) metrics->publish(status);
                           }};
  RunReport report{.before = database->counters(), .was_complete = is_complete(*database)};
  if (enrolment) {
    const Roster roster = enrolment->enter(*database);
    enrolment.reset();
    report.stop = run_worker(context, settings, roster);
  } else {
    report.stop = run_crawl(context, settings);
  }
  report.time = frontier::Clock::now() - started;
  return {std::move(plan.settings), report};
}

int run_job(storage::JobFolder& folder, const Arguments& arguments, Pass pass) {
  const std::stop_token stop = stop_on_signals(time_to_save_a_job);
  Console console(!is_set(arguments, "quiet"));
  const auto [settings, report] = carry_out_job(folder, arguments, pass, console, stop);
  storage::CrawlReader database(folder.database());
  console.say(summarise(report, folder, database, settings));
  if (report.stop == Stop::asked) return signal_exit_status();
  return has_no_page(database) || is_a_failure(report.stop) ? 1 : 0;
}

}  // namespace crawler::inline cli
