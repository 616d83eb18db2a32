#include "crawler/cli/job.h"

#include <fmt/format.h>
#include <malloc.h>

#include "crawler/cli/amendment.h"
#include "crawler/cli/command.h"
#include "crawler/cli/cookie_file.h"
#include "crawler/cli/enrolment.h"
#include "crawler/cli/seeds.h"
#include "crawler/cli/signals.h"
#include "crawler/cli/stored_job.h"
#include "crawler/cli/summary.h"
#include "crawler/cli/usage_error.h"
#include "crawler/engine/blocklist.h"
#include "crawler/engine/crawl.h"
#include "crawler/engine/job_state.h"
#include "crawler/engine/worker.h"
#include "dedup/fingerprint.h"

namespace crawler {
namespace {

void begin_job(storage::CrawlDatabase& database, const Seeds& seeds, Settings& settings,
               Console& console) {
  database.set_property(property::key, std::to_string(dedup::random_key()));
  database.set_property(property::created, storage::wall_now().time_since_epoch().count());
  store_seeds(seeds, database, settings, console);
}

void refuse_what_no_cluster_does(const Settings& settings, const Arguments& arguments, Pass pass) {
  if (settings.job.empty() && settings.worker.empty() && settings.secrets.cluster.empty()) return;
  if (settings.job.empty() || settings.worker.empty() || settings.secrets.cluster.empty()) {
    throw UsageError("--cluster, --job and --worker go together");
  }
  const char* const unsupported = pass == Pass::next                  ? "recrawl"
                                  : is_set(arguments, "retry-failed") ? "--retry-failed"
                                  : settings.dedup_is_approximate     ? "--dedup approximate"
                                                                      : nullptr;
  if (unsupported != nullptr)
    throw UsageError(fmt::format("{} does not work in a cluster", unsupported));
}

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
  const bool is_new = !folder.holds_job();
  const Seeds seeds = seeds_of(arguments);
  Settings settings = make_settings(arguments, is_new ? SecretSettings() : load_secrets(folder));
  if (!is_new) {
    storage::CrawlReader database(folder.database());
    refuse_lasting_changes(lasting_settings(database), settings);
  }
  refuse_what_no_cluster_does(settings, arguments, pass);
  report_expired_cookies(settings.secrets.cookies, console);
  std::unique_ptr<Enrolment> cluster;
  if (!settings.job.empty()) {
    cluster = std::make_unique<Enrolment>(settings, folder, !seeds.empty(), console);
    arguments = cluster->completed(arguments, settings);
    settings = make_settings(arguments, settings.secrets);
  }
  settings.description = to_json(arguments_to_store(arguments));
  tune_allocator(settings.memory);
  const auto metrics =
      settings.metrics_port ? std::make_unique<MetricsServer>(*settings.metrics_port) : nullptr;
  if (metrics)
    console.say(fmt::format("Metrics are at http://127.0.0.1:{}/metrics", metrics->port()));

  const auto keep_settings = [&](storage::CrawlDatabase& database) {
    if (cluster && is_new && seeds.empty()) cluster->copy_seeds(database);
    if (cluster) cluster->require_the_seeds(database);
    database.set_property(property::settings, settings.description);
    database.set_property(property::blocklist_stamp, stamp_of(settings.blocklist));
    save_secrets(folder, settings.secrets);
  };
  if (is_new) {
    folder.create([&](storage::CrawlDatabase& database) {
      begin_job(database, seeds, settings, console);
      keep_settings(database);
    });
  } else {
    folder.require_job();
    folder.lock();
  }
  storage::CrawlDatabase database(folder.database());
  if (!is_new) {
    database.transaction([&] {
      const bool begins_pass = pass == Pass::next && may_begin_pass(database, settings, console);
      amend_job(database, arguments, seeds, settings, begins_pass, console);
      if (begins_pass) begin_pass(database, console);
      keep_settings(database);
    });
  }

  RunReport report{.before = database.counters(), .was_complete = is_complete(database)};
  if (cluster) {
    const Roster roster = cluster->enter(database, arguments, settings);
    cluster.reset();
    report.stop = run_worker(folder, database, settings, roster, metrics.get(), console, stop);
  } else {
    report.stop = run_crawl(folder, database, settings, {metrics.get()}, console, stop);
  }
  report.time = frontier::Clock::now() - started;
  return {std::move(settings), report};
}

int run_job(storage::JobFolder& folder, const Arguments& arguments, Pass pass) {
  const std::stop_token stop = stop_on_signals(time_to_save_a_job);
  Console console(!is_set(arguments, "quiet"));
  const auto [settings, report] = carry_out_job(folder, arguments, pass, console, stop);
  storage::CrawlReader database(folder.database());
  console.say(summarise(report, folder, database, settings));
  if (report.stop == Stop::asked) return signal_exit_status();
  return has_no_page(database) || report.stop == Stop::session_lost ? 1 : 0;
}

}  // namespace crawler
