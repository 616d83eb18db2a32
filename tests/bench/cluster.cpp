#include <fmt/core.h>

#include <list>

#include "tests/bench/cases.h"
#include "tests/bench/crawler.h"
#include "tests/support/redis_server.h"
#include "tests/testweb/web.h"

namespace bench {
namespace {

using namespace tests;

double figure_in(const std::string& info, const std::string& name) {
  return std::stod(info.substr(info.find(name + ":") + name.size() + 1));
}

}  // namespace

void cluster(Table& table) {
  const testweb::Shape shape{.hosts = 2000,
                             .pages = 50 / table.shrink,
                             .other_links = 57,
                             .cross_host = 0.1,
                             .page_bytes = 32'000,
                             .latency = std::chrono::milliseconds(50)};
  table.heading(
      fmt::format("2,000 hosts of {} pages, 50 ms of latency, gzip WARC, 40 connections a worker",
                  shape.pages));
  const testweb::Web web(shape, {.keep_journal = false});
  const ScratchFolder folder;
  const RedisServer redis;
  const Arguments crawl = {"crawl",       web.url(),     "--scope", "any",
                           "--allow-net", "127.0.0.0/8", "--delay", "0",
                           "--quiet",     "--threads",   "1"};
  const Arguments names = {"a", "b", "c", "d"};
  const auto together = [&] {
    std::list<Process> workers;
    for (const std::string& name : names) {
      workers.emplace_back(
          crawler(crawl + Arguments{"--connections", "40", "--out", folder / name, "--cluster",
                                    redis.url(), "--job", "j", "--worker", name}));
    }
    Outcome all;
    for (Process& worker : workers) {
      const Outcome outcome = worker.wait(patience);
      if (outcome.status != 0) throw std::runtime_error(outcome.err);
      all.wall = std::max(all.wall, outcome.wall);
      all.cpu += outcome.cpu;
      all.peak_memory = std::max(all.peak_memory, outcome.peak_memory);
    }
    return all;
  };
  const std::vector<Timing> times = table.race(
      {{"one crawler, no cluster",
        running(crawler(crawl + Arguments{"--connections", "40", "--out", folder / "alone"})),
        true},
       {"four workers", together, true}});
  const std::string info = redis.ask({"INFO"});
  std::uint64_t pages = 0;
  double links = 0;
  for (const std::string& name : names) {
    pages += job_counter(folder / name, "fetched");
    links +=
        std::stod(must_run({{require_program("sqlite3"), "-readonly", folder / name / "crawl.db",
                             "SELECT sum(links) FROM (SELECT max(links_so_far) AS links FROM "
                             "parcels GROUP BY receiver)"}})
                      .out);
  }
  if (pages != shape.hosts * shape.pages)
    throw std::runtime_error(fmt::format("the workers fetched {} pages", pages));
  table.at_least("four workers: times as fast", times[0].wall / times[1].wall, 3.5);
  table.at_most("CPU added for a page, %", 100 * (times[1].cpu / times[0].cpu - 1), 15);
  table.figure("links sent for a page", links / static_cast<double>(pages));
  const double redis_cpu = figure_in(info, "used_cpu_sys") + figure_in(info, "used_cpu_user");
  table.figure("Redis: CPU µs a link", redis_cpu / links * 1e6);
  table.figure("Redis: % of a core a worker", 100 * redis_cpu / times[1].wall / 4);
  table.figure("Redis: bytes in a link", figure_in(info, "total_net_input_bytes") / links);
  table.figure("Redis: peak MiB", figure_in(info, "used_memory_peak") / (1 << 20));
}

}  // namespace bench
