#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <fstream>
#include <stdexcept>
#include <thread>

#include "tests/bench/cases.h"
#include "tests/bench/crawler.h"
#include "tests/support/files.h"
#include "tests/testweb/web.h"

namespace bench {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using namespace tests;
using testweb::Clock;

constexpr double mebibyte = 1 << 20;
constexpr std::uint64_t million = 1'000'000;

// Every page that a crawl gets to has this many links, all new.
constexpr std::uint32_t links_a_page = 5000;
const testweb::Shape link_heavy{
    .hosts = 100, .pages = million * million, .children = links_a_page, .other_links = 0};

// A job in a scratch folder, and the server that it crawls.
class Trial {
 public:
  explicit Trial(const testweb::Handler& handler, Program program = crawler)
      : program_(program),
        server_(
            [this, handler](const testweb::Request& request) {
              if (first_request_.load() == Clock::time_point()) first_request_ = request.time;
              return handler(request);
            },
            {.address = testweb::every_loopback_address, .keep_journal = false}) {}

  std::string seed() const { return server_.url(); }

  // A seed file with the root of each host.
  std::string seeds(std::uint64_t hosts) const {
    const fs::path path = scratch_ / "seeds.txt";
    std::ofstream file(path);
    for (std::uint32_t host = 0; host < hosts; ++host) {
      file << server_.url_at(testweb::host_address(host)) << '\n';
    }
    return path;
  }

  Outcome crawl(const Arguments& options, const Environment& environment = {}) {
    auto command =
        program_(Arguments{"crawl", "--out", job(), "--quiet", "--delay", "0"} + options);
    command.environment = environment;
    restart_stopwatch();
    return must_run(command);
  }

  Outcome resume(const Arguments& options) {
    restart_stopwatch();
    return must_run(crawler(Arguments{"resume", job()} + options));
  }

  // Lets a resumed crawl fetch for a while, and kills it at full speed.
  Outcome resume_and_kill(const Arguments& options) {
    restart_stopwatch();
    Process process(crawler(Arguments{"resume", job()} + options));
    if (!eventually([&] { return first_request_.load() != Clock::time_point(); }, 10min)) {
      throw std::runtime_error("the resumed crawl asked for nothing: " + process.messages());
    }
    std::this_thread::sleep_for(2s);
    process.signal(SIGKILL);
    Outcome outcome = process.wait();
    std::this_thread::sleep_for(200ms);  // for the server to read the last of its requests
    return outcome;
  }

  // Of the latest run.
  double seconds_to_first_request() const {
    if (first_request_.load() < start_) throw std::runtime_error("the crawl asked for nothing");
    return Seconds(first_request_.load() - start_).count();
  }

  double counter(const std::string& name) const {
    return static_cast<double>(job_counter(job(), name));
  }

  double disk_bytes() const {
    std::uintmax_t bytes = 0;
    for (const auto& entry : fs::recursive_directory_iterator(job())) {
      if (entry.is_regular_file()) bytes += entry.file_size();
    }
    return static_cast<double>(bytes);
  }

 private:
  fs::path job() const { return scratch_ / "job"; }

  void restart_stopwatch() {
    first_request_ = Clock::time_point();
    start_ = Clock::now();
  }

  Program program_;
  ScratchFolder scratch_;
  Clock::time_point start_;
  std::atomic<Clock::time_point> first_request_;
  testweb::Server server_;
};

void require_disk(std::uint64_t bytes) {
  const fs::path folder = fs::temp_directory_path();
  if (fs::space(folder).available >= bytes) return;
  throw std::runtime_error(fmt::format("this case needs {} GiB free in {}; TMPDIR moves it",
                                       (bytes >> 30) + 1, folder.string()));
}

Arguments until_discovered(std::uint64_t urls) {
  return {"--max-pages", std::to_string((urls + links_a_page - 1) / links_a_page)};
}

// Returns admissions a second.
double discover(Table& table, Trial& trial, std::uint64_t urls, int budget_mebibytes,
                std::string_view label = "") {
  table.heading(fmt::format("{}{} URLs discovered, --memory {}M", label, urls, budget_mebibytes));
  require_disk(200 * urls);
  const Outcome outcome =
      trial.crawl(Arguments{"--seeds", trial.seeds(link_heavy.hosts), "--store", "none", "--memory",
                            fmt::format("{}M", budget_mebibytes)} +
                  until_discovered(urls));
  const double seen = trial.counter("seen");
  table.at_least("URLs seen", seen, static_cast<double>(urls));
  table.memory("peak RSS, MiB", outcome, budget_mebibytes);
  table.figure("admissions a second", seen / outcome.wall.count());
  table.figure("disk bytes a URL", trial.disk_bytes() / seen);
  return seen / outcome.wall.count();
}

}  // namespace

void discovery(Table& table) {
  const double small_rate = [&] {
    Trial small(testweb::synthetic_pages(link_heavy));
    return discover(table, small, 10 * million / table.shrink, 256);
  }();
  const std::uint64_t urls = 100 * million / table.shrink;
  double old_rate = 0;
  if (table.has_rivals) {
    Trial old(testweb::synthetic_pages(link_heavy), old_crawler);
    old_rate = discover(table, old, urls, 256, "0.1.0: ");
  }
  Trial large(testweb::synthetic_pages(link_heavy));
  const double large_rate = discover(table, large, urls, 256);
  table.at_least("admissions a second, at this size", large_rate, 500'000);
  if (table.has_rivals) table.figure("times 0.1.0", large_rate / old_rate);
  table.at_least("share of the smaller job's rate", large_rate / small_rate, 0.5);

  table.heading("The same job, resumed after kill -9");
  large.resume_and_kill(until_discovered(urls + 50 * million));
  const auto known = static_cast<std::uint64_t>(large.counter("seen"));
  const Outcome outcome = large.resume(until_discovered(known + million / table.shrink));
  table.at_most("seconds to the first request", large.seconds_to_first_request(), 2);
  table.memory("peak RSS, MiB", outcome, 256);
}

void long_queue(Table& table) {
  const std::uint64_t urls = 5 * million / table.shrink;
  Trial trial(testweb::synthetic_pages(link_heavy));
  discover(table, trial, urls, 128);
  table.figure("URLs queued", trial.counter("queued"));
  table.memory("peak RSS of a resume, MiB", trial.resume(until_discovered(urls * 6 / 5)), 128);
  table.figure("seconds to its first request", trial.seconds_to_first_request());
}

void million_hosts(Table& table) {
  const auto hosts = static_cast<std::uint32_t>(million / table.shrink);
  table.heading(fmt::format("{} seed hosts, default budget", hosts));
  require_disk(std::uint64_t{4000} * hosts);
  Trial trial(testweb::synthetic_pages({.hosts = hosts, .pages = 1, .other_links = 0}));
  const Outcome outcome = trial.crawl({"--seeds", trial.seeds(hosts), "--max-duration", "30m"});
  table.at_least("pages fetched", trial.counter("fetched"), hosts);
  table.memory("peak RSS, MiB", outcome, 512);
  table.at_most("seconds to the first request", trial.seconds_to_first_request(), 2);
  table.figure("hosts a second", trial.counter("fetched") / outcome.wall.count());
}

void large_bodies(Table& table) {
  constexpr std::uint64_t bodies = 200;
  const std::uint64_t mebibytes = std::max<std::uint64_t>(1, 50 / table.shrink);
  table.heading(fmt::format("{} bodies of {} MiB at once, default budget", bodies, mebibytes));
  require_disk(2 * bodies * mebibytes << 20);  // spooled, then stored
  Trial trial([body = testweb::download(mebibytes)](const testweb::Request& request) {
    return request.target == "/" ? body : testweb::respond(404);
  });
  const Outcome outcome = trial.crawl({"--seeds", trial.seeds(bodies)});
  table.at_least("MiB fetched", trial.counter("bytes") / mebibyte,
                 static_cast<double>(bodies * mebibytes));
  table.memory("peak RSS, MiB", outcome, 512);
  table.figure("seconds", outcome.wall.count());
}

void tiny_filter(Table& table) {
  const testweb::Shape shape{.pages = 100'000 / table.shrink + 1, .other_links = 20};
  const auto pages = static_cast<double>(shape.pages);
  table.heading(fmt::format("{} pages, a filter of 1 KB and a cache of one entry", shape.pages));
  std::vector<std::atomic<int>> requests(shape.pages);
  Trial trial([&, answer = testweb::synthetic_pages(shape)](const testweb::Request& request) {
    if (request.target == "/") ++requests[0];
    if (request.target.starts_with("/p/")) ++requests.at(std::stoull(request.target.substr(3)));
    return answer(request);
  });
  const Outcome outcome = trial.crawl({trial.seed(), "--per-host", "16"},
                                      {{"BLOOMCRAWL_TEST_LIMITS", "filter=1024 cache=16"}});
  table.at_least("pages asked for exactly once",
                 static_cast<double>(std::count(requests.begin(), requests.end(), 1)), pages);
  table.figure("false positives", trial.counter("false_positives"));
  table.figure("pages a second", pages / outcome.wall.count());
}

void small_site(Table& table) {
  constexpr int rounds = 9;
  table.heading(fmt::format("A site of 100 pages, medians of {} runs", rounds));
  std::vector<double> fetched;
  std::vector<double> megabytes;
  std::vector<double> milliseconds;
  for (int round = 0; round < rounds; ++round) {
    Trial trial(testweb::synthetic_pages({.pages = 100, .other_links = 20, .page_bytes = 16'384}));
    const Outcome outcome = trial.crawl({trial.seed()});
    fetched.push_back(trial.counter("fetched"));
    megabytes.push_back(static_cast<double>(outcome.peak_memory) / million);
    milliseconds.push_back(outcome.wall / 1ms);
  }
  table.at_least("pages fetched", median(fetched), 100);
  table.at_most("peak RSS, MB", median(megabytes), 50);
  table.at_most("milliseconds", median(milliseconds), 100);
}

}  // namespace bench
