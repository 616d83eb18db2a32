// Whether --memory holds against answers that are far larger than the usual.
#include <brotli/encode.h>
#include <fmt/core.h>

#include "tests/bench/cases.h"
#include "tests/bench/crawler.h"
#include "tests/bench/https_web.h"
#include "tests/testweb/web.h"

namespace bench {
namespace {

using namespace std::chrono_literals;
using namespace tests;
using testweb::Reply;

// Every seed must be fetched.
void crawl_within(Table& table, int mebibytes, std::uint64_t seeds, const Arguments& options) {
  for (const Program program : {old_crawler, crawler}) {
    if (program == old_crawler && !table.has_rivals) continue;
    const ScratchFolder folder;
    const Outcome outcome = must_run(program(Arguments{"crawl", "--out", folder / "job", "--quiet",
                                                       "--memory", fmt::format("{}M", mebibytes)} +
                                             options));
    if (job_counter(folder / "job", "fetched") != seeds)
      throw std::runtime_error("pages are missing: " + outcome.err);
    const std::string took = fmt::format("in {:.1f} s: peak RSS, MiB", outcome.wall.count());
    if (program == crawler) {
      table.memory(fmt::format("{}M, {}", mebibytes, took), outcome, mebibytes);
    } else {
      table.figure("0.1.0, " + took, static_cast<double>(outcome.peak_memory >> 20));
    }
  }
}

// Each of the hosts has one page, and answers everything in the same way.
void crawl_hosts(Table& table, int mebibytes, std::uint64_t hosts, const Reply& robots_txt,
                 const Reply& page) {
  const testweb::Server server(
      [&](const testweb::Request& request) {
        if (request.target == "/robots.txt") return robots_txt;
        return request.target == "/" ? page : testweb::respond(404);
      },
      {.address = testweb::every_loopback_address, .keep_journal = false});
  std::string seeds;
  for (std::uint32_t host = 0; host < hosts; ++host)
    seeds += server.url_at(testweb::host_address(host)) + '\n';
  const ScratchFolder folder;
  write_file(folder / "seeds.txt", seeds);
  crawl_within(table, mebibytes, hosts, {"--seeds", folder / "seeds.txt"});
}

std::string brotli_with_the_largest_window(const std::string& text) {
  std::string packed(text.size(), '\0');
  std::size_t size = packed.size();
  BrotliEncoderCompress(5, BROTLI_MAX_WINDOW_BITS, BROTLI_MODE_TEXT, text.size(),
                        reinterpret_cast<const std::uint8_t*>(text.data()), &size,
                        reinterpret_cast<std::uint8_t*>(packed.data()));
  return packed.substr(0, size);
}

}  // namespace

void memory_bound(Table& table) {
  const std::uint64_t hosts = 3000 / table.shrink;
  const Reply no_rules = testweb::respond(404);

  table.heading(fmt::format("{} hosts with a certificate of 1,000 names", hosts));
  for (const HttpsWeb web({.directives = "access_log off; location = / { return 200 page; }"},
                          1000);
       const int mebibytes : {128, 512}) {
    crawl_within(table, mebibytes, hosts,
                 Arguments{"--seeds", web.seeds(hosts)} + web.crawl_options());
  }

  table.heading(fmt::format("{} hosts with a robots.txt of 500 KB", hosts));
  std::string rules = "User-agent: *\n";
  while (rules.size() < 500'000) rules += fmt::format("Disallow: /p/{}\n", rules.size());
  crawl_hosts(table, 128, hosts, testweb::text(rules),
              testweb::delayed(500ms, testweb::html("page")));

  table.heading(fmt::format("{} hosts with 240 KB of headers, a second before the body", hosts));
  testweb::Headers headers(240, "X-Padding: " + std::string(990, 'x'));
  headers.emplace_back("Content-Length: 4");
  const Reply padded{.steps = {{testweb::head(200, headers)}, {"page", 1s}}};
  for (const int mebibytes : {128, 512}) crawl_hosts(table, mebibytes, hosts, no_rules, padded);

  table.heading("40 pages of 24 MB in brotli, with a window of 16 MiB");
  std::string text = "<!doctype html>";
  while (text.size() < 24'000'000) text += fmt::format("<p>Paragraph {}.\n", text.size() % 9973);
  crawl_hosts(table, 64, 40, no_rules,
              testweb::html(brotli_with_the_largest_window(text), {"Content-Encoding: br"}));
}

}  // namespace bench
