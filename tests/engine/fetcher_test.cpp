// The way of a page, from a lease to the journal. Nothing is committed.
#include "crawler/engine/fetcher.h"

#include <thread>

#include "tests/engine/rig.h"

namespace crawler {
namespace {

using storage::Batch;
using storage::Counter;

class WayOfAPage : public Rig {
 protected:
  // Runs one fetcher until `is_done`, and returns what it has put in the journal.
  Batch journal_when(const std::function<bool()>& is_done) {
    Fetcher fetcher(*shared, 0, large_pages);
    wake_fetcher = [&] { fetcher.wake(); };
    {
      const std::jthread loop([&](const std::stop_token& stop) {
        const std::stop_callback on_stop(stop, [&] { fetcher.stop(); });
        fetcher.run();
      });
      const std::jthread large([&](const std::stop_token& stop) {
        if (has_a_thread_for_large_pages) large_pages.work(*shared, stop);
      });
      for (int tries = 0; tries < 2000 && !is_done(); ++tries) std::this_thread::sleep_for(10ms);
    }
    wake_fetcher = [] {};
    return shared->journal.take();
  }
  Batch journal_after(int64_t pages) {
    return journal_when([&] { return shared->journal.counters()[Counter::fetched] >= pages; });
  }

  LargePages large_pages;
  bool has_a_thread_for_large_pages = true;
};

auto has_url(const std::string& url) {
  return Field(&storage::UrlRow::url, url);
}

TEST_F(WayOfAPage, LeadsPastRobotsTxtToAResultWithItsLinksAndRecords) {
  site.on("/", testweb::html("<title>Home</title><a href=/next></a><a href=//other.test/></a>"));
  begin({{"max-pages", {{"1"}}}});
  const Batch batch = journal_after(1);
  EXPECT_EQ(site.journal().requests().at(0).target, "/robots.txt");
  ASSERT_EQ(batch.pages.size(), 1U);
  EXPECT_EQ(batch.pages[0].result.title, "Home");
  EXPECT_GT(batch.pages[0].records.size(), 0U);
  EXPECT_THAT(batch.urls, Contains(has_url(site.url("/next"))));
  EXPECT_THAT(batch.left_out,
              ElementsAre(Field(&storage::LeftOut::link, has_url("http://other.test/"))));
  EXPECT_TRUE(std::holds_alternative<storage::RobotsFile>(*batch.facts.at(0)));
}

TEST_F(WayOfAPage, LeavesAFailedTryAndNoResultForAHostThatAsksForAPause) {
  site.on("/", testweb::respond(503, "", {"Retry-After: 120"}));
  begin();
  const Batch batch = journal_when([&] {
    return shared->frontier.progress(Clock::now()).bottleneck == frontier::Bottleneck::back_off;
  });
  EXPECT_THAT(batch.pages, IsEmpty());
  EXPECT_THAT(batch.failed_tries,
              ElementsAre(Field(&storage::FailedTry::reason, storage::Reason::retry_after)));
  EXPECT_EQ(batch.counters.queued(), 1);
}

TEST_F(WayOfAPage, SkipsWhatRobotsTxtForbidsWithThatReason) {
  site.on("/robots.txt", testweb::text("User-agent: *\nDisallow: /"));
  begin();
  const Batch batch =
      journal_when([&] { return shared->journal.counters()[Counter::skipped] > 0; });
  EXPECT_EQ(batch.pages.at(0).result.reason, storage::Reason::robots_forbids);
  EXPECT_THAT(site.journal().targets(), IsEmpty());
}

class LargePage : public WayOfAPage {
 protected:
  void SetUp() override {
    site.on("/", testweb::page_linking({"/large", "/small"}));
    site.on("/large", testweb::html(std::string(2 << 20, ' ') + "<a href=/end></a>"));
    site.otherwise(testweb::html(""));
    begin();
  }
};

TEST_F(LargePage, IsReadToItsEnd) {
  EXPECT_THAT(journal_after(4).urls, Contains(has_url(site.url("/end"))));
}

TEST_F(LargePage, StallsNoOtherWhileItWaitsForAThread) {
  has_a_thread_for_large_pages = false;
  const Batch batch = journal_after(2);
  EXPECT_THAT(site.journal().targets(), ElementsAre("/", "/large", "/small"));
  EXPECT_EQ(batch.counters[Counter::fetched], 2);
  EXPECT_THAT(batch.urls, Not(Contains(has_url(site.url("/end")))));
}

}  // namespace
}  // namespace crawler
