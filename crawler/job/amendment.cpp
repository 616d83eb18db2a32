#include "crawler/job/amendment.h"

#include <fmt/format.h>

#include <set>

#include "crawler/console/figures.h"
#include "crawler/job/job_state.h"
#include "crawler/job/stored_job.h"
#include "crawler/job/usage_error.h"
#include "crawler/rules/blocklist.h"
#include "crawler/rules/credentials.h"

namespace crawler::inline job {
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
  std::vector<std::string> kept;
  for (const Option& option : job_options()) {
    if (option.lasting_value == nullptr) continue;
    const std::string value = option.lasting_value(before);
    if (value == option.lasting_value(after)) continue;
    kept.push_back(value.empty() ? fmt::format("no --{}", option.parameter.name)
                                 : fmt::format("--{} {}", option.parameter.name, value));
  }
  if (kept.empty()) return;
  throw UsageError(fmt::format(
      "this job has {}, which cannot change: give that, or start a new job with another --out",
      fmt::join(kept, " and ")));
}

void amend_job(storage::CrawlDatabase& database, const Arguments& arguments, const Seeds& seeds,
               Settings& settings, bool begins_pass, Console& console) {
  const StoredArguments stored = load_arguments(database);

  const std::set<std::string> changed =
      report_changes(stored, arguments_to_store(arguments), console);
  Bearing bearing = Bearing::none;
  bool may_mend_failures = false;
  for (const std::string& name : changed) {
    if (const Option* option = find_option(name)) bearing = std::max(bearing, option->bearing);
    may_mend_failures |= has_trait(name, retries_failures);
  }
  const bool has_new_seeds = store_seeds(seeds, database, settings, console);
  if (has_new_seeds) console.say("Adding the seeds to the job.");

  storage::Counters counters = database.counters();
  if (has_credentials(settings.secrets) && !settings.stores_warc &&
      database.property(property::had_credentials) == "0" && counters.queued() > 0 &&
      counters[Counter::fetched] > 0) {
    throw UsageError(
        "this job queued its links without credentials, and with --store none it cannot tell which "
        "of them are actions: start a new job with another --out");
  }
  const bool has_pages = counters[Counter::fetched] > 0;
  const bool rules_changed =
      bearing >= Bearing::rules || has_new_seeds ||
      database.property(property::blocklist_stamp) != stamp_of(settings.blocklist);
  if (rules_changed)
    database.set_property(property::rules, database.number_property(property::rules) + 1);
  if (begins_pass) return;

  if (has_pages &&
      (bearing == Bearing::reading || (bearing == Bearing::rules && database.lacks_left_out()))) {
    console.say(
        fmt::format("The new rules apply to what is queued and to links found from now on. To "
                    "apply them in full "
                    "to the pages that have been read takes {}.",
                    settings.stores_warc ? "a recrawl or a new job" : "a new job"));
  }
  const bool judges_again = rules_changed || bearing == Bearing::guesses;
  if (judges_again) {
    database.judge_left_out_again();
    // Those that stay out are counted anew.
    for (const Counter reason :
         {Counter::out_of_scope, Counter::excluded, Counter::blocklist, Counter::trap,
          Counter::nofollow, Counter::too_many_hops, Counter::action})
      counters[reason] = 0;
    database.write(counters);
  }
  // In a cluster, a URL to try again may be of a site that has moved.
  if (!settings.job.empty()) return;

  if (has_pages && settings.max_depth && (has_new_seeds || !stored_settings(database).max_depth)) {
    console.say(
        "URLs that the job already knows, but for new seeds, keep the depth at which they were "
        "found.");
  }
  // With nothing fetched, there is nothing to do but try the seeds again.
  const bool retry = is_set(arguments, "retry-failed") || !has_pages;
  int64_t requeued = 0;
  if (retry || may_mend_failures) requeued += database.requeue_failed(counters);
  if (retry || judges_again) {
    requeued += database.requeue_skipped(counters);
    counters[Counter::robots] = 0;
  }
  if (requeued > 0 && (retry || bearing != Bearing::guesses))
    console.say(fmt::format("Queued {} again.", format_count(requeued, "URL")));
  database.write(counters);
}

bool may_begin_pass(storage::CrawlReader& database, const Settings& settings, Console& console) {
  if (!settings.stores_warc) {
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
  database.set_property(property::pass_has_ended, "0");
  console.say(fmt::format("Pass {} begins.", database.pass()));
}

}  // namespace crawler::inline job
