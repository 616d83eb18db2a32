#include "tests/bench/threads.h"

#include <fmt/core.h>

#include <fstream>

namespace bench {

std::map<std::string, double> thread_times(const tests::Process& process) {
  std::map<std::string, double> times;
  for (const auto& task :
       std::filesystem::directory_iterator(fmt::format("/proc/{}/task", process.id()))) {
    std::string name;
    double nanoseconds = 0;
    std::getline(std::ifstream(task.path() / "comm"), name);
    std::ifstream(task.path() / "schedstat") >> nanoseconds;
    times[name] += nanoseconds / 1e9;
  }
  return times;
}

void report_shares(Table& table, const std::map<std::string, double>& times) {
  double all = 0;
  for (const auto& [name, seconds] : times) all += seconds;
  double busiest = 0;
  for (const auto& [name, seconds] : times) {
    const double percent = 100 * seconds / all;
    if (percent >= 0.5) table.figure("percent of CPU time in the thread " + name, percent);
    if (name != "fetcher" && name != "large pages") busiest = std::max(busiest, percent);
  }
  table.at_most("percent in the busiest serial thread", busiest, 10);
}

}  // namespace bench
