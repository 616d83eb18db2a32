#include <algorithm>

#include "crawler/cli/command.h"
#include "crawler/cli/job.h"
#include "crawler/job/config.h"
#include "crawler/job/seeds.h"
#include "crawler/job/usage_error.h"
#include "crawler/web/ascii.h"

namespace crawler::inline cli {
namespace {

std::filesystem::path folder_name(const Arguments& arguments, const Seeds& seeds) {
  if (const auto out = value_of(arguments, "out"); out && !out->empty()) return *out;
  const auto job = value_of(arguments, "job");
  if (const auto worker = value_of(arguments, "worker"); job && worker) return *job + "-" + *worker;
  if (const auto config = value_of(arguments, "config")) {
    const std::filesystem::path stem = std::filesystem::path(*config).stem();
    return std::filesystem::is_regular_file(stem) ? stem.string() + "-job" : stem.string();
  }
  const auto seed = first_seed(seeds);
  if (!seed) return "crawl";
  std::string name(seed->authority());
  const auto is_awkward = [](char c) { return !is_ascii_alphanumeric(c) && c != '.' && c != '-'; };
  std::ranges::replace_if(name, is_awkward, '_');
  if (name.starts_with('.') || name.starts_with('-')) name.front() = '_';
  return name;
}

int crawl(const Arguments& flags) {
  const Arguments arguments = with_config(flags);
  const Seeds seeds = seeds_of(arguments);
  if (seeds.empty() && !arguments.contains("cluster")) {
    make_settings(arguments, {});  // A bad value is the more useful thing to hear of.
    throw UsageError("nothing to crawl: give a URL, --seeds FILE, or a --config that has seeds");
  }
  storage::JobFolder folder(folder_name(arguments, seeds));
  return run_job(folder, arguments);
}

}  // namespace

Command crawl_command() {
  std::vector<Parameter> parameters = {
      config_option, {"out", "DIR", "The job folder [named after the config, or the first seed]"}};
  for (const Parameter& parameter : job_parameters()) parameters.push_back(parameter);
  return {"crawl",
          "Start a job, or go on with the one that this command started",
          "bloomcrawl crawl https://example.com/docs/ --scope prefix --out docs",
          parameters,
          crawl,
          /*runs_a_job=*/true};
}

}  // namespace crawler::inline cli
