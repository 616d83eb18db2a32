#include "tests/bench/crawler.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>
#include <stdexcept>

namespace bench {

using namespace tests;

Command crawler(const Arguments& arguments) {
  return {.words = Arguments{BLOOMCRAWL_PROGRAM} + arguments};
}

Command old_crawler(const Arguments& arguments) {
  if (!std::filesystem::exists(OLD_PROGRAM))
    throw std::runtime_error(OLD_PROGRAM " is missing: `make bench` builds it");
  return {.words = Arguments{OLD_PROGRAM} + arguments};
}

Arguments wget(const std::string& program, const Arguments& arguments) {
  return Arguments{require_program(program),
                   "--no-config",
                   "--no-proxy",
                   "--quiet",
                   "--recursive",
                   "--level=inf"} +
         arguments;
}

std::function<Outcome()> running(Command command) {
  return [command = std::move(command)] { return must_run(command); };
}

Outcome must_run(const Command& command) {
  Outcome outcome = run(command, patience);
  if (outcome.status == 0) return outcome;
  std::ostringstream complaint;
  for (const auto& word : command.words) complaint << word << ' ';
  complaint << "failed: " << outcome;
  throw std::runtime_error(complaint.str());
}

std::uint64_t job_counter(const std::filesystem::path& job, const std::string& name) {
  const auto outcome = must_run(crawler({"status", job, "--json"}));
  return nlohmann::json::parse(outcome.out).at(name);
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values.at((values.size() - 1) / 2) + values.at(values.size() / 2)) / 2;
}

}  // namespace bench
