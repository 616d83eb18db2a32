// How hard a host is pressed, as the host sees it.
#include <array>
#include <csignal>
#include <ctime>

#include "tests/e2e/job.h"

namespace e2e {
namespace {

using std::chrono::milliseconds;

// A busy machine may hold one request back, which shortens the gap to the next. The allowance is
// made once for any stretch of requests, so a rate that is too high still shows.
AssertionResult keeps_gap(const std::vector<Request>& requests, milliseconds gap) {
  constexpr auto jitter = 60ms;
  if (requests.size() < 2) return AssertionFailure() << "there is no gap to measure";
  for (int last = 1; last < std::ssize(requests); ++last) {
    for (int first = 0; first < last; ++first) {
      const auto span = requests[last].time - requests[first].time;
      if (span >= (last - first) * gap - jitter) continue;
      return AssertionFailure() << span / 1ms << " ms from request " << first << " ("
                                << requests[first].target << ") to request " << last << " ("
                                << requests[last].target << ")";
    }
  }
  return AssertionSuccess();
}

std::string http_date(Clock::time_point time) {
  const std::time_t seconds = Clock::to_time_t(time);
  std::tm parts{};
  std::array<char, 40> text{};
  std::strftime(text.data(), text.size(), "%a, %d %b %Y %T GMT", ::gmtime_r(&seconds, &parts));
  return text.data();
}

Reply crawl_delay(const std::string& value) {
  return text("User-agent: *\nCrawl-delay: " + value + "\n");
}

TEST(Politeness, ByDefaultIsOneRequestASecond) {
  const Web web({.pages = 2});
  Job job;
  ASSERT_THAT(run(job.command({"crawl", web.url(), "--out", job.folder()})), Exits(0));
  EXPECT_EQ(web.journal().size(), 4);
  EXPECT_TRUE(keeps_gap(web.journal().requests(), 1s));
}

TEST(Politeness, DelayHoldsAcrossThreadsRedirectsRetriesAndRobotsTxt) {
  Site site;
  site.on("/robots.txt", redirect("/rules"));
  site.on("/", page_linking({"/a", "/b", "/moved", "/flaky"}));
  site.on("/moved", redirect("/c"));
  site.in_turn("/flaky", {respond(500), text("fine")});
  ASSERT_THAT(Job().crawl({site.url(), "--delay", "200ms", "--threads", "8", "--per-host", "8"}),
              Exits(0));
  EXPECT_EQ(site.journal().size(), 10);
  EXPECT_TRUE(keeps_gap(site.journal().requests(), 200ms));
}

TEST(Politeness, DelayHoldsAcrossAResumeAndAKill) {
  const Web web({.pages = 3});
  Job job;
  ASSERT_THAT(job.crawl({web.url(), "--delay", "600ms", "--max-pages", "1"}), Exits(0));
  const std::size_t before = web.journal().size();
  Process resumed(job.command({"resume", job.folder(), "--max-pages", "none"}));
  ASSERT_TRUE(eventually([&] { return web.journal().size() > before; }));
  resumed.signal(SIGKILL);
  resumed.wait();
  ASSERT_THAT(job.resume(), Exits(0));
  EXPECT_TRUE(keeps_gap(web.journal().requests(), 600ms));
}

TEST(Politeness, AConfigSetsTheDelayOfOneHost) {
  const Web web({.pages = 3});
  Job job;
  job.dns.add("frail.test");
  const std::string config =
      job.file("job.toml", "delay = 0\n[hosts.\"frail.test\"]\ndelay = '300ms'\n");
  ASSERT_THAT(job.crawl({web.url_at("frail.test"), "--config", config}), Exits(0));
  EXPECT_TRUE(keeps_gap(web.journal().requests(), 300ms));
}

TEST(Politeness, PerHostBoundsTheOpenRequestsAndIsNotUndercut) {
  for (const int limit : {1, 3, 12}) {
    const Web web({.pages = 1 + 3U * limit, .children = 100, .latency = 250ms});
    ASSERT_THAT(Job().crawl({web.url(), "--threads", "4", "--per-host", std::to_string(limit)}),
                Exits(0));
    EXPECT_EQ(web.journal().peak_open(web.host()), limit);
  }
}

TEST(Politeness, ManyNamesOnOneAddressShareItsLimit) {
  const Web web({.pages = 2, .latency = 50ms});
  Job job;
  Arguments seeds;
  for (const auto& name : numbered("site", 30)) {
    job.dns.add(name + ".test");
    seeds.push_back(web.url_at(name + ".test"));
  }
  ASSERT_THAT(job.crawl(seeds + Arguments{"--threads", "4"}), Exits(0));
  EXPECT_EQ(job.status().fetched, 60);
  EXPECT_THAT(web.journal().peak_open(), AllOf(Gt(1), Le(8)));
}

TEST(Politeness, ConnectionsBoundsTheOpenRequestsInAll) {
  const Web web({.hosts = 15, .pages = 3, .latency = 30ms});
  ASSERT_THAT(Job().crawl({web.url(), "--connections", "3", "--threads", "4", "--scope", "any",
                           "--allow-net", "127.0.0.0/8"}),
              Exits(0));
  EXPECT_THAT(web.journal().targets(), SizeIs(45));
  EXPECT_LE(web.journal().peak_open(), 3);
}

TEST(Politeness, LimitRateStretchesADownload) {
  const Web web({.pages = 30, .page_bytes = 100'000});
  EXPECT_THAT(Job().crawl({web.url(), "--limit-rate", "1M", "--per-host", "4"}),
              AllOf(Exits(0), Field(&Outcome::wall, Ge(1500ms))));
}

TEST(Politeness, AHostThatAnswersSlowlyIsGivenRest) {
  Site site;
  site.on("/", page_linking(numbered("/page", 5)));
  site.otherwise(delayed(300ms, text("at last")));
  ASSERT_THAT(Job().crawl({site.url(), "--delay", "10ms"}), Exits(0));
  const auto requests = site.journal().requests();
  ASSERT_THAT(requests, SizeIs(8));
  EXPECT_GT((requests[7].time - requests[6].time) / 1ms, 320);
}

TEST(Politeness, AHangingHostHoldsUpNoOther) {
  Site stuck;
  stuck.otherwise(raw("", Ending::hang));
  const Web web({.pages = 100});
  Job job;
  const Process crawl(job.crawl_command(
      numbered(stuck.url(), 20) + Arguments{web.url(), "--threads", "1", "--timeout", "600"}));
  EXPECT_TRUE(job.reaches(100));
}

TEST(CrawlDelay, HoldsForThreeSeedsAndEightThreadsWithOneRequestForRobotsTxt) {
  Site whole;
  Site half;
  Site nonsense;
  whole.on("/robots.txt", crawl_delay("1"));
  half.on("/robots.txt", crawl_delay("0.5"));
  nonsense.on("/robots.txt", crawl_delay("abc"));
  const Arguments seeds =
      numbered(whole.url(), 3) + numbered(half.url(), 3) + numbered(nonsense.url(), 3);
  ASSERT_THAT(Job().crawl(seeds + Arguments{"--threads", "8", "--per-host", "8"}), Exits(0));
  for (const Site* site : {&whole, &half, &nonsense}) EXPECT_EQ(site->journal().size(), 1 + 3);
  EXPECT_TRUE(keeps_gap(whole.journal().requests(), 1s));
  EXPECT_TRUE(keeps_gap(half.journal().requests(), 500ms));
}

TEST(CrawlDelay, OfADayIsReportedAndStallsNoOtherHost) {
  Site sleepy;
  sleepy.on("/robots.txt", crawl_delay("86400"));
  const Web web({.pages = 30});
  Job job;
  EXPECT_THAT(job.crawl(numbered(sleepy.url(), 3) + Arguments{web.url()}),
              AllOf(Exits(0), Says("Crawl-delay"), Says(sleepy.host())));
  EXPECT_THAT(web.journal().targets(), SizeIs(30));
  EXPECT_THAT(sleepy.journal().targets(), SizeIs(Le(1)));
  EXPECT_GE(job.status().queued, 2);
}

// A site that refuses every page for three seconds from the first that is asked for.
class OverloadedSite : public Site {
 public:
  OverloadedSite(int status, const std::function<Headers(Clock::time_point)>& advice) {
    otherwise([=, until = Clock::time_point()](const Request& request) mutable {
      if (until == Clock::time_point()) until = request.time + 3s;
      return request.time < until ? respond(status, "", advice(until)) : text("served");
    });
  }

  // From its first refusal.
  std::vector<Request> first_two_requests() const {
    return {journal().requests().at(1), journal().requests().at(2)};
  }
};

TEST(RetryAfter, PausesItsHostAloneAndEveryPageEndsWell) {
  const auto seconds = [](Clock::time_point) { return Headers{"Retry-After: 3"}; };
  const OverloadedSite in_seconds(429, seconds);
  const OverloadedSite unavailable(503, seconds);
  const OverloadedSite by_date(429, [](Clock::time_point until) {
    return Headers{"Retry-After: " + http_date(until + 1s)};
  });
  const OverloadedSite unsaid(429, [](Clock::time_point) { return Headers{}; });
  const Web calm({.pages = 10, .latency = 20ms});
  Arguments seeds = {calm.url()};
  for (const Site* site : {&in_seconds, &unavailable, &by_date, &unsaid}) {
    seeds = seeds + numbered(site->url(), 3);
  }
  Job job;
  ASSERT_THAT(job.crawl(seeds), Exits(0));
  EXPECT_THAT(job.pages(), AllOf(SizeIs(22), Each(Field(&Page::status, 200))));
  EXPECT_TRUE(keeps_gap(in_seconds.first_two_requests(), 3s));
  EXPECT_TRUE(keeps_gap(unavailable.first_two_requests(), 3s));
  EXPECT_TRUE(keeps_gap(by_date.first_two_requests(), 2s));
  EXPECT_TRUE(keeps_gap(unsaid.first_two_requests(), 1s));
  EXPECT_TRUE(calm.journal().requests().back().time < in_seconds.first_two_requests()[1].time);
}

TEST(RetryAfter, OfADayIsReportedAndLeavesThePageQueued) {
  Site site;
  site.on("/", page_linking({"/busy"}));
  site.on("/busy", respond(429, "", {"Retry-After: 86400"}));
  Job job;
  EXPECT_THAT(job.crawl({site.url()}), AllOf(Exits(0), Says("Retry-After")));
  EXPECT_THAT(site.journal().requests_for("/busy"), SizeIs(1));
  EXPECT_EQ(job.status().queued, 1);
}

TEST(Retries, BackOffByDoublingAndThenTheAnswerIsFinal) {
  Site site;
  site.on("/", page_linking({"/broken", "/gone"}));
  site.on("/broken", respond(500));
  Job job;
  ASSERT_THAT(job.crawl({site.url(), "--retries", "2"}), Exits(0));
  const auto tries = site.journal().requests_for("/broken");
  ASSERT_THAT(tries, SizeIs(3));
  EXPECT_TRUE(keeps_gap({tries[0], tries[1]}, 1s));
  EXPECT_TRUE(keeps_gap({tries[1], tries[2]}, 2s));
  EXPECT_EQ(job.page(site.url("/broken")).status, 500);
  EXPECT_THAT(site.journal().requests_for("/gone"), SizeIs(1));
}

}  // namespace
}  // namespace e2e
