// The ways to look at a job: the report, the metrics and the database's views.
#include <fmt/core.h>

#include <regex>

#include "tests/e2e/job.h"

namespace e2e {
namespace {

std::string report_of(const Job& job) {
  const Outcome outcome = run(job.command({"report", job.folder()}));
  EXPECT_THAT(outcome, Exits(0));
  return outcome.out;
}

std::string section(const std::string& report, const std::string& heading) {
  const size_t start = report.find("<h2>" + heading);
  return report.substr(start, report.find("</section>", start) - start);
}

TEST(Report, ShowsWhatWentWrong) {
  Site site;
  site.on("/", html(anchors({"/a", "/old", "/day/0", "/x/x/x/x/x/x/x/x", "http://other.test/"}) +
                    "<a href=/gone>&lt;img src=x&gt;</a>"));
  site.on("/a", html("<a href=/gone>Again</a>"));
  site.on("/old", redirect("/newer"));
  site.on("/newer", redirect("/a"));
  for (int day = 0; day < 30; ++day)
    site.on(fmt::format("/day/{}", day), page_linking({std::to_string((day + 1) % 30)}));
  Job job;
  ASSERT_THAT(job.crawl({site.url()}), Exits(0));
  const std::string report = report_of(job);
  EXPECT_THAT(section(report, "Status codes"),
              ContainsRegex(">200<.*>32<.*>302<.*>2<.*>404<.*>1<"));
  EXPECT_THAT(section(report, "Content types"), ContainsRegex("text/html.*>32 "));
  EXPECT_THAT(section(report, "Why links"), AllOf(HasSubstr("out of scope"), HasSubstr("trap")));
  EXPECT_THAT(section(report, "Broken links"),
              AllOf(HasSubstr("/gone"), HasSubstr("Again"), HasSubstr("&lt;img src=x&gt;")));
  EXPECT_THAT(section(report, "Redirect chains"),
              ContainsRegex("302.*/old.*302.*/newer.*200.*/a<"));
  EXPECT_THAT(section(report, "Likely traps"),
              AllOf(HasSubstr("/x/x/x"), HasSubstr("30 URLs differ")));
  EXPECT_THAT(section(report, "Bloom filter"),
              AllOf(HasSubstr("36 URLs"), Not(HasSubstr("of 0 B"))));
}

TEST(Report, NeedsNoBodiesAndDoesNotGrowWithTheJob) {
  Site site;
  site.on("/", page_linking(numbered("/gone/", 5000)));
  Job job;
  ASSERT_THAT(job.crawl({site.url(), "--store", "none", "--per-host", "8"}), Exits(0));
  const std::string report = report_of(job);
  EXPECT_THAT(section(report, "Broken links"),
              AllOf(HasSubstr("of 5,000"), HasSubstr('"' + site.url() + '"')));
  EXPECT_LT(report.size(), 64 << 10);
}

TEST(Metrics, AreServedWhileTheCrawlRuns) {
  Site site;
  site.on("/", page_linking({"/hang", "http://other.test/"}));
  site.on("/hang", raw("", Ending::hang));
  const Job job;
  Process crawl(job.crawl_command({site.url(), "--metrics", "0"}));
  std::string url;
  std::string metrics;
  ASSERT_TRUE(eventually([&] {
    const std::string messages = crawl.messages();
    if (std::smatch found;
        std::regex_search(messages, found, std::regex("http://127.0.0.1:[0-9]+/metrics")))
      url = found[0];
    if (!url.empty()) metrics = run({{require_program("wget"), "--no-proxy", "-qO-", url}}).out;
    return mentions(metrics, "\nbloomcrawl_fetched_total 1\n") &&
           mentions(metrics, "\nbloomcrawl_open_requests 1\n");
  }));
  EXPECT_THAT(metrics,
              AllOf(HasSubstr("# TYPE bloomcrawl_queued gauge\nbloomcrawl_queued 1\n"),
                    HasSubstr("bloomcrawl_not_followed_total{reason=\"out_of_scope\"} 1\n")));

  const Job second;
  const std::string port = url.substr(17, url.rfind('/') - 17);
  EXPECT_THAT(second.crawl({site.url(), "--metrics", port}),
              AllOf(Exits(1), Says("cannot listen on 127.0.0.1:" + port)));
  EXPECT_FALSE(std::filesystem::exists(second.folder()));
}

TEST(Views, AgreeWithTheExport) {
  Site site;
  site.on("/robots.txt", text("User-agent: *\nDisallow: /private"));
  site.on("/", page_linking({"/private", "/gone", "/later"}));
  const Job job;
  ASSERT_THAT(job.crawl({site.url(), "--max-pages", "2"}), Exits(0));
  const auto ask = [&](const std::string& sql) {
    return run({{require_program("sqlite3"), "-readonly", job.folder() / "crawl.db", sql}}).out;
  };
  const Page gone = job.page(site.url("/gone"));
  EXPECT_EQ(ask("SELECT 'http://' || host || '/', url, referrer, depth, fetched_at FROM pages "
                "WHERE status = 404"),
            fmt::format("{0}|{1}|{0}|1|{2}\n", site.url(), gone.url, gone.fetched_at));
  EXPECT_THAT(ask("SELECT url, reason FROM skipped WHERE kind = 'page'"),
              StartsWith(site.url("/private|robots.txt forbids")));
  EXPECT_EQ(ask("SELECT url, kind FROM queued"), site.url("/later|page\n"));
}

}  // namespace
}  // namespace e2e
