// Broad crawls with the default settings, of a web that is shaped like the real one.
#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <ranges>
#include <thread>

#include "tests/bench/cases.h"
#include "tests/bench/crawler.h"
#include "tests/bench/https_web.h"
#include "tests/bench/threads.h"
#include "tests/testweb/broad_web.h"

namespace bench {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using namespace tests;
using testweb::Kind;

// Any path is answered with one of the saved articles, gzipped, so each site is endless. Every
// answer's type has a parameter of its own, or the crawl would store most of them as revisits.
NginxOptions serving_articles(const fs::path& articles, const fs::path& root) {
  const auto files = std::ranges::to<std::vector<fs::path>>(fs::directory_iterator(articles));
  std::string shares;
  for (std::size_t i = 0; i < files.size(); ++i) {
    std::string page = must_run({{require_program("gzip"), "-dcf", files[i]}}).out;
    for (std::size_t at = 0; (at = page.find("<base", at)) != std::string::npos;) page[++at] = 'x';
    for (int link = 0; link < 5; ++link) page += fmt::format("<a href=/{}/{}>more</a>", i, link);
    write_file(root / fmt::format("{}.gz", i),
               must_run({.words = {require_program("gzip")}, .input = page}).out);
    const double percent = 99.0 / static_cast<double>(files.size());
    shares +=
        i + 1 < files.size() ? fmt::format("{:.2f}% {};", percent, i) : fmt::format("* {};", i);
  }
  return {.root = root,
          .directives =
              "access_log off; open_file_cache max=1000; types {} default_type '';"
              "location = /robots.txt { return 404; } location = /sitemap.xml { return 404; }"
              "location / { try_files /$article.gz =404; add_header Content-Encoding gzip;"
              "add_header Content-Type 'text/html; answer=$request_id'; }",
          .http_directives = "split_clients $host$uri $article {" + shares + "}"};
}

using Trouble = std::vector<std::pair<Kind, std::uint64_t>>;

// How long the sound sites take among these other hosts, in a shuffled list. At most `limit`.
double seconds_for_sound_sites(Table& table, const std::string& name, Program program,
                               std::uint64_t sites, Trouble others, Seconds limit) {
  constexpr std::uint64_t pages = 20;
  const testweb::BroadWeb web({.pages = pages, .page_bytes = 16'000, .latency = 50ms});
  others.emplace_back(Kind::sound, sites);
  std::string seeds;
  for (const auto& [kind, count] : others)
    seeds += web.seeds(
        kind, static_cast<std::uint32_t>(std::max<std::uint64_t>(count / table.shrink, 1)));
  auto lines = std::views::split(seeds, '\n') | std::ranges::to<std::vector<std::string>>();
  std::ranges::shuffle(lines, std::mt19937(std::random_device()()));
  const ScratchFolder folder;
  write_file(folder / "seeds.txt",
             lines | std::views::join_with('\n') | std::ranges::to<std::string>());

  const auto start = std::chrono::steady_clock::now();
  const Process crawl(program({"crawl", "--seeds", folder / "seeds.txt", "--out", folder / "job",
                               "--quiet", "--scope", "domain", "--dns-server", web.dns_address(),
                               "--allow-net", "127.0.0.0/8"}));
  const std::uint64_t all = sites / table.shrink * pages;
  eventually([&] { return web.sound_pages_served() >= all; }, limit);
  const double seconds = Seconds(std::chrono::steady_clock::now() - start).count();
  table.figure(fmt::format("{}: seconds for {} of {} pages", name, web.sound_pages_served(), all),
               seconds);
  return seconds;
}

void crawl_sound_sites(Table& table, std::uint64_t sites,
                       const std::vector<std::pair<std::string, Trouble>>& troubles) {
  table.heading(fmt::format("{} sound sites of 20 pages, 50 ms of latency", sites / table.shrink));
  const double alone = seconds_for_sound_sites(table, "alone", crawler, sites, {}, 5min);
  const Seconds limit(3 * alone);
  if (table.has_rivals)
    seconds_for_sound_sites(table, "0.1.0 alone", old_crawler, sites, {}, limit);
  for (const auto& [name, others] : troubles) {
    if (table.has_rivals)
      seconds_for_sound_sites(table, "0.1.0, " + name, old_crawler, sites, others, limit);
    table.at_most("times their time alone",
                  seconds_for_sound_sites(table, name, crawler, sites, others, limit) / alone, 1.5);
  }
}

}  // namespace

void broad_https(Table& table) {
  constexpr std::uint64_t hosts = 10'000;
  const Seconds duration(180 / static_cast<double>(table.shrink));
  table.heading(fmt::format("10,000 hosts over HTTPS, real pages, for {:.0f} s", duration.count()));
  const auto articles = test_data("pages/articles/html");
  if (!articles) return fmt::print("  skipped: {}\n", no_test_data);
  const ScratchFolder site;
  const HttpsWeb web(serving_articles(*articles, site.path()));

  const auto pages_a_second = [&](const std::string& name, Program program) {
    const ScratchFolder folder;
    const fs::path job = folder / "job";
    Process crawl(program(Arguments{"crawl", "--seeds", web.seeds(hosts), "--out", job, "--quiet",
                                    "--max-duration", fmt::format("{:.0f}", duration.count())} +
                          web.crawl_options()));
    std::this_thread::sleep_for(duration - 1s);
    const auto times = thread_times(crawl);
    const Outcome outcome = crawl.wait(patience);
    if (outcome.status != 0) throw std::runtime_error(outcome.err);
    const auto pages = static_cast<double>(job_counter(job, "fetched"));
    table.figure(name + ": pages/s", pages / outcome.wall.count());
    table.figure(name + ": pages per CPU second", pages / outcome.cpu.count());
    if (program == crawler) {
      table.memory("peak RSS, MiB", outcome, 512);
      const Outcome served = must_run({{require_program("sqlite3"), job / "crawl.db",
                                        "SELECT count(*) FROM hosts WHERE pages > 0"}});
      table.at_least("hosts that have had a turn", std::stod(served.out), hosts);
      report_shares(table, times);
    }
    return pages / outcome.wall.count();
  };
  const double ours = pages_a_second("bloomcrawl", crawler);
  if (table.has_rivals)
    table.at_least("times 0.1.0", ours / pages_a_second("0.1.0", old_crawler), 3);
}

void crowds(Table& table) {
  crawl_sound_sites(
      table, 5000,
      {{"one address", {{Kind::crowded, 100'000}}}, {"subdomains", {{Kind::endless, 1}}}});
}

void dead_hosts(Table& table) {
  crawl_sound_sites(
      table, 7000,
      {{"hanging", {{Kind::hanging, 3000}}},
       {"a mix", {{Kind::dripping, 1000}, {Kind::refusing, 1000}, {Kind::silent, 1000}}}});
}

}  // namespace bench
