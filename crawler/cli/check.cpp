#include <fmt/core.h>
#include <malloc.h>

#include <csignal>

#include "crawler/cli/config.h"
#include "crawler/cli/job.h"
#include "crawler/cli/page_export.h"
#include "crawler/cli/seeds.h"
#include "crawler/cli/signals.h"
#include "crawler/cli/stored_job.h"
#include "crawler/engine/interrupted.h"
#include "crawler/engine/job_state.h"
#include "crawler/review/check_output.h"
#include "storage/folder.h"

namespace crawler {
namespace {

// A check sets the first five itself. It must lose no link, and must read the pages again.
constexpr std::array<std::string_view, 12> fixed_options = {
    "assets",    "references", "ignore-nofollow", "outside-links", "skip-files", "store",
    "warc-size", "dedup",      "error-rate",      "cluster",       "job",        "worker"};

Arguments crawl_arguments(const Arguments& flags) {
  Arguments arguments = with_config(flags);
  for (const std::string_view name : fixed_options) arguments.erase(std::string(name));
  for (const std::string_view name : std::span(fixed_options).first(5))
    arguments[std::string(name)] = {{"true"}};
  // A config's `out` is its crawl's.
  if (!flags.contains("out")) arguments.erase("out");
  return arguments;
}

void refuse_old_results(const storage::JobFolder& folder) {
  if (!folder.holds_job()) return;
  storage::CrawlReader database(folder.database());
  if (!load_arguments(database).contains("skip-files")) {
    throw UsageError(
        fmt::format("--out: {} holds a crawl, and not a check", folder.root().string()));
  }
  if (database.number_property(property::pass_has_ended) != 0) {
    throw UsageError(
        fmt::format("--out: {} holds a finished check, whose answers may be out of date: remove "
                    "it, or name another folder",
                    folder.root().string()));
  }
}

std::optional<CheckTotals> crawl_and_review(const Arguments& arguments, const std::stop_token& stop,
                                            Findings& findings, size_t memory) {
  const std::optional<std::string> kept = value_of(arguments, "out");
  const std::unique_ptr<storage::ScratchFolder> scratch =
      kept ? nullptr : std::make_unique<storage::ScratchFolder>();
  storage::JobFolder folder(kept ? std::filesystem::path(*kept) : scratch->path());
  refuse_old_results(folder);
  Console console(!is_set(arguments, "quiet"));
  const JobRun run = carry_out_job(folder, arguments, Pass::same, console, stop);
  console.clear_progress();
  if (run.report.stop == Stop::asked) return std::nullopt;
  malloc_trim(0);

  storage::CrawlReader database(folder.database());
  const Scope scope(run.settings, divide_memory(run.settings, {}), database, job_key(database),
                    storage::temporary_folder(), console);
  try {
    return check_links(folder, run.settings, scope, memory, stop, findings);
  } catch (const Interrupted&) {
    return std::nullopt;
  }
}

int check(const Arguments& flags) {
  CheckFormat format = is_set(flags, "json") ? CheckFormat::json : CheckFormat::text;
  if (flags.contains("format"))
    format = choice_option<CheckFormat>(flags, "format", {"text", "json", "junit"});
  const Arguments arguments = crawl_arguments(flags);
  const size_t memory = make_settings(arguments, {}).memory / 2;
  if (seeds_of(arguments).empty()) throw UsageError("nothing to check: give a site's URL");
  const std::string path = value_of(flags, "output").value_or("-");
  if (const auto kept = value_of(flags, "out"); kept && storage::JobFolder(*kept).owns(path)) {
    throw UsageError("--output: " + path + " is one of the job's own files");
  }
  Output out(path);

  Findings findings(memory / 8);
  const std::optional<CheckTotals> totals =
      crawl_and_review(arguments, stop_on_signals(time_to_save_a_job), findings, memory);
  if (!totals) return signal_exit_status();
  std::signal(SIGPIPE, SIG_DFL);  // Nothing is left to clean up.
  write_check(findings, *totals, format, out);
  out.finish();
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
    if (std::find(fixed_options.begin(), fixed_options.end(), parameter.name) ==
        fixed_options.end())
      parameters.push_back(parameter);
  }
  return {"check",
          "Find a site's broken links, assets and anchors",
          "bloomcrawl check http://localhost:8000/ --delay 0 --per-host 8",
          parameters,
          check,
          /*runs_a_job=*/true};
}

}  // namespace crawler
