// The scanner and the URL parser, in process.
#include <curl/curl.h>
#include <gumbo.h>

#include <ctime>

#include "crawler/web/html/page_scanner.h"
#include "crawler/web/url.h"
#include "tests/bench/cases.h"
#include "tests/bench/crawler.h"
#include "tests/support/nginx.h"
#include "tests/web/html/saved_pages.h"

namespace bench {
namespace {

using Texts = std::vector<std::string>;

// The time of one call.
std::function<tests::Outcome()> timed(int calls, std::function<void()> work) {
  return [calls, work = std::move(work)] {
    const std::clock_t cpu = std::clock();
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < calls; ++call) work();
    return tests::Outcome{
        .wall = (std::chrono::steady_clock::now() - start) / calls,
        .cpu = tests::Seconds(static_cast<double>(std::clock() - cpu) / CLOCKS_PER_SEC / calls)};
  };
}

// Returns the pages' links.
Texts compare_scanners(Table& table, const std::string& name, const std::filesystem::path& folder) {
  table.heading("The link scanner on " + name);
  ::crawler::PageScanner scanner;
  const auto scan = [&](std::string_view page) {
    scanner.start("text/html");
    scanner.feed(page);
    return scanner.finish().links;
  };
  Texts pages;
  Texts links;
  double bytes = 0;
  for (const auto& path : tests::saved_pages(folder)) {
    bytes += static_cast<double>(pages.emplace_back(tests::read_saved_page(path)).size());
    for (const ::crawler::ScannedLink& link : scan(pages.back())) links.emplace_back(link.href);
  }
  GumboOptions options = kGumboDefaultOptions;
  options.max_errors = 0;
  const auto ours = [&] {
    for (const std::string& page : pages) scan(page);
  };
  const auto theirs = [&] {
    for (const std::string& page : pages)
      gumbo_destroy_output(&options, gumbo_parse_with_options(&options, page.data(), page.size()));
  };
  const std::vector<Timing> times =
      table.race({{"scanner", timed(20, ours)}, {"Gumbo", timed(1, theirs)}});
  table.at_least("GB/s", bytes / times[0].cpu / 1e9, 1.5);
  table.times("Scanning " + name + ": Gumbo", times[1].cpu / times[0].cpu, 60);
  return links;
}

void compare_resolvers(Table& table, const Texts& links) {
  table.heading("Resolving those pages' links");
  constexpr const char* base = "https://www.example.com/docs/library/index.html";
  const ::crawler::Url our_base = ::crawler::Url::parse(base).value();
  const std::unique_ptr<CURLU, void (*)(CURLU*)> their_base(curl_url(), curl_url_cleanup);
  curl_url_set(their_base.get(), CURLUPART_URL, base, 0);
  const auto ours = [&, url = ::crawler::Url()]() mutable {
    for (const std::string& link : links) resolve(link, &our_base, url);
  };
  const auto theirs = [&] {
    for (const std::string& link : links) {
      const decltype(their_base) url(curl_url_dup(their_base.get()), curl_url_cleanup);
      char* text = nullptr;
      if (curl_url_set(url.get(), CURLUPART_URL, link.c_str(), 0) == CURLUE_OK)
        curl_url_get(url.get(), CURLUPART_URL, &text, 0);
      curl_free(text);
    }
  };
  const std::vector<Timing> times =
      table.race({{"resolve", timed(10, ours)}, {"libcurl", timed(2, theirs)}});
  table.figure("ns a link", times[0].cpu / static_cast<double>(links.size()) * 1e9);
  table.times("Resolving a link: libcurl", times[1].cpu / times[0].cpu, 5);
}

}  // namespace

void parts(Table& table) {
  Texts links = compare_scanners(table, "Python's manual", tests::python_docs);
  if (const auto saved = tests::test_data("pages")) {
    const Texts more = compare_scanners(table, "saved pages", *saved);
    links.insert(links.end(), more.begin(), more.end());
  }
  compare_resolvers(table, links);
}

}  // namespace bench
