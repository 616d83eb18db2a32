#include <fmt/core.h>
#include <malloc.h>

#include <csignal>

#include "crawler/cli/job.h"
#include "crawler/cli/page_export.h"
#include "crawler/cli/signals.h"
#include "crawler/console/interrupted.h"
#include "crawler/job/config.h"
#include "crawler/job/job_state.h"
#include "crawler/job/seeds.h"
#include "crawler/job/stored_job.h"
#include "crawler/read/review/check_output.h"
#include "crawler/ui/shortfalls.h"
#include "storage/folder.h"

namespace crawler::inline cli {
namespace {

// A property that only the job of a check has, and its values.
constexpr const char* check_state = "check";
constexpr const char* verdict_is_due = "due";
constexpr const char* verdict_was_given = "given";

Arguments crawl_arguments(const Arguments& flags) {
  Arguments arguments = with_config(flags);
  for (const Option& option : job_options()) {
    const std::string name(option.parameter.name);
    if (option.has(default_in_check)) arguments.erase(name);
    if (option.has(on_in_check)) arguments[name] = {{"true"}};
  }
  // A config's `out` is its crawl's.
  if (!flags.contains("out")) arguments.erase("out");
  return arguments;
}

// Release 0.1.0 did not mark the job of a check, so that is told by its options.
bool is_unfinished_old_check(storage::CrawlReader& database) {
  const StoredArguments stored = load_arguments(database);
  const auto is_as_in_check = [&](const Option& option) {
    return !option.has(on_in_check) || stored.contains(std::string(option.parameter.name));
  };
  return database.property("results_without_left_out") != "0" &&
         database.number_property(property::pass_has_ended) == 0 &&
         std::ranges::all_of(job_options(), is_as_in_check);
}

void refuse_old_results(const storage::JobFolder& folder) {
  if (!folder.holds_job()) return;
  storage::CrawlReader database(folder.database());
  const std::string state = database.property(check_state);
  if (state.empty() && !is_unfinished_old_check(database)) {
    throw UsageError(
        fmt::format("--out: {} holds a crawl, and not a check", folder.root().string()));
  }
  if (state == verdict_was_given) {
    throw UsageError(
        fmt::format("--out: {} holds a finished check, whose answers may be out of date: remove "
                    "it, or name another folder",
                    folder.root().string()));
  }
}

// A check that --max-duration cut short may still go on.
void note_verdict(const storage::JobFolder& folder) {
  storage::CrawlDatabase database(folder.database());
  if (database.number_property(property::pass_has_ended) == 0) return;
  database.transaction([&] { database.set_property(check_state, verdict_was_given); });
}

// Without the cookie file, which may be a pipe that can be read only once.
size_t memory_of(Arguments arguments) {
  arguments.erase("cookies");
  return make_settings(arguments, {}).memory;
}

std::optional<CheckTotals> crawl_and_review(storage::JobFolder& folder, const Arguments& arguments,
                                            const std::stop_token& stop, Findings& findings,
                                            size_t memory) {
  Console console(!is_set(arguments, "quiet"));
  const JobRun run = carry_out_job(folder, arguments, Pass::same, console, stop);
  console.clear_progress();
  if (run.report.stop == Stop::asked) return std::nullopt;
  malloc_trim(0);

  storage::CrawlReader database(folder.database());
  // Every private link would look dead or blocked.
  if (run.report.stop == Stop::session_lost)
    throw std::runtime_error("the session is lost. " + describe_lost_session(database));
  if (run.report.stop == Stop::outage)
    throw std::runtime_error("the outage did not end, so the links could not be checked");
  if (const std::string actions = describe_actions(folder, database, false); !actions.empty())
    console.say(trim(actions));
  const Rules rules = rules_of(run.settings, database);
  try {
    return check_links(folder, run.settings, rules, memory, stop, findings);
  } catch (const Interrupted&) {
    return std::nullopt;
  }
}

int check(const Arguments& flags) {
  CheckFormat format = is_set(flags, "json") ? CheckFormat::json : CheckFormat::text;
  if (flags.contains("format"))
    format = choice_option<CheckFormat>(flags, "format", {"text", "json", "junit"});
  const Arguments arguments = crawl_arguments(flags);
  const size_t memory = memory_of(arguments) / 2;
  if (seeds_of(arguments).empty()) throw UsageError("nothing to check: give a site's URL");
  const std::string path = value_of(flags, "output").value_or("-");
  const std::optional<std::string> kept = value_of(flags, "out");
  if (kept && storage::JobFolder(*kept).owns(path)) {
    throw UsageError("--output: " + path + " is one of the job's own files");
  }
  if (kept) refuse_old_results(storage::JobFolder(*kept));
  Output out(path);

  const std::stop_token stop = stop_on_signals(time_to_save_a_job);
  auto scratch = kept ? nullptr : std::make_unique<storage::ScratchFolder>();
  storage::JobFolder folder(kept ? std::filesystem::path(*kept) : scratch->path(),
                            {{check_state, verdict_is_due}});
  Findings findings(memory / 8);
  const std::optional<CheckTotals> totals =
      crawl_and_review(folder, arguments, stop, findings, memory);
  if (!totals) return signal_exit_status();
  scratch.reset();
  std::signal(SIGPIPE, SIG_DFL);  // Nothing is left to clean up.
  write_check(findings, *totals, format, out);
  out.finish();
  if (kept) note_verdict(folder);
  Console console(false);
  if (path != "-" || format != CheckFormat::text) console.say(summarise_check(findings, *totals));
  if (totals->pages == 0)
    console.say("bloomcrawl: no page of the site could be read, so nothing was checked");
  return totals->pages == 0 || findings.count(Verdict::dead) > 0 ? 1 : 0;
}

}  // namespace

Command check_command() {
  std::vector<Parameter> parameters = {
      {"format", "text|json|junit", "For people, or for CI [text]"},
      json_option,
      output_option,
      config_option,
      {"out", "DIR", "Keep the crawl here, so that it can be resumed or reported on [none]"}};
  for (const Parameter& parameter : job_parameters()) {
    if (!has_trait(parameter.name, on_in_check | default_in_check)) parameters.push_back(parameter);
  }
  return {"check",
          "Find a site's broken links, assets and anchors",
          "bloomcrawl check http://localhost:8000/ --delay 0 --per-host 8",
          parameters,
          check,
          /*runs_a_job=*/true};
}

}  // namespace crawler::inline cli
