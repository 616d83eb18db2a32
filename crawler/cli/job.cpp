#include "crawler/cli/job.h"

#include <fmt/format.h>
#include <malloc.h>

#include <set>

#include "crawler/cli/command.h"
#include "crawler/cli/enrolment.h"
#include "crawler/cli/seeds.h"
#include "crawler/cli/signals.h"
#include "crawler/cli/stored_job.h"
#include "crawler/cli/summary.h"
#include "crawler/cli/usage_error.h"
#include "crawler/engine/blocklist.h"
#include "crawler/engine/crawl.h"
#include "crawler/engine/job_state.h"
#include "crawler/engine/progress.h"
#include "crawler/engine/robots_cache.h"
#include "crawler/engine/worker.h"
#include "dedup/fingerprint.h"

namespace crawler {
namespace {

using storage::Counter;

// Reports each setting that differs from the last run's, and returns their names.
std::set<std::string> report_changes(const StoredArguments& before, const StoredArguments& after,
                                     Console& console) {
  std::set<std::string> changed;
  for (const StoredArguments* arguments : {&before, &after}) {
    for (const auto& [name, values] : *arguments) {
      if (describe_value(before, name) != describe_value(after, name)) changed.insert(name);
    }
  }
  for (const std::string& name : changed) {
    console.say(fmt::format("--{} is now {} (was {}).", name, describe_value(after, name),
                            describe_value(before, name)));
  }
  return changed;
}

void refuse_lasting_changes(const Settings& before, const Settings& after) {
  std::string kept;
  if (before.job != after.job || before.worker != after.worker) {
    kept = before.job.empty() ? "no --cluster"
                              : fmt::format("--job {} --worker {}", before.job, before.worker);
  } else if (before.stores_warc != after.stores_warc) {
    kept = before.stores_warc ? "--store warc" : "--store none";
  } else if (before.dedup_is_approximate != after.dedup_is_approximate) {
    kept = before.dedup_is_approximate ? "--dedup approximate" : "--dedup exact";
  } else if (before.error_rate != after.error_rate) {
    kept = fmt::format("--error-rate {}", before.error_rate);
  } else {
    return;
  }
  throw UsageError(fmt::format(
      "this job has {}, which cannot change: give that, or start a new job with another --out",
      kept));
}

// Applies new settings and seeds to a job, as far as they can be honoured, and says how far that
// is.
void amend_job(storage::CrawlDatabase& database, const Arguments& arguments, const Seeds& seeds,
               Settings& settings, bool begins_pass, Console& console) {
  const StoredArguments stored = load_arguments(database);

  const std::set<std::string> changed =
      report_changes(stored, arguments_to_store(arguments), console);
  const auto has_changed = [&](std::initializer_list<const char*> names) {
    return std::any_of(names.begin(), names.end(),
                       [&](const char* name) { return changed.contains(name); });
  };
  const bool has_new_seeds = store_seeds(seeds, database, settings, console);
  if (has_new_seeds) console.say("Adding the seeds to the job.");

  storage::Counters counters = database.counters();
  const bool has_pages = counters[Counter::fetched] > 0;
  const bool rules_changed =
      has_changed({"scope", "include", "exclude", "blocklist", "ignore-robots"});
  if (rules_changed || has_new_seeds ||
      has_changed({"strip-param", "assets", "outside-links", "references"}) ||
      database.property(property::blocklist_stamp) != stamp_of(settings.blocklist)) {
    database.set_property(property::rules,
                          std::to_string(database.number_property(property::rules) + 1));
  }
  // In a cluster, a URL to try again may be of a site that has moved.
  if (begins_pass || !settings.job.empty()) return;
  if (has_pages &&
      (rules_changed || has_changed({"strip-param", "assets", "outside-links", "references"}))) {
    console.say(fmt::format(
        "The new rules apply to what is queued and to links found from now on. Links that earlier "
        "rules left out were not kept, and cannot be followed now: that takes {}.",
        settings.stores_warc ? "a recrawl or a new job" : "a new job"));
  }
  if (has_pages && settings.max_depth && (has_new_seeds || !stored.contains("max-depth"))) {
    console.say("URLs that the job already knows keep the depth at which they were found.");
  }
  // With nothing fetched, there is nothing to do but try the seeds again.
  const bool retry = is_set(arguments, "retry-failed") || !has_pages;
  int64_t requeued = 0;
  if (retry || has_changed({"allow-net"})) requeued += database.requeue_failed(counters);
  if (retry || rules_changed) {
    requeued += database.requeue_skipped(counters);
    counters[Counter::robots] = 0;
  }
  if (requeued > 0) console.say(fmt::format("Queued {} again.", format_count(requeued, "URL")));
  database.write(counters);
}

// False if the last recrawl is still to be finished.
bool may_begin_pass(storage::CrawlReader& database, const Settings& settings, Console& console) {
  if (!lasting_settings(database).stores_warc || !settings.stores_warc) {
    throw UsageError("a recrawl compares digests, and a job with --store none has none");
  }
  if (database.number_property(property::pass_has_ended) != 0) return true;
  if (database.pass() == 1) {
    throw std::runtime_error("the job's first pass was cut short: resume it before a recrawl");
  }
  console.say(fmt::format("Going on with pass {}, which was cut short.", database.pass()));
  return false;
}

void begin_pass(storage::CrawlDatabase& database, Console& console) {
  database.begin_pass();
  forget_stored_robots(database);
  database.set_property(property::pass_has_ended, "0");
  console.say(fmt::format("Pass {} begins.", database.pass()));
}

void begin_job(storage::CrawlDatabase& database, const Seeds& seeds, Settings& settings,
               Console& console) {
  database.set_property(property::key, std::to_string(dedup::random_key()));
  database.set_property(property::created,
                        std::to_string(storage::wall_now().time_since_epoch().count()));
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
  return has_no_page(database) ? 1 : 0;
}

}  // namespace crawler
