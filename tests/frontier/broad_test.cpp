// Many hosts that share the table, the connections and the addresses.
#include <map>
#include <ranges>

#include "tests/frontier/rig.h"

namespace frontier {
namespace {

class Broad : public Test, public Rig {
 protected:
  // `hosts` of them from the id `first` on, each a site of its own unless `site` is given.
  void add_hosts(HostId first, int hosts, int pages, const std::string& site = "") {
    for (HostId host = first; host < first + HostId{2} * hosts; host += 2) {
      for (int page = 0; page < pages; ++page)
        add(host, (site.empty() ? std::to_string(host) : site) + "/");
    }
  }

  // A quarter of a second, in which every request is answered but those that hang.
  Ending step(const std::function<bool(HostId)>& hangs = {}) {
    const size_t were_open = open_requests.size();
    send_after(250ms);
    for (const Lease& lease : std::span(open_requests).subspan(were_open))
      ++requests[lease.task.url.host];
    answer({}, hangs);
    for (Lease& lease : std::exchange(open_requests, {})) {
      if (frontier->must_give_way(lease, now)) {
        lease.was_too_slow = true;
        frontier->put_back(std::move(lease), now);
      } else {
        open_requests.push_back(std::move(lease));
      }
    }
    return commit();
  }

  Duration time_until(const std::function<bool()>& is_done,
                      const std::function<bool(HostId)>& hangs = {}) {
    const Time start = now;
    while (!is_done() && now < start + 1h) step(hangs);
    return now - start;
  }
  void run_to_the_end() {
    for (const Time start = now; step() == Ending::none;) ASSERT_LT(now - start, 2h);
  }

  int requests_from(HostId first) const {
    int sum = 0;
    for (auto host = requests.lower_bound(first); host != requests.end(); ++host)
      sum += host->second;
    return sum;
  }
  int64_t fetched() { return database->counters()[Counter::fetched]; }

  static constexpr HostId sound = 1'000'000;  // The sweep comes to these last.
  std::map<HostId, int> requests;
};

TEST_F(Broad, ACrowdOnOneAddressWaitsOnDiskAndLosesNothing) {
  policy.most_hosts = 100;
  address_of = [](HostId host) { return host < sound ? 9 : host; };
  open({1s, 1});
  add_hosts(0, 600, 2);
  add_hosts(sound, 20, 10);
  EXPECT_LT(time_until([&] { return requests_from(sound) == 200; }), 15s);
  const Time start = now;
  run_to_the_end();
  EXPECT_EQ(fetched(), 1400);
  EXPECT_EQ(requests_from(0), 1400);
  EXPECT_LT(now - start, 1200s / per_address);  // The address was never left idle.
}

TEST_F(Broad, HostsWithEndlessQueuesTakeTurnsAtACrowdedAddress) {
  policy.most_hosts = 40;
  address_of = [](HostId) { return 9; };
  open({250ms, 1});
  add_hosts(0, 60, 200);
  time_until([&] { return requests.size() == 60; });
  EXPECT_LT(std::ranges::max(requests | std::views::values), 200);
}

TEST_F(Broad, AHostWithALongCrawlDelayWaitsOnDiskAndKeepsIt) {
  policy.most_hosts = 20;
  crawl_delay = 60s;
  open({1s, 1});
  add_hosts(0, 200, 2);
  EXPECT_LT(time_until([&] { return requests.size() == 200; }), 10s);
  EXPECT_GE(time_until([&] { return requests_from(0) > 200; }), 50s);
  EXPECT_LT(time_until([&] { return fetched() == 400; }), 15s);
}

TEST_F(Broad, HostsThatGoDownAreGivenUpOnThoughTheyAreParkedMeanwhile) {
  policy.most_hosts = 8;
  policy.retries = 6;
  open({1s, 1});
  add_hosts(0, 6, 2);
  step();
  add_hosts(sound, 20, 1);
  for (const Time start = now; commit() == Ending::none;) {
    ASSERT_LT(now - start, 20min);
    send_after(1s);
    answer({.kind = Feedback::unreachable});
  }
  EXPECT_EQ(fetched(), 6);
}

TEST_F(Broad, ALargeSiteComesAfterTheOthersAndIsNotForgotten) {
  policy.most_hosts = 200;
  policy.connections = 20;
  open({0s, 1});
  add_hosts(0, 1000, 2, "large");
  add_hosts(sound, 20, 20);
  time_until([&] { return requests_from(sound) == 400; });
  EXPECT_LT(requests_from(0) - 400, 500);
  run_to_the_end();
  EXPECT_EQ(requests_from(0), 2400);
}

TEST_F(Broad, HostsThatHangGetHalfOfTheConnections) {
  policy.connections = 40;
  open({1s, 1});
  add_hosts(0, 60, 1);
  add_hosts(sound, 10, 10);
  const auto hangs = [](HostId host) { return host < sound; };
  EXPECT_LT(time_until([&] { return requests_from(sound) == 100; }, hangs), 20s);
  EXPECT_LE(requests_from(0) - 100, 60);  // One that was cut waits for a slow place.
  run_to_the_end();
  EXPECT_EQ(fetched(), 160);
}

TEST_F(Broad, NoRequestIsCutWhileNobodyNeedsItsConnection) {
  policy.connections = 40;
  open({1s, 1});
  add_hosts(0, 40, 1);
  for (int i = 0; i < 100; ++i) step([](HostId) { return true; });
  EXPECT_THAT(open_requests, SizeIs(40));
  EXPECT_EQ(requests_from(0), 40);
}

TEST_F(Broad, HostsWithAConnectionGoFirstWhileNoMoreCanBeKeptButTakeTurns) {
  policy.connections = 4;
  open({0s, 1});
  add_hosts(0, 4, 100);
  step();
  capacity.keeping = Capacity::Keeping::as_many;
  add_hosts(sound, 4, 100);
  for (int i = 0; i < 20; ++i) step();
  EXPECT_EQ(requests_from(sound), 0);
  for (int i = 0; i < 30; ++i) step();
  EXPECT_GT(requests_from(sound), 20);
}

TEST_F(Broad, ALimitForASiteIsExactAcrossItsHostsEvictionsAndRuns) {
  policy.most_hosts = 8;
  policy.max_pages_per_site = 25;
  open({0s, 3});
  add_hosts(0, 30, 4, "one");
  add_hosts(sound, 2, 10, "another");
  run_to_the_end();
  EXPECT_EQ(requests_from(sound), 20);
  EXPECT_EQ(requests_from(0), 45);
  policy.max_pages_per_site = 40;
  open({0s, 3});
  run_to_the_end();
  EXPECT_EQ(requests_from(0), 60);
}

TEST_F(Broad, AnOutageHoldsNewConnectionsAndItsFailuresAreForgiven) {
  policy.retries = 0;
  open({1s, 1});
  add_hosts(0, 5, 1);
  const Time last_worked = now;
  send_after(1s);
  answer({.kind = Feedback::unreachable});
  frontier->begin_outage();
  add_hosts(sound, 5, 1);
  EXPECT_THAT(send_after(20s), IsEmpty());
  EXPECT_EQ(frontier->progress(now).bottleneck, Bottleneck::outage);
  frontier->end_outage(last_worked);
  run_to_the_end();
  EXPECT_EQ(fetched(), 10);
}

TEST_F(Broad, ProgressBlamesTheDelayOnlyWhileNoHostIsOverdue) {
  open({1s, 1});
  add_hosts(0, 3, 5);
  step();
  EXPECT_EQ(frontier->progress(now).bottleneck, Bottleneck::delay);
  EXPECT_EQ(frontier->progress(now + 2s).bottleneck, Bottleneck::processor);
  capacity.can_look_up = false;
  add_hosts(sound, 1, 1);
  for (int i = 0; i < 3; ++i) step();
  EXPECT_EQ(frontier->progress(now).bottleneck, Bottleneck::look_ups);
  capacity = {.keeping = Capacity::Keeping::none};
  for (int i = 0; i < 4; ++i) step();
  EXPECT_EQ(frontier->progress(now + 2s).bottleneck, Bottleneck::handshakes);
}

}  // namespace
}  // namespace frontier
