// One host's queue and pace, and paging under random blows.
#include <map>
#include <random>

#include "tests/frontier/rig.h"

namespace frontier {
namespace {

class Queue : public testing::Test, public Rig {};

TEST_F(Queue, TellsOneFetcherAloneWhenTheNextHostIsDue) {
  policy.fetchers = 2;
  open({1s, 1});
  add(2, "first");
  add(2, "second");
  EXPECT_THAT(send(), ElementsAre("first"));
  answer();
  std::vector<Lease> leases;
  EXPECT_EQ(frontier->lease(1, now, leases), now + 1s);
  EXPECT_EQ(frontier->lease(0, now + 100ms, leases), std::nullopt);
  EXPECT_EQ(frontier->lease(1, now + 200ms, leases), now + 1s);
}

TEST_F(Queue, HandsOutANewUrlWithoutACommit) {
  open({0s, 1});
  for (int i = 0; i < 5; ++i) {
    add(2, "page");
    EXPECT_THAT(send(), ElementsAre("page"));
    answer();
  }
}

TEST_F(Queue, KeepsTheDelayBetweenTwinsAndAcrossACrash) {
  open({2s, 4});
  add(2, "http");
  add(3, "https");
  EXPECT_EQ(send().size(), 1U);
  EXPECT_THAT(send_after(1999ms), IsEmpty());
  commit();
  EXPECT_EQ(send_after(1ms).size(), 1U);

  policy.follows_crash = true;
  open({2s, 4});
  EXPECT_THAT(send(), IsEmpty());
  EXPECT_THAT(send_after(1999ms), IsEmpty());
  EXPECT_EQ(send_after(1ms).size(), 1U);
}

TEST_F(Queue, HoldsAHostUntilRetryAfterHasPassedEvenAcrossAResume) {
  open({0s, 1});
  add(2, "busy");
  send();
  answer({.kind = Feedback::busy, .retry_after = 60s});
  add(4, "other");
  EXPECT_THAT(send(), ElementsAre("other"));
  answer();
  commit();
  open({0s, 1});
  EXPECT_THAT(send_after(59s), IsEmpty());
  EXPECT_THAT(send_after(1s), ElementsAre("busy"));
}

TEST_F(Queue, AnOutageFailsNoUrlAndEndsTheCrawlAfterTheGracePeriod) {
  for (const auto kind : {Feedback::unreachable, Feedback::no_answer}) {
    Rig rig;
    rig.open({0s, 4});
    rig.add(2, "first");
    rig.send();
    rig.answer();
    for (int i = 0; i < 100; ++i) rig.add(2, "page");
    const Time start = rig.now;
    while (rig.commit() == Ending::none && rig.now < start + 1h) {
      rig.send_after(250ms);
      rig.answer({.kind = kind});
    }
    EXPECT_GE(rig.now - start, grace_period);
    EXPECT_LT(rig.now - start, grace_period + 10s);
    EXPECT_EQ(rig.database->counters().queued(), 100);
  }
}

TEST_F(Queue, ADeadTwinDoesNotHoldUpTheSchemeThatWorks) {
  open({0s, 1});
  add(3, "https");
  send();
  answer({.kind = Feedback::unreachable});
  add(2, "http");
  EXPECT_THAT(send(), ElementsAre("http"));
}

TEST_F(Queue, HostsOnOneAddressShareItsPlacesUntilTheDelayHasPassed) {
  address_of = [](HostId) { return 9; };
  open({1s, 1});
  for (HostId host = 0; host < 40; host += 2) add(host, "page");
  EXPECT_EQ(send().size(), 8U);
  answer();
  EXPECT_THAT(send_after(999ms), IsEmpty());
  EXPECT_EQ(send_after(1ms).size(), 8U);
  answer();
  EXPECT_EQ(send_after(1s).size(), 4U);
}

TEST_F(Queue, SlowsDownWhenLatencyRises) {
  open({100ms, 1});
  for (int i = 0; i < 3; ++i) add(2, "page");
  send();
  answer({.latency = 10ms});
  EXPECT_EQ(send_after(100ms).size(), 1U);
  answer({.latency = 2s});
  EXPECT_THAT(send_after(900ms), IsEmpty());
  EXPECT_EQ(send_after(200ms).size(), 1U);
}

TEST_F(Queue, FinishesEachDepthBeforeTheNextAndParksTheRest) {
  policy.max_depth = 1;
  open({0s, 4});
  add(2, "seed");
  add(4, "one", 1);
  add(2, "two", 2);
  EXPECT_THAT(send(), ElementsAre("seed"));
  commit();
  EXPECT_THAT(send(), IsEmpty());
  answer();
  commit();
  EXPECT_THAT(send(), ElementsAre("one"));
  answer();
  EXPECT_EQ(commit(), Ending::out_of_work);
  EXPECT_EQ(database->counters().queued(), 1);
}

// Far more hosts and URLs than fit in memory, with commits, failures and crashes at random.
TEST(Paging, EveryUrlIsFinishedExactlyOnceAndPolitely) {
  for (unsigned seed = 1; seed <= 15; ++seed) {
    std::mt19937 random(seed);
    Rig rig;
    rig.policy.most_hosts = 4 + random() % 12;
    rig.policy.window_bytes = random() % 20'000;
    rig.policy.retries = 100;
    if (seed % 3 == 0) rig.policy.max_depth = 1000;
    rig.address_of = [seed](HostId) { return seed % 2 * 9; };
    if (seed % 5 == 0) rig.capacity.keeping = Capacity::Keeping::as_many;
    const Politeness politeness{seed % 4 == 0 ? 0ms : 30ms, 1 + static_cast<int>(seed % 3)};
    rig.open(politeness);
    rig.add(0, "seed");
    rig.commit();

    std::map<HostId, Time> last_request;
    Ending ending = Ending::none;
    for (int step = 0; ending == Ending::none; ++step) {
      ASSERT_LT(step, 100'000) << "seed " << seed;
      rig.send_after(10ms);
      for (const Lease& lease : rig.open_requests) {
        Time& last = last_request[lease.task.url.host / 2];
        ASSERT_GE(rig.now - std::exchange(last, rig.now), politeness.delay) << "seed " << seed;
        for (int i = 0; i < 3 && rig.journal->counters()[Counter::seen] < 1500; ++i) {
          rig.add(static_cast<HostId>(random() % 2 == 0 ? 0 : random() % 60), "page",
                  lease.task.url.depth + 1);
        }
      }
      rig.answer({.kind = random() % 30 == 0 ? Feedback::server_error : Feedback::answered});
      if (random() % 200 == 0) {
        rig.policy.follows_crash = true;
        rig.open(politeness);
      } else if (random() % 8 == 0) {
        ending = rig.commit();
      }
    }
    EXPECT_EQ(rig.database->counters()[Counter::fetched], 1500) << "seed " << seed;
    EXPECT_THAT(rig.database->inconsistencies(), IsEmpty()) << "seed " << seed;
  }
}

TEST_F(Queue, IsNotHeldUpByAClockThatWasSetBack) {
  open({1s, 1});
  add(2, "first");
  add(2, "second");
  EXPECT_THAT(send(), ElementsAre("first"));
  answer();
  commit();
  now -= 100h;
  open({1s, 1});
  EXPECT_THAT(send(), IsEmpty());
  EXPECT_THAT(send_after(1s), ElementsAre("second"));
}

}  // namespace
}  // namespace frontier
