#include "crawler/cli/amendment.h"

#include <fmt/format.h>

#include <set>

#include "crawler/cli/command.h"
#include "crawler/cli/stored_job.h"
#include "crawler/cli/usage_error.h"
#include "crawler/engine/blocklist.h"
#include "crawler/engine/figures.h"
#include "crawler/engine/job_state.h"
#include "crawler/engine/robots_cache.h"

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

}  // namespace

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

}  // namespace crawler
