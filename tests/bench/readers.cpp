// The commands that read a job, or pages.
#include <fmt/core.h>

#include "tests/bench/cases.h"
#include "tests/bench/crawler.h"
#include "tests/support/nginx.h"
#include "tests/testweb/web.h"
#include "tests/web/html/saved_pages.h"

namespace bench {
namespace {

namespace fs = std::filesystem;
using namespace tests;

void compare_extractors(Table& table, const std::string& name, const fs::path& folder,
                        bool with_jsdom) {
  const std::vector<fs::path> paths = saved_pages(folder);
  const Arguments files(paths.begin(), paths.end());
  table.heading(fmt::format("The main content of {} {}", files.size(), name));
  const Arguments readability = {require_program("node"), BENCH_FOLDER "/readability.js"};
  std::vector<Contender> contenders = {
      {"bloomcrawl extract", running(crawler(Arguments{"extract", "--keep-opted-out"} + files))},
      {"Readability on linkedom", running({readability + Arguments{"linkedom"} + files})}};
  if (with_jsdom)
    contenders.push_back(
        {"Readability on jsdom", running({readability + Arguments{"jsdom"} + files}), true});
  const std::vector<Timing> times = table.race(contenders);
  table.times("Text of " + name + ": Readability on linkedom, per CPU second",
              times[1].cpu / times[0].cpu, 10);
  if (with_jsdom)
    table.times("Text of " + name + ": Readability on jsdom, per CPU second",
                times[2].cpu / times[0].cpu, 10);
}

// The URLs that linkchecker's CSV calls invalid.
Arguments invalid_urls(const std::string& csv) {
  Arguments urls;
  for (std::size_t at = 0; (at = csv.find(";False;", at)) != std::string::npos;) {
    at += 7;
    urls.push_back(csv.substr(at, csv.find(';', at) - at));
  }
  return urls;
}

void compare_checkers(Table& table, const std::string& name, const char* root) {
  table.heading("The links of " + name + "'s manual, outside ones apart");
  // Without this header, linkchecker keeps to ten requests a second.
  const Nginx nginx({.root = root, .directives = "add_header LinkChecker 1 always;"});
  const ScratchFolder folder;
  fs::permissions(folder.path(), fs::perms{0755});
  write_file(folder / "linkcheckerrc", "[checking]\nmaxrequestspersecond=100000\n");
  const std::string seed = nginx.url("/index.html");
  Outcome ours;
  Outcome theirs;
  const std::vector<Timing> times =
      table.race({{"bloomcrawl check",
                   [&] {
                     return ours =
                                run(crawler({"check", seed, "--json", "--delay", "0", "--per-host",
                                             "8", "--include", "^" + nginx.url("/")}),
                                    patience);
                   }},
                  {"linkchecker, without anchors",
                   [&] {
                     return theirs = run({{require_program("linkchecker"), "--no-status", "-o",
                                           "csv", "-f", folder / "linkcheckerrc", seed}},
                                         patience);
                   },
                   true}});
  const Arguments dead = invalid_urls(theirs.out);
  for (const std::string& url : dead) {
    if (ours.out.find("{\"url\":\"" + url + "\",\"status\"") == std::string::npos)
      throw std::runtime_error("check missed " + url);
  }
  table.at_least("links that both call dead", static_cast<double>(dead.size()), 1);
  table.times("Checking " + name + ": linkchecker, by wall clock", times[1].wall / times[0].wall,
              20);
}

// Returns a URL that the job has, from its end.
std::string make_job(const fs::path& job, const testweb::Shape& shape, const Arguments& options) {
  const testweb::Web web(shape, {.keep_journal = false});
  must_run(crawler(Arguments{"crawl", web.url(), "--out", job, "--delay", "0", "--per-host", "16"} +
                   options));
  return web.url("/p/1999");
}

void compare_sizes(Table& table) {
  const ScratchFolder folder;
  const std::uint64_t pages = 2000 / table.shrink;
  table.heading(fmt::format("Jobs of {} and {} pages of 8 KB with 30 links", pages, 10 * pages));
  for (const std::uint64_t size : {1, 10})
    make_job(folder / std::to_string(size),
             {.pages = size * pages, .other_links = 27, .page_bytes = 8000}, {});
  const auto exporting = [](const char* format) {
    return Arguments{"export", "--output", "/dev/null", "--format", format};
  };
  const std::vector<std::pair<std::string, Arguments>> commands = {
      {"pages", exporting("pages")}, {"links", exporting("links")},
      {"text", exporting("text")},   {"markdown", exporting("markdown")},
      {"cdxj", exporting("cdxj")},   {"report", {"report"}},
      {"verify", {"verify"}}};
  for (const auto& [name, words] : commands) {
    const std::vector<Timing> times = table.race(
        {{name, running(crawler(words + Arguments{folder / "1"}))},
         {name + ", ten times the size", running(crawler(words + Arguments{folder / "10"}))}});
    table.at_most(name + ": times the time", times[1].wall / times[0].wall, 11);
  }
}

}  // namespace

void text_extraction(Table& table) {
  if (const auto articles = test_data("pages/articles"))
    compare_extractors(table, "articles", *articles, true);
  compare_extractors(table, "manual pages", postgresql_docs, false);
}

void link_checks(Table& table) {
  compare_checkers(table, "PostgreSQL", postgresql_docs);
  if (table.shrink == 1) compare_checkers(table, "Python", python_docs);
}

void readers(Table& table) {
  compare_sizes(table);
  const ScratchFolder folder;
  const fs::path job = folder / "job";
  const std::string limit = std::to_string(2000 / table.shrink);
  const std::string url = make_job(job, {.pages = UINT32_MAX, .children = 5000, .other_links = 0},
                                   {"--store", "none", "--max-pages", limit});
  table.heading(fmt::format("A job of {} URLs", job_counter(job, "seen")));
  const std::vector<Contender> contenders = {
      {"status", running(crawler({"status", job}))},
      {"why, a known URL", running(crawler({"why", job, url}))},
      {"why, an unknown one", running(crawler({"why", job, url + "x"}))},
      {"resume, with nothing to do", running(crawler({"resume", job}))}};
  const std::vector<Timing> times = table.race(contenders);
  for (std::size_t i = 0; i < 3; ++i)
    table.at_most(contenders[i].name + ", ms", times[i].wall * 1000, 100);
}

}  // namespace bench
