#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <random>

#include "tests/bench/cases.h"
#include "tests/bench/crawler.h"
#include "tests/bench/urls.h"
#include "tests/support/files.h"
#include "tests/support/port.h"

namespace bench {
namespace {

using namespace tests;
using Clock = std::chrono::steady_clock;

// The words are the script's "$@".
Command shell(const std::string& script, const Arguments& words,
              const std::filesystem::path& folder) {
  return {.words = Arguments{"/bin/bash", "-o", "pipefail", "-c", script, "bash"} + words,
          .environment = {{"LC_ALL", "C"}, {"TMPDIR", folder}},
          .folder = folder};
}

// Returns how many of the lines are distinct.
std::uint64_t write_sample(const std::filesystem::path& path, std::uint64_t lines,
                           std::uint64_t kinds) {
  std::mt19937_64 random(1);
  std::vector<bool> is_used(kinds);
  std::ofstream file(path);
  std::string line;
  for (std::uint64_t i = 0; i < lines; ++i, line.clear()) {
    const std::uint64_t number = random() % kinds;
    is_used[number] = true;
    append_url_line(number, line);
    file << line;
  }
  return std::count(is_used.begin(), is_used.end(), true);
}

double requests_a_second(const Arguments& address, const Arguments& request, int pipeline) {
  const Arguments load = {
      "--csv", "-n", "6000000", "-r", "10000000", "-c", "8", "-P", std::to_string(pipeline)};
  const std::string table =
      must_run({Arguments{require_program("redis-benchmark")} + address + load + request}).out;
  return std::stod(table.substr(table.find("\",\"", table.find('\n')) + 3));
}

}  // namespace

void dedup_command(Table& table) {
  const ScratchFolder folder;
  const std::uint64_t lines = 20'000'000 / table.shrink;
  const std::uint64_t distinct = write_sample(folder / "lines", lines, lines / 2);
  table.heading(fmt::format("{} lines of {} bytes, {} distinct", lines, url_size, distinct));
  const auto filtering = [&](const Arguments& words) {
    return [&, words] {
      Outcome outcome = must_run(shell("exec \"$@\" lines > unique", words, folder.path()));
      if (std::filesystem::file_size(folder / "unique") != distinct * (url_size + 1))
        throw std::runtime_error("the wrong number of lines came out");
      std::filesystem::remove(folder / "unique");
      return outcome;
    };
  };
  const std::vector<Timing> times = table.race(
      {{"LC_ALL=C sort -u -S 256M", filtering({require_program("sort"), "-u", "-S", "256M"}), true},
       {"dedup --raw --memory 256M",
        filtering(crawler({"dedup", "--raw", "--memory", "256M"}).words)},
       {"dedup --memory 256M", filtering(crawler({"dedup", "--memory", "256M"}).words)},
       {"dedup --raw --memory 32M", filtering(crawler({"dedup", "--raw", "--memory", "32M"}).words),
        true}});
  table.times("dedup --raw: sort -u, by wall clock", times[0].wall / times[1].wall, 4);
}

void write_lines(std::uint64_t count) {
  const std::uint64_t step = std::max<std::uint64_t>(count / 10, 1);
  std::string lines;
  Clock::time_point last = Clock::now();
  for (std::uint64_t done = 1; done <= count; ++done) {
    append_url_line(done, lines);
    if (lines.size() >= 256 << 10 || done == count) {
      std::fwrite(lines.data(), 1, lines.size(), stdout);
      lines.clear();
    }
    if (done % step == 0) {
      const Seconds time = Clock::now() - last;
      last = Clock::now();
      fmt::print(stderr, "{:>13} lines  {:5.2f} M/s\n", done,
                 static_cast<double>(step) / time.count() / 1e6);
    }
  }
}

void billion_lines(Table& table) {
  table.heading("A billion distinct lines through dedup --raw --memory 2G");
  const ScratchFolder folder;
  const std::string count = "1000000000";
  const Arguments words = Arguments{std::filesystem::canonical("/proc/self/exe"), count} +
                          crawler({"dedup", "--raw", "--memory", "2G"}).words;
  const Outcome outcome =
      must_run(shell(R"("$1" lines "$2" | "${@:3}" | wc -l)", words, folder.path()));
  if (outcome.out != count + "\n") throw std::runtime_error("lines came out: " + outcome.out);
  fmt::print("{}", outcome.err);
  table.figure("seconds", outcome.wall.count());
  table.memory("peak RSS, MiB", outcome, 2048);
}

void filter_server(Table& table) {
  const std::string item =
      "https://www.example.com/articles/2026/some-title/__rand_int__/index.html?p";
  struct Server {
    std::string name;
    bool is_ours;
    Arguments preparation;
    std::vector<double> rate, cpu;
  };
  for (const int pipeline : {16, 128}) {
    std::vector<Server> contenders = {
        {"Redis SADD", false, {"PING"}},
        {"BF.ADD, reserved", true, {"BF.RESERVE", "key", "0.01", "10000000"}},
        {"BF.ADD, grown from 100", true, {"PING"}}};
    for (int round = 0; round < table.rounds; ++round) {
      for (Server& each : contenders) {
        const ScratchFolder folder;
        const ReservedPort port;
        const Arguments address = {"-h", "127.0.0.1", "-p", std::to_string(port.number)};
        Process server(each.is_ours
                           ? crawler({"filter", "serve", folder.path(), "--port", address[3]})
                           : Command{{require_program("redis-server"), "--bind", "127.0.0.1",
                                      "--port", address[3], "--save", "", "--dir", folder.path()}});
        if (!eventually([&] {
              return run({Arguments{require_program("redis-cli")} + address + each.preparation})
                         .status == 0;
            })) {
          throw std::runtime_error(each.name + " did not start: " + server.messages());
        }
        each.rate.push_back(
            requests_a_second(address, {each.is_ours ? "BF.ADD" : "SADD", "key", item}, pipeline));
        server.signal(SIGTERM);
        each.cpu.push_back(server.wait().cpu.count());
      }
    }
    table.heading(fmt::format("redis-benchmark -n 6000000 -r 10000000 -c 8 -P {}", pipeline));
    for (const Server& each : contenders) {
      table.figure(each.name + ": requests/s", median(each.rate));
      table.figure(each.name + ": the server's CPU s", median(each.cpu));
    }
  }
}

}  // namespace bench
