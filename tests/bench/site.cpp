// The crawler and its peers on real sites, served by nginx on loopback.
#include <fmt/core.h>

#include <algorithm>

#include "tests/bench/cases.h"
#include "tests/bench/crawler.h"
#include "tests/support/nginx.h"

namespace bench {
namespace {

using namespace tests;

void compare_on(Table& table, const std::string& name, const NginxOptions& server, bool is_large) {
  table.heading(name + ", --delay 0 --per-host 16");
  Nginx nginx(server);
  std::size_t most_pages = 0;
  const auto fetching = [&](const Arguments& words, bool is_ours) {
    return [&, words, is_ours] {
      const ScratchFolder folder;
      const Command command{.words = words + Arguments{nginx.url("/index.html")},
                            .folder = folder.path()};
      // The peers' exit status tells of dead links, so only the pages that they got count.
      Outcome outcome = is_ours ? must_run(command) : run(command, patience);
      const std::vector<std::string> pages = html_pages(nginx.take_log());
      if (pages.size() < most_pages ||
          (is_ours && std::adjacent_find(pages.begin(), pages.end()) != pages.end())) {
        throw std::runtime_error(
            fmt::format("{} made {} requests for {} pages", words[0], pages.size(), most_pages));
      }
      if (is_ours) most_pages = pages.size();
      return outcome;
    };
  };
  const Arguments ours =
      crawler({"crawl", "--out", "job", "--quiet", "--delay", "0", "--per-host", "16"}).words;
  std::vector<Contender> contenders = {
      {"bloomcrawl --store none", fetching(ours + Arguments{"--store", "none"}, true)},
      {"wget2 --delete-after",
       fetching(wget("wget2", {"--max-threads=4", "--delete-after"}), false)},
      {"bloomcrawl, gzip WARC", fetching(ours, true)},
      {"wget2, plain files", fetching(wget("wget2", {"--max-threads=4"}), false)}};
  if (table.has_rivals) {
    Arguments old = ours + Arguments{"--store", "none"};
    old[0] = old_crawler({}).words[0];
    contenders.push_back({"0.1.0 --store none", fetching(old, false)});
  }
  if (is_large)
    contenders.push_back({"wget, gzip WARC",
                          fetching(wget("wget", {"--delete-after", "--warc-file=site"}), false),
                          true});
  contenders[0].run();  // to warm the page cache
  const std::vector<Timing> times = table.race(contenders);
  table.figure("pages", static_cast<double>(most_pages));
  table.times(name + ", nothing stored: wget2, per CPU second", times[1].cpu / times[0].cpu, 3);
  table.times(name + ", nothing stored: wget2, by wall clock", times[1].wall / times[0].wall, 2);
  table.times(name + ", WARC: wget2's plain files, per CPU second", times[3].cpu / times[2].cpu,
              2.5);
  if (is_large)
    table.times(name + ", WARC: wget's WARC, per CPU second", times.back().cpu / times[2].cpu, 20);
}

}  // namespace

void real_sites(Table& table) {
  compare_on(table, "JDK", {jdk_docs}, true);
  compare_on(table, "PostgreSQL", {postgresql_docs}, false);
  // As most of the web is served.
  compare_on(table, "Python, gzipped", {.root = python_docs, .directives = "gzip on;"}, false);
}

}  // namespace bench
