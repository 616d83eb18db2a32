// Crawls of the test web, whose server shares the cores.
#include "tests/testweb/web.h"

#include <fmt/core.h>

#include <atomic>
#include <fstream>
#include <sstream>
#include <thread>

#include "tests/bench/cases.h"
#include "tests/bench/crawler.h"
#include "tests/bench/https_web.h"
#include "tests/bench/threads.h"

namespace bench {
namespace {

using namespace std::chrono_literals;
using namespace tests;
using testweb::Shape;

Shape shape_of(std::uint64_t hosts, std::uint64_t pages, std::chrono::milliseconds latency) {
  return {.hosts = static_cast<std::uint32_t>(hosts),
          .pages = pages,
          .other_links = 57,
          .cross_host = hosts > 1 ? 0.1 : 0,
          .page_bytes = 32'000,
          .latency = latency};
}

const Arguments broad = {"--scope", "any", "--allow-net", "127.0.0.0/8"};

// On port 80, where wget2 1.99 asks for robots.txt whatever port a link names.
class CountingWeb {
 public:
  explicit CountingWeb(const Shape& shape)
      : shape_(shape),
        server_(
            [this, answer = testweb::synthetic_pages(shape)](const testweb::Request& request) {
              if (request.target != "/robots.txt" && request.target != "/sitemap.xml") ++pages_;
              return answer(request);
            },
            {.address = testweb::every_loopback_address, .port = 80, .keep_journal = false}) {}

  const testweb::Server& server() const { return server_; }
  std::uint64_t pages_served() const { return pages_; }

  // A run in a new folder, which must ask for every page.
  std::function<Outcome()> fetching(const Command& given) {
    return [this, given] {
      const ScratchFolder folder;
      Command command = given;
      command.folder = folder.path();
      pages_ = 0;
      Outcome outcome = run(command, 3min);
      // wget2 loses a few when it has hundreds of threads.
      const std::uint64_t all = shape_.hosts * shape_.pages;
      if (given.words[0] == crawler({}).words[0] ? pages_ != all : pages_ < all * 9 / 10) {
        throw std::runtime_error(fmt::format("{} asked for {} pages of {}: {}", given.words[0],
                                             pages_.load(), all, outcome.err));
      }
      return outcome;
    };
  }

 private:
  const Shape shape_;
  std::atomic<std::uint64_t> pages_ = 0;
  testweb::Server server_;
};

Command crawl_of(const std::string& seed, const Arguments& options, Program program = crawler) {
  return program(Arguments{"crawl", seed, "--out", "job", "--quiet", "--delay", "0"} + options);
}

double resident_mebibytes(const Process& process) {
  std::ifstream figures(fmt::format("/proc/{}/statm", process.id()));
  double pages = 0;
  figures >> pages >> pages;
  return pages * 4096 / (1 << 20);
}

// Returns the pages a second of its slowest tenth.
double crawl_politely(Table& table, std::uint64_t pages, Program program) {
  const auto tenth = std::chrono::seconds(60 / table.shrink);
  table.heading(
      fmt::format("{}: 20,000 hosts of {} pages at the default delay, gzip WARC, for {} s",
                  program == crawler ? "bloomcrawl" : "0.1.0", pages, 10 * tenth.count()));
  CountingWeb web(shape_of(20'000, pages, 50ms));
  const ScratchFolder folder;
  Process crawl(program(Arguments{"crawl", web.server().url(), "--quiet", "--out", folder / "job",
                                  "--max-duration", std::to_string(10 * tenth.count() + 20)} +
                        broad));
  std::this_thread::sleep_for(20s);  // It has one seed, and must first find the hosts.
  std::vector<double> rates;
  for (int part = 1; part <= 10; ++part) {
    const std::uint64_t before = web.pages_served();
    std::this_thread::sleep_for(tenth - (part == 10 ? 1s : 0s));
    rates.push_back(static_cast<double>(web.pages_served() - before) /
                    static_cast<double>(tenth.count() - (part == 10)));
    table.figure(fmt::format("pages/s in tenth {}, at {:.0f} MiB", part, resident_mebibytes(crawl)),
                 rates.back());
  }
  const auto times = thread_times(crawl);
  const Outcome outcome = crawl.wait(patience);
  if (outcome.status != 0) throw std::runtime_error(outcome.err);
  table.figure("pages per CPU second",
               static_cast<double>(web.pages_served()) / outcome.cpu.count());
  table.figure("URLs seen", static_cast<double>(job_counter(folder / "job", "seen")));
  if (program == crawler) {
    table.memory("peak RSS, MiB", outcome, 512);
    report_shares(table, times);
  }
  return std::ranges::min(rates);
}

void race_politely(Table& table, std::uint64_t pages) {
  const double ours = crawl_politely(table, pages, crawler);
  table.at_least("pages/s in the slowest tenth", ours, 5000);
  if (table.has_rivals)
    table.figure("bloomcrawl's slowest tenth against this one's",
                 ours / crawl_politely(table, pages, old_crawler));
}

}  // namespace

void one_host(Table& table) {
  const Shape shape = shape_of(1, 100'000 / table.shrink, 0ms);
  table.heading(
      fmt::format("One host, {} pages of 32 KB with 60 links, --per-host 16", shape.pages));
  CountingWeb web(shape);
  const std::string seed = web.server().url();
  const auto ours = [&](const Arguments& options) {
    return web.fetching(crawl_of(seed, Arguments{"--per-host", "16"} + options));
  };
  const std::vector<Timing> times = table.race(
      {{"bloomcrawl --store none", ours({"--store", "none"})},
       {"wget2 --delete-after",
        web.fetching({wget("wget2", {"--max-threads=4", "--delete-after", seed})}), true},
       {"bloomcrawl --store none --threads 32",
        ours({"--store", "none", "--threads", "32", "--per-host", "64"}), true},
       {"bloomcrawl, gzip WARC, --threads 1", ours({"--threads", "1"}), true},
       {"bloomcrawl, gzip WARC, --threads 2", ours({"--threads", "2"}), true}});
  table.times("One host: wget2, per CPU second", times[1].cpu / times[0].cpu, 3);
  table.figure("32 threads: CPU time against the default's", times[2].cpu / times[0].cpu);
  table.figure("a second thread: times as fast", times[3].wall / times[4].wall);

  for (const int threads : {2, 32}) {
    Command command = crawl_of(seed, {"--per-host", "64", "--threads", std::to_string(threads)});
    command.environment["LD_PRELOAD"] = LOCK_METER;
    const Outcome outcome = web.fetching(command)();
    std::istringstream figures(outcome.err.substr(outcome.err.rfind("locks ") + 6));
    double taken = 0;
    double waits = 0;
    double seconds = 0;
    figures >> taken >> waits >> seconds;
    const auto figure = [&](const char* name, double value) {
      table.figure(fmt::format("{} threads: {}", threads, name), value);
    };
    figure("locks taken for a page", taken / static_cast<double>(shape.pages));
    figure("percent of them that must wait", 100 * waits / taken);
    figure("percent of a thread's time in waits", 100 * seconds / threads / outcome.wall.count());
  }
}

void many_hosts(Table& table) {
  const Shape shape = shape_of(2000, 50 / table.shrink + (table.shrink > 1), 50ms);
  table.heading(fmt::format("2,000 hosts of {} such pages, 50 ms of latency, one connection a host",
                            shape.pages));
  CountingWeb web(shape);
  const std::string seed = "http://127.0.0.1/";
  const std::vector<Timing> times = table.race(
      {{"bloomcrawl --store none",
        web.fetching(crawl_of(seed, broad + Arguments{"--store", "none"}))},
       {"wget2, 500 threads", web.fetching({wget("wget2", {"--max-threads=500", "--delete-after",
                                                           "--span-hosts", seed})})}});
  table.times("2,000 hosts: wget2, by wall clock", times[1].wall / times[0].wall, 2.5);
}

void many_hosts_over_tls(Table& table) {
  Shape shape = shape_of(2000, 50 / table.shrink + (table.shrink > 1), 50ms);
  shape.domain = "web.test";
  table.heading(fmt::format("2,000 named hosts of {} such pages over HTTPS", shape.pages));
  CountingWeb web(shape);
  const HttpsWeb front({.upstream_port = web.server().port()});
  std::string hosts;
  for (std::uint32_t host = 0; host < shape.hosts; ++host)
    hosts += fmt::format("{} h{}.web.test\n", testweb::host_address(host), host);
  // wget2 cannot be given a name server, so it gets a hosts file, which costs it less.
  const ScratchFolder folder;
  write_file(folder / "hosts", hosts);
  const std::string seed = "https://h0.web.test/";
  const Command theirs{
      wget("wget2", {"--max-threads=500", "--delete-after", "--span-hosts", "--no-ocsp",
                     "--no-hsts", "--no-hpkp", "--no-tls-resume",
                     "--ca-certificate=" + front.root_certificate().string(), seed}),
      {{"LD_PRELOAD", "libnss_wrapper.so"},
       {"NSS_WRAPPER_MAX_HOSTENTS", "10000"},
       {"NSS_WRAPPER_HOSTS", folder / "hosts"}}};
  const auto ours = [&](Program program) {
    return web.fetching(crawl_of(
        seed, front.crawl_options() + Arguments{"--scope", "any", "--store", "none"}, program));
  };
  std::vector<Contender> contenders = {{"bloomcrawl --store none", ours(crawler), true},
                                       {"wget2, 500 threads", web.fetching(theirs), true}};
  if (table.has_rivals) contenders.push_back({"0.1.0 --store none", ours(old_crawler), true});
  const std::vector<Timing> times = table.race(contenders);
  table.times("2,000 hosts over HTTPS: wget2, per CPU second", times[1].cpu / times[0].cpu, 3);
}

void set_delay(Table& table) {
  table.heading("One host, 200 pages, --delay 50ms");
  CountingWeb web(shape_of(1, 200, 0ms));
  const Timing time = table.race(
      {{"bloomcrawl", web.fetching(crawl_of(web.server().url(), {"--delay", "50ms"})), true}})[0];
  table.at_least("share of the limit", 200 * 0.05 / time.wall, 0.95);
  table.at_most("share of a core", time.cpu / time.wall, 0.05);
}

// Nine links in ten come to be repeats.
void polite_crawl(Table& table) {
  race_politely(table, 400);
}

// Nearly every link is new.
void endless_polite_crawl(Table& table) {
  race_politely(table, 100'000);
}

}  // namespace bench
