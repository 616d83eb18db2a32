#include <fmt/core.h>

#include <algorithm>

#include "tests/bench/cases.h"
#include "tests/bench/crawler.h"
#include "tests/support/nginx.h"

namespace bench {
namespace {

namespace fs = std::filesystem;
using namespace tests;

double bytes_in(const fs::path& folder) {
  double bytes = 0;
  for (const auto& file : fs::directory_iterator(folder))
    bytes += static_cast<double>(file.file_size());
  return bytes;
}

void compare_indexers(Table& table, const fs::path& job) {
  Arguments theirs = {require_program("node"), WARCIO_PROGRAM, "cdx-index"};
  for (const auto& file : fs::directory_iterator(job / "warc")) theirs.push_back(file.path());
  const auto exporting = [&](const char* format) {
    return running(crawler({"export", job, "--format", format, "--output", job / "../export"}));
  };
  const std::vector<Timing> times =
      table.race({{"warcio cdx-index", running({theirs})},
                  {"export --format cdxj", exporting("cdxj")},
                  {"export --format wacz", exporting("wacz")},
                  {"export --format links", exporting("links")},
                  {"export --format markdown", exporting("markdown"), true},
                  {"report", running(crawler({"report", job}))}});
  table.times("CDXJ: warcio, by wall clock", times[0].wall / times[1].wall, 3);
}

}  // namespace

void archive(Table& table) {
  table.heading("The JDK's manual as an archive");
  const fs::path root = jdk_docs;
  const ScratchFolder folder;
  const fs::path site = folder / "site";
  const fs::path job = folder / "job";
  fs::permissions(folder.path(), fs::perms{0755});
  must_run({{require_program("cp"), "-a", root / "", site}});
  const Nginx nginx({.root = site});
  must_run(crawler(
      {"crawl", nginx.url("/index.html"), "--out", job, "--delay", "0", "--per-host", "16"}));
  const double first_pass = bytes_in(job / "warc");
  compare_indexers(table, job);

  const fs::path package = site / "java.base/java/util";
  for (const std::string name :
       {"List", "Map", "Set", "Queue", "Deque", "Date", "Timer", "Stack", "UUID", "Random"}) {
    const fs::path page = package / (name + ".html");
    write_file(page, read_file(page) + "<a href=Added.html>New</a>");
  }
  write_file(package / "Added.html", "<title>Added</title>");
  fs::remove(package / "Vector.html");
  const Outcome pass = must_run(crawler({"recrawl", job}));
  const double second_pass = bytes_in(job / "warc") - first_pass;
  if (job_counter(job, "new") != 1 || job_counter(job, "changed") != 10 ||
      job_counter(job, "gone") != 1) {
    throw std::runtime_error("the recrawl found other changes than were made");
  }
  table.figure("a recrawl after 12 changes, s", pass.wall.count());
  table.figure("its bytes a page", second_pass / static_cast<double>(job_counter(job, "fetched")));
  table.at_most("its bytes, % of the first pass's", 100 * second_pass / first_pass, 5);
}

}  // namespace bench
