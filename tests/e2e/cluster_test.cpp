#include <fmt/core.h>

#include <csignal>
#include <thread>

#include "tests/e2e/json_lines.h"
#include "tests/support/redis_server.h"

namespace e2e {
namespace {

constexpr auto heartbeat_timeout = 2s;
constexpr auto delay = 200ms;

class Cluster : public Test {
 protected:
  explicit Cluster(const std::string& password = "") : redis(password) {
    job.shrink("heartbeat=2000");
  }

  Arguments names() const { return {"--cluster", redis.url(), "--job", "j"}; }
  Command worker(const std::string& name, const Arguments& arguments = {}) const {
    return job.command(Arguments{"crawl", "--worker", name, "--threads", "1"} + names() +
                       arguments);
  }
  void start(const std::string& name, const Arguments& arguments = {}) {
    running[name] = std::make_unique<Process>(worker(name, arguments));
  }
  void kill(const std::string& name) { running.erase(name); }
  Outcome cluster(const Arguments& arguments) const {
    return run(job.command(Arguments{"cluster"} + arguments + names()));
  }

  json workers() const {
    const Outcome outcome = cluster({"status", "--json"});
    return outcome.status == 0 ? json::parse(outcome.out)["workers"] : json::array();
  }
  int fetched_by(const std::string& name) const {
    for (const json& status : workers()) {
      if (status["name"] == name) return status["fetched"];
    }
    return 0;
  }

  // Every page is once in the folders of these workers, who all exit with 0.
  void expect_stored_once(const Strings& urls, const Strings& names) {
    Arguments folders;
    for (const std::string& name : names) {
      folders.push_back("j-" + name);
      if (running.contains(name)) {
        EXPECT_THAT(running[name]->wait(), Exits(0)) << name;
      }
    }
    EXPECT_THAT(run(job.command(Arguments{"verify"} + folders)), Exits(0));
    pages = json_lines(run(job.command(Arguments{"export"} + folders)).out);
    EXPECT_TRUE(same_lists(column(pages, "url"), urls));
  }

  Job job;
  RedisServer redis;
  std::map<std::string, std::unique_ptr<Process>> running;
  std::vector<json> pages;
};

// Four workers, well into a web of 2,000 hosts.
class WideCluster : public Cluster {
 protected:
  void SetUp() override {
    start("a", {web.url(), "--scope", "any", "--allow-net", "127.0.0.0/8", "--delay", "200ms",
                "--connections", "50"});
    for (const char* name : {"b", "c", "d"}) join(name);
    ASSERT_TRUE(eventually(
        [&] { return fetched_by("b") > 100 && fetched_by("c") > 100 && fetched_by("d") > 100; }));
    ASSERT_LT(web.journal().size(), 6000);
  }
  void join(const std::string& name) { start(name, {"--connections", "50"}); }

  void expect_all_done(const Strings& names = {"a", "b", "c", "d"}) {
    expect_stored_once(web.urls(), names);
    std::map<std::string, Clock::time_point> last;
    for (const Request& request : web.journal().requests()) {
      const auto gap = request.time - std::exchange(last[request.host], request.time);
      ASSERT_GE(gap, delay - 20ms) << request.host << request.target;
    }
  }
  void expect_nothing_fetched_twice() const {
    // Each host's robots.txt, and the seed's /sitemap.xml.
    EXPECT_EQ(web.journal().size(), web.urls().size() + 2000 + 1);
  }

  const Web web{{.hosts = 2000, .pages = 4, .cross_host = 0.6, .latency = 100ms}};
};

TEST_F(WideCluster, SharesACalmCrawlAndLeavesRedisEmpty) {
  expect_all_done();
  expect_nothing_fetched_twice();
  EXPECT_THAT(column(pages, "referrer"), Contains("").Times(1));
  for (const json& status : workers()) {
    EXPECT_EQ(status["state"], "done");
    EXPECT_NEAR(status["share"].get<double>(), 0.25, 0.04);
    EXPECT_EQ(status["backlog"], 0);
  }
  EXPECT_EQ(redis.ask({"XLEN", "bloomcrawl:{j}:links:a:b"}), "0\n");

  const Arguments folders = {"j-a", "j-b", "j-c", "j-d"};
  EXPECT_THAT(run(job.command(Arguments{"report"} + folders)).out, HasSubstr("<b>8,000</b>"));
  const std::string index = run(job.command(Arguments{"export", "--format", "cdxj"} + folders)).out;
  EXPECT_EQ(std::count(index.begin(), index.end(), '\n'), 10'000);
  redis.kill();
  EXPECT_THAT(run(worker("b")), AllOf(Exits(0), Says("already complete")));
}

TEST_F(WideCluster, MovesSitesToAJoinerAndBackWithNothingFetchedAgain) {
  join("e");
  ASSERT_TRUE(eventually([&] { return fetched_by("e") > 50; }));
  EXPECT_THAT(cluster({"leave", "e", "a"}), AllOf(Exits(0), Says("have the sites")));
  EXPECT_THAT(running["a"]->wait(), Says("has left"));
  expect_all_done({"a", "b", "c", "d", "e"});
  expect_nothing_fetched_twice();
}

TEST_F(WideCluster, WaitsForAKilledWorkerAndMovesNoSite) {
  kill("b");
  join("b");  // while its last heartbeat still counts
  kill("a");
  ASSERT_TRUE(eventually(
      [&] { return column(workers(), "state") == Strings{"idle", "idle", "idle", "stopped"}; }));
  EXPECT_TRUE(running["c"]->running());
  EXPECT_THAT(run(worker("a", {"--out", "other"})), AllOf(Exits(2), Says("another folder holds")));
  running["a"] = std::make_unique<Process>(job.command({"resume", "j-a"}));
  expect_all_done();
}

TEST_F(WideCluster, CrawlsADroppedWorkersSitesAgain) {
  join("e");  // It takes some sites that c has partly crawled.
  ASSERT_TRUE(eventually([&] { return fetched_by("e") > 20; }));
  kill("c");
  ASSERT_THAT(cluster({"drop", "c"}), Exits(0));
  expect_all_done({"a", "b", "d", "e"});
  EXPECT_THAT(run(worker("c")), AllOf(Exits(2), Says("was dropped")));
}

TEST_F(WideCluster, LosesNoUrlWhenRedisLosesItsLastSecondOrEverything) {
  redis.kill();
  redis.start();
  ASSERT_TRUE(eventually([&] { return workers().size() == 4; }));
  redis.ask({"SAVE"});
  std::this_thread::sleep_for(1s);
  redis.kill();
  redis.start();
  std::this_thread::sleep_for(500ms);
  redis.ask({"FLUSHALL"});
  expect_all_done();
}

TEST_F(WideCluster, OutlastsBrokenConnectionsDuringAHandover) {
  join("e");
  for (int i = 0; i < 40; ++i, std::this_thread::sleep_for(70ms))
    redis.ask({"CLIENT", "KILL", "TYPE", "normal"});
  if (!running["e"]->running())
    join("e");  // A worker that has never joined does not wait for Redis.
  expect_all_done({"a", "b", "c", "d", "e"});
}

TEST_F(WideCluster, RemembersADepartureThatRedisHasLost) {
  ASSERT_THAT(cluster({"leave", "d"}), Exits(0));
  std::this_thread::sleep_for(500ms);
  for (const char* name : {"a", "b", "c"}) kill(name);
  redis.kill();
  redis.start();
  for (const std::string name : {"a", "b", "c"})
    running[name] = std::make_unique<Process>(job.command({"resume", "j-" + name}));
  expect_all_done();
}

TEST_F(WideCluster, StopsFetchingBeforeItsLeaseEnds) {
  redis.signal(SIGSTOP);
  const Clock::time_point cut = Clock::now();
  std::this_thread::sleep_for(heartbeat_timeout + 1s);
  EXPECT_LT(web.journal().requests().back().time, cut + heartbeat_timeout);
  EXPECT_LT(web.journal().size(), 10'000);
  redis.signal(SIGCONT);
  expect_all_done();
}

TEST_F(Cluster, ABacklogHoldsTheSenderAndStaysOutOfRedis) {
  const Web web({.hosts = 40, .pages = 100, .other_links = 30, .cross_host = 1, .latency = 20ms});
  job.shrink("backlog=100");
  start("a", {web.url(), "--scope", "any", "--allow-net", "127.0.0.0/8", "--delay", "0",
              "--connections", "8"});
  start("b");
  ASSERT_TRUE(eventually([&] { return fetched_by("b") > 0; }));
  kill("b");
  ASSERT_TRUE(eventually([&] { return workers()[0]["backlog"] > 100; }));
  std::this_thread::sleep_for(1s);
  const size_t requests = web.journal().size();
  std::this_thread::sleep_for(500ms);
  EXPECT_EQ(web.journal().size(), requests);
  EXPECT_GT(workers()[0]["queued"], 0);
  job.shrink("backlog=1000000");
  start("b");
  expect_stored_once(web.urls(), {"a", "b"});
}

TEST_F(Cluster, ADepthLimitGivesThePagesThatOneMachineWouldFetch) {
  const Web web({.hosts = 200, .pages = 20, .other_links = 2, .cross_host = 0.8, .latency = 50ms});
  const Arguments settings = {web.url(),     "--scope",     "any",
                              "--allow-net", "127.0.0.0/8", "--delay",
                              "0",           "--max-depth", "5"};
  for (const char* name : {"a", "b", "c"}) start(name, settings);
  ASSERT_THAT(job.crawl(settings), Exits(0));
  expect_stored_once(job.stored_urls(), {"a", "b", "c"});
  EXPECT_GT(fetched_by("b"), 0);
  EXPECT_THAT(run(worker("a")), Exits(0));
}

TEST_F(Cluster, ADroppedWorkersPagesDoNotCountTowardAHostsLimit) {
  const Web web({.hosts = 60, .pages = 30, .cross_host = 0.6, .latency = 300ms});
  start("a", {web.url(), "--scope", "any", "--allow-net", "127.0.0.0/8", "--delay", "0",
              "--max-pages-per-host", "8"});
  start("b");
  ASSERT_TRUE(eventually([&] { return fetched_by("b") > 30; }));
  start("c");
  ASSERT_TRUE(eventually([&] { return fetched_by("c") > 0; }));
  kill("b");
  ASSERT_THAT(cluster({"drop", "b"}), Exits(0));
  for (const char* name : {"a", "c"}) EXPECT_THAT(running[name]->wait(), Exits(0));
  EXPECT_GE(fetched_by("a") + fetched_by("c"), 60 * 8);
}

TEST_F(Cluster, LimitsAreEachWorkersAndCanBeLifted) {
  const Web web({.hosts = 50, .pages = 10, .cross_host = 0.5, .latency = 100ms});
  start("a", {web.url(), "--scope", "any", "--allow-net", "127.0.0.0/8", "--delay", "0",
              "--max-pages", "100"});
  start("b");
  for (const char* name : {"a", "b"})
    EXPECT_THAT(running[name]->wait(), AllOf(Exits(0), Says("--max-pages 100")));
  EXPECT_THAT(web.journal().targets(), SizeIs(200));
  for (const std::string name : {"a", "b"})
    running[name] =
        std::make_unique<Process>(job.command({"resume", "j-" + name, "--max-pages", "none"}));
  expect_stored_once(web.urls(), {"a", "b"});
}

class GuardedCluster : public Cluster {
 protected:
  GuardedCluster() : Cluster("sesame") {}
};

TEST_F(GuardedCluster, RefusesConflictsAndKeepsSecretsOutOfRedis) {
  Site site;
  site.on("/", raw("", Ending::hang));
  EXPECT_THAT(run(worker("a", {site.url()})), AllOf(Exits(1), Says("BLOOMCRAWL_REDIS_PASSWORD")));
  job.environment["BLOOMCRAWL_REDIS_PASSWORD"] = "sesame";
  start("a", {site.url(), "--header", "X-Key: hunter2", "--delay", "0"});
  ASSERT_TRUE(eventually([&] { return !site.journal().requests_for("/").empty(); }));

  const Arguments header = {"--header", "X-Key: hunter2"};
  EXPECT_THAT(run(worker("b", header + Arguments{"--scope", "any"})),
              AllOf(Exits(2), Says("--scope: it conflicts")));
  EXPECT_THAT(run(worker("b", header + Arguments{site.url("/other")})),
              AllOf(Exits(2), Says("seeds conflict")));
  EXPECT_THAT(run(worker("b")), AllOf(Exits(2), Says("uses --header")));
  EXPECT_FALSE(std::filesystem::exists(job.scratch() / "j-b"));
  EXPECT_THAT(cluster({"leave", "a"}), AllOf(Exits(1), Says("no worker would be left")));
  EXPECT_THAT(cluster({"drop", "a"}), AllOf(Exits(1), Says("is running")));

  redis.ask({"CONFIG", "SET", "rdbcompression", "no", "repl-diskless-sync-delay", "0"});
  redis.ask({"--rdb", job.scratch() / "all.rdb"});
  EXPECT_THAT(read_file(job.scratch() / "all.rdb"),
              AllOf(HasSubstr(site.url()), Not(HasSubstr("hunter2")), Not(HasSubstr("sesame"))));
  running["a"]->signal(SIGTERM);
  EXPECT_THAT(running["a"]->wait(), Exits(143));
  EXPECT_THAT(run(job.command({"crawl", site.url(), "--out", "j-a"})),
              AllOf(Exits(2), Says("--worker a")));
}

TEST_F(GuardedCluster, TakesEveryFormOfLoginAndNamesWhatIsWrongWithOne) {
  const Web web({.pages = 3});
  int count = 0;
  const auto crawl_as = [&](const std::string& login) {
    Outcome outcome =
        run(job.command({"crawl", web.url(), "--delay", "0", "--worker", "a", "--job",
                         "j" + std::to_string(++count), "--cluster",
                         fmt::format("redis://{}@127.0.0.1:{}", login, redis.port())}));
    EXPECT_THAT(outcome, Not(Says("sesame"))) << login;
    return outcome;
  };
  EXPECT_THAT(crawl_as("sesame"), Exits(0));
  EXPECT_THAT(crawl_as(":sesame"), Exits(0));
  EXPECT_THAT(crawl_as("sesame2"), AllOf(Exits(1), Says("another user or password")));
  EXPECT_THAT(crawl_as("sesame/2"), AllOf(Exits(2), Says("percent-encoded")));

  redis.ask({"ACL", "SETUSER", "ann", "on", ">sesame3", "~bloomcrawl:*", "+@all", "-@dangerous"});
  EXPECT_THAT(crawl_as("ann:sesame3"), AllOf(Exits(1), Says("'info'"), Says("+info")));
  redis.ask({"ACL", "SETUSER", "ann", "+info"});
  EXPECT_THAT(crawl_as("ann:sesame3"), Exits(0));
  job.environment["BLOOMCRAWL_REDIS_PASSWORD"] = "sesame3";
  EXPECT_THAT(crawl_as("ann"), Exits(0));
  EXPECT_THAT(crawl_as("sesame"), Exits(0));

  redis.ask({"CONFIG", "SET", "requirepass", ""});
  EXPECT_THAT(crawl_as("sesame"), AllOf(Exits(1), Says("takes no password")));
}

}  // namespace
}  // namespace e2e
