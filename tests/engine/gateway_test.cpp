#include "crawler/fetch/gateway.h"

#include "tests/engine/rig.h"

namespace crawler {
namespace {

using frontier::Prerequisite;

class Gate : public Rig {
 protected:
  void allow(const std::string& robots_txt = "") {
    shared->uplink.robots.put(Url::parse(site.url()).value(), robots_txt,
                              Robots::parse(robots_txt, robots_token), storage::wall_now());
  }

  // Takes a link to this URL through a gateway, on the seed's lease.
  std::shared_ptr<Fetch> pass(const std::string& url, Prerequisite kind = Prerequisite::none) {
    frontier::Lease lease = next_lease();
    const frontier::Task seed = lease.task;
    lease.task.url.url = url;
    lease.task.url.depth = 1;
    lease.task.prerequisite = kind;
    auto fetch = std::make_shared<Fetch>(std::move(lease));
    EventLoop loop;
    Gateway gateway(loop, shared->uplink, budget, [&](const auto&) { loop.stop(); });
    loop.post([&] {
      gateway.send(fetch);
      gateway.flush();
    });
    loop.run();
    fetch->lease.task = seed;
    shared->frontier.put_back(fetch->lease, Clock::now());
    return fetch;
  }
};

TEST_F(Gate, SendsNoPageBeforeRobotsTxtIsKnown) {
  begin();
  EXPECT_EQ(pass(site.url("/page"))->passage, Passage::needs_robots_txt);
  EXPECT_EQ(pass(site.url("/robots.txt"), Prerequisite::robots)->response.status, 404);
  EXPECT_THAT(site.journal().requests(),
              ElementsAre(Field(&testweb::Request::target, "/robots.txt")));
}

TEST_F(Gate, RefusesWhatRobotsTxtOrARuleForbids) {
  begin({{"exclude", {{"draft"}}}});
  allow("User-agent: *\nDisallow: /private");
  EXPECT_EQ(pass(site.url("/private"))->refusal.value().reason, storage::Counter::robots);
  EXPECT_EQ(pass(site.url("/draft"))->refusal.value().reason, storage::Counter::excluded);
  EXPECT_EQ(pass(site.url("/open"))->passage, Passage::answered);
  EXPECT_THAT(site.journal().targets(), ElementsAre("/open"));
}

TEST_F(Gate, ObeysRulesThatWereReplaced) {
  begin();
  allow();
  tests::write_file(scratch / "blocked.txt", "127.0.0.1\n");
  Blocklist::Source source = shared->rules->blocklist().source();
  source.file = scratch / "blocked.txt";
  const std::shared_ptr<const Rules> before = shared->rules.get();
  shared->rules.replace(before->with(Blocklist(source, console)));
  EXPECT_EQ(pass(site.url("/page"))->refusal.value().reason, storage::Counter::blocklist);
  EXPECT_FALSE(before->is_blocked(Url::parse(site.url()).value()));
}

TEST_F(Gate, GuardsAnAddressThatNoSeedNamed) {
  const testweb::Site other("127.0.0.2");
  begin({{"scope", {{"any"}}}});
  EXPECT_EQ(pass(other.url())->response.reason(), storage::Reason::private_address);
  EXPECT_EQ(pass(other.url("/robots.txt"), Prerequisite::robots)->response.reason(),
            storage::Reason::private_address);
  EXPECT_EQ(other.journal().size(), 0U);
}

TEST_F(Gate, GivesSecretsAndCookiesToAllButAnActionAndAnAnonymousWitness) {
  site.otherwise(testweb::html("", {"Set-Cookie: theme=dark"}));
  begin({{"header", {{"X-Key: sesame-sesame"}}}});
  allow();
  EXPECT_TRUE(pass(site.url("/first"))->has_credentials);
  pass(site.url("/second"));
  pass(site.url("/third"), Prerequisite::anonymous_witness);
  EXPECT_EQ(pass(site.url("/logout"))->refusal.value().reason, storage::Counter::action);

  const std::vector<testweb::Request> requests = site.journal().requests();
  ASSERT_EQ(requests.size(), 3U);
  EXPECT_EQ(requests[1].header("x-key"), "sesame-sesame");
  EXPECT_EQ(requests[1].header("cookie"), "theme=dark");
  EXPECT_EQ(requests[2].header("x-key"), "");
  EXPECT_EQ(requests[2].header("cookie"), "");
}

}  // namespace
}  // namespace crawler
