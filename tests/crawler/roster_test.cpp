#include "crawler/cluster/roster.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "crawler/cluster/redis.h"

namespace crawler {
namespace {

using namespace testing;

Names workers(int count, std::string_view prefix = "w") {
  Names names;
  for (int i = 1; i <= count; ++i) names.insert(fmt::format("{}{}", prefix, i));
  return names;
}

TEST(Ring, SharesOfEightAreWithin15PercentOfEven) {
  for (const char* prefix : {"w", "worker-", "crawler0", "node"}) {
    const Ring ring(workers(8, prefix));
    std::map<std::string, int> sites;
    for (int i = 0; i < 40'000; ++i) ++sites[ring.owner_of(fmt::format("site{}.com", i))];
    ASSERT_THAT(sites, SizeIs(8));
    for (const auto& [worker, count] : sites) {
      EXPECT_NEAR(count, 5000, 750) << worker;
      EXPECT_NEAR(ring.share_of(worker) * 40'000, count, 300) << worker;
    }
  }
}

TEST(Ring, ManyShortNamesShareAsEvenly) {
  const Ring ring(workers(32));
  for (const std::string& worker : workers(32))
    EXPECT_NEAR(ring.share_of(worker) * 32, 1, 0.15) << worker;
}

TEST(Ring, ANewWorkerTakesItsShareAndNothingElseMoves) {
  const Ring before(workers(4));
  const Ring after(workers(5));
  int moved = 0;
  for (int i = 0; i < 10'000; ++i) {
    const std::string site = fmt::format("10.0.{}.{}", i / 256, i % 256);
    EXPECT_THAT(after.owner_of(site), AnyOf(before.owner_of(site), "w5"));
    moved += after.owner_of(site) == "w5" ? 1 : 0;
    EXPECT_EQ(after.owner_of(fmt::format("a.b.site{}.co.uk", i)),
              after.owner_of(fmt::format("site{}.co.uk.", i)));
  }
  EXPECT_NEAR(moved, 2000, 300);
}

class Rules : public Test {
 protected:
  std::optional<Roster> next() const { return next_roster(roster, statuses, "run"); }

  Roster roster{.version = 5, .epoch = 2, .since = 5, .members = {"a", "b"}};
  const Status ready{.redis_run = "run", .version = 5, .settled = 2, .is_alive = true};
  Statuses statuses = {{"a", ready}, {"b", ready}};
};

TEST_F(Rules, TheEndNeedsAllAtRestAndNoParcelBetweenThem) {
  statuses["a"].is_at_rest = true;
  EXPECT_FALSE(next());
  statuses["b"].is_at_rest = true;
  statuses["a"].rest.sent["b"] = 3;
  for (const int received : {2, 4}) {
    statuses["b"].rest.received["a"] = received;
    EXPECT_FALSE(next());
  }
  statuses["b"].rest.received["a"] = 3;
  EXPECT_TRUE(next().value().has_ended);
  statuses["b"].version = 4;
  EXPECT_FALSE(next());
}

TEST_F(Rules, NobodyJoinsUntilEveryMemberHasSpokenToThisRunOfRedis) {
  statuses["c"] = {.version = 5, .wants_to_join = true, .is_alive = true};
  EXPECT_THAT(next().value().members, ElementsAre("a", "b", "c"));
  statuses["b"].redis_run = "earlier";
  EXPECT_FALSE(next());
  statuses["a"].is_alive = false;
  EXPECT_THROW(without(roster, {"a"}, statuses, "run"), std::runtime_error);
}

TEST_F(Rules, ALevelThatALimitCutShortIsTheLast) {
  roster.max_depth = 5;
  for (auto& [worker, status] : statuses) status.is_at_rest = status.rest.has_deeper_urls = true;
  EXPECT_EQ(next().value().level, 1);
  statuses["b"].rest.is_at_a_limit = true;
  EXPECT_THAT(next().value(), AllOf(Field(&Roster::level, 0), Field(&Roster::has_ended, true),
                                    Field(&Roster::left_urls, true)));
}

TEST_F(Rules, ALeaverStaysIfTheLastMemberIsDropped) {
  roster.leaving.insert(roster.members.extract("b"));
  statuses["a"].is_alive = false;
  EXPECT_THAT(without(roster, {"a"}, statuses, "run").members, ElementsAre("b"));
}

TEST_F(Rules, AnExpiredLeaseChangesNothing) {
  statuses["b"].is_alive = false;
  EXPECT_FALSE(next());
}

TEST(RedisAddress, IsReadAsPeopleTypeIt) {
  EXPECT_EQ(RedisAddress::parse("redis://a.test").name(), "a.test:6379");
  EXPECT_EQ(RedisAddress::parse("a.test:80").name(), "a.test:80");
  EXPECT_THAT(RedisAddress::parse("REDIS://me:p%40ss@[::1]:443/2"),
              FieldsAre("::1", 443, "me", "p@ss", "", "2"));
  for (const char* text : {"rediss://a.test", "http://a.test", "redis://a.test/x", ""}) {
    EXPECT_THROW(RedisAddress::parse(text), std::invalid_argument) << text;
  }
}

}  // namespace
}  // namespace crawler
