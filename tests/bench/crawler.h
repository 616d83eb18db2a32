// Runs the crawler for a benchmark, and reads what it did.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "tests/support/process.h"

namespace bench {

// The crawler that was built with this program.
tests::Command crawler(const tests::Arguments& arguments);

// Release 0.1.0, which `make bench` builds beside it.
tests::Command old_crawler(const tests::Arguments& arguments);
// Either of the two.
using Program = tests::Command (*)(const tests::Arguments&);

// wget or wget2, recursive and quiet.
tests::Arguments wget(const std::string& program, const tests::Arguments& arguments);

inline constexpr std::chrono::hours patience{1};
// Throws unless the command ends in time, with status 0.
tests::Outcome must_run(const tests::Command& command);
std::function<tests::Outcome()> running(tests::Command command);

// A counter of `status --json`.
std::uint64_t job_counter(const std::filesystem::path& job, const std::string& name);

double median(std::vector<double> values);

}  // namespace bench
