// Many named hosts: troublesome ones beside sound ones, outages of our own, and a tight memory.
#include <fmt/core.h>

#include <atomic>
#include <thread>

#include <sys/socket.h>
#include <unistd.h>
#include "tests/e2e/isolation.h"
#include "tests/e2e/job.h"
#include "tests/support/nginx.h"
#include "tests/testweb/broad_web.h"

namespace e2e {
namespace {

using Dns = BroadWeb::Dns;

class Broad : public Test {
 protected:
  Command crawl_of(const std::string& seeds, const Arguments& options = {}) {
    return job_.command(Arguments{"crawl", "--seeds", job_.file("seeds.txt", seeds), "--out",
                                  job_.folder(), "--scope", "domain", "--dns-server",
                                  web_.dns_address(), "--allow-net", "127.0.0.0/8", "--delay",
                                  "0"} +
                        options);
  }

  BroadWeb web_{{.pages = 3, .latency = 20ms}};
  Job job_;
};

TEST_F(Broad, SoundSitesFinishBesideHostsThatHangDripOrHaveNoDns) {
  std::string seeds;
  for (const Kind kind : {Kind::hanging, Kind::dripping, Kind::silent, Kind::refusing, Kind::sound})
    seeds += web_.seeds(kind, 40);
  // Nothing times out meanwhile, and each kind alone could hold all the connections.
  const Process crawl(crawl_of(seeds, {"--connections", "40", "--timeout", "10m"}));
  EXPECT_TRUE(eventually([&] { return web_.sound_pages_served() >= 120; }));
}

TEST_F(Broad, SoundSitesFinishBesideACrowdAndEndlessSubdomains) {
  job_.shrink("hosts=150000");
  const Process crawl(crawl_of(web_.seeds(Kind::endless, 1) + web_.seeds(Kind::crowded, 3000) +
                               web_.seeds(Kind::sound, 50)));
  EXPECT_TRUE(job_.reaches(1));
  EXPECT_TRUE(eventually([&] { return web_.sound_pages_served() >= 150; }));
}

TEST_F(Broad, ACrowdThatOutgrowsTheMemoryIsCrawledWhole) {
  job_.shrink("hosts=60000");
  ASSERT_THAT(run(crawl_of(web_.seeds(Kind::crowded, 200))), Says("complete"));
  EXPECT_EQ(job_.status().fetched, 600);
  EXPECT_THAT(job_.verify(), Exits(0));
}

TEST_F(Broad, ALimitForASiteEndsEndlessSubdomainsAndCanBeSetOrRaisedLater) {
  ASSERT_THAT(run(crawl_of(web_.seeds(Kind::endless, 1), {"--max-pages", "10"})), Exits(0));
  const Outcome outcome = job_.resume({"--max-pages", "none", "--max-pages-per-site", "30"});
  EXPECT_THAT(outcome, AllOf(Exits(0), Says("--max-pages-per-site 60")));
  EXPECT_EQ(job_.status().fetched, 30);
  std::string waiting = web_.url(Kind::endless, 0);
  waiting.insert(waiting.find("endless-0"), "endless-300.");
  EXPECT_THAT(job_.why(waiting), Says("past --max-pages-per-site"));
  ASSERT_THAT(job_.resume({"--max-pages-per-site", "45"}), Exits(0));
  EXPECT_EQ(job_.status().fetched, 45);
}

// A directory of sound sites, and the outage begins just as it is served.
class DnsOutage : public Broad, public WithParamInterface<Dns> {
 protected:
  Command crawl_of_the_directory() {
    return job_.command({"crawl", "--out", job_.folder(), "--scope", "any", "--allow-net",
                         "127.0.0.0/8", "--dns-server", web_.dns_address(), "--delay", "0",
                         "--retries", "0", "--timeout", "2", web_.url(Kind::sound, 0),
                         directory_.url()});
  }

  Server directory_{[this](const Request& request) {
    if (request.target != "/") return respond(404);
    eventually([&] { return web_.sound_pages_served() > 0; });
    web_.set_dns(GetParam());
    Strings sites;
    for (std::uint32_t site = 1; site < 30; ++site) sites.push_back(web_.url(Kind::sound, site));
    return page_linking(sites);
  }};
};
INSTANTIATE_TEST_SUITE_P(Kinds, DnsOutage, Values(Dns::failing, Dns::silent));

TEST_P(DnsOutage, IsWaitedThroughAndCostsNoHost) {
  Process crawl(crawl_of_the_directory());
  ASSERT_TRUE(eventually([&] { return mentions(crawl.messages(), "name resolution is down"); }));
  web_.set_dns(Dns::up);
  EXPECT_THAT(crawl.wait(), AllOf(Exits(0), Says("The job is complete")));
  EXPECT_EQ(web_.sound_pages_served(), 90U);
}

TEST_P(DnsOutage, ThatGoesOnEndsTheRunWithStatus1AndFailsNoUrl) {
  job_.shrink("outage=1");
  EXPECT_THAT(run(crawl_of_the_directory()), AllOf(Exits(1), Says("the outage did not end")));
  EXPECT_EQ(job_.status().failed, 0);
  EXPECT_THAT(job_.resume(), Exits(1));
  web_.set_dns(Dns::up);
  EXPECT_THAT(job_.resume(), AllOf(Exits(0), Says("The job is complete")));
}

TEST_P(DnsOutage, DoesNotHoldUpALimit) {
  Command command = crawl_of_the_directory();
  command.words.append_range(Arguments{"--max-duration", "5"});
  EXPECT_THAT(run(command, 60s), AllOf(Exits(0), Says("Stopped at --max-duration")));
}

TEST_F(Broad, ConnectsThatNeverCompleteDisturbNoLaterOne) {
  // Once its backlog is full, a listener drops what comes, as a firewall does.
  const ReservedPort port;
  ASSERT_EQ(::listen(port.socket, 0), 0);
  const int filler = port.connect();

  std::string seeds;
  for (const std::string& name : numbered("http://dark", 6))
    seeds += fmt::format("{}.test:{}/\n", name, port.number);
  seeds += web_.seeds(Kind::sound, 1);
  const Outcome outcome =
      run(crawl_of(seeds, {"--resolve", fmt::format("*:{}:127.0.0.1", port.number), "--connections",
                           "1", "--threads", "1", "--timeout", "0.5", "--retries", "0"}));
  EXPECT_THAT(outcome, AllOf(Exits(0), Says("Only unreachable")));
  EXPECT_EQ(job_.status().fetched, 3);
  ::close(filler);
}

TEST_F(Broad, DeadHostsAloneAreNoOutage) {
  const Outcome outcome = run(crawl_of(
      web_.seeds(Kind::sound, 5) + web_.seeds(Kind::silent, 20) + web_.seeds(Kind::hanging, 20),
      {"--retries", "0", "--timeout", "2"}));
  EXPECT_THAT(outcome, AllOf(Exits(0), Says("Only unreachable"), Not(Says("is down"))));
}

TEST(NameServer, ThatKnowsOnlyTheSitesOwnNameIsNoOutage) {
  Site site;
  site.on("/", page_linking({"http://outside.test/"}));
  Job job;
  job.dns.add("service.test");
  job.dns.answer_others_with([](const std::string&) { return DnsServer::Verdict{.fails = true}; });
  EXPECT_THAT(job.crawl({site.url_at("service.test"), "--outside-links", "--retries", "0"}),
              AllOf(Exits(0), Says("Only unreachable"), Not(Says("is down"))));
}

TEST_F(Broad, AnOutageOfTheNetworkIsWaitedThrough) {
  if (!is_isolated()) return;
  // What a lost route looks like, to the sites but not to the name server.
  const auto route = [](const std::string& verb) {
    return run(
        {{require_program("ip"), "route", verb, "unreachable", "127.16.0.0/16", "table", "local"}});
  };
  Process crawl(crawl_of(web_.seeds(Kind::sound, 100), {"--connections", "4", "--timeout", "1"}));
  ASSERT_TRUE(eventually([&] { return web_.sound_pages_served() > 10; }));
  ASSERT_THAT(route("add"), Exits(0));
  ASSERT_TRUE(eventually([&] { return mentions(crawl.messages(), "the network is down"); }));
  ASSERT_THAT(route("del"), Exits(0));
  EXPECT_THAT(crawl.wait(), Exits(0));
  EXPECT_EQ(job_.status().fetched, 300);
}

TEST(LookUps, AreFewAtATime) {
  Job job;
  std::atomic<int> questions = 0;
  job.dns.answer_others_with([&](const std::string&) {
    ++questions;
    return DnsServer::Verdict{.is_ignored = true};
  });
  std::string seeds;
  for (const std::string& name : numbered("http://site", 5000)) seeds += name + ".test/\n";
  const auto start = std::chrono::steady_clock::now();
  job.crawl({"--seeds", job.file("seeds.txt", seeds), "--max-duration", "1"});
  // At most 64 look-ups of two questions in each fifth of a second, and the first few twice.
  const double seconds = Seconds(std::chrono::steady_clock::now() - start).count();
  EXPECT_THAT(questions.load(), AllOf(Gt(0), Lt(128 * (5 * seconds + 2))));
}

TEST_F(Broad, AProcessThatIsAlwaysPastItsMemorySlowsDownAndLosesNothing) {
  job_.shrink("resident=1000000");
  ASSERT_THAT(run(crawl_of(web_.seeds(Kind::sound, 30))), Says("The job is complete"));
  EXPECT_EQ(job_.stored_urls().size(), 90U);
}

TEST(SlowAnswer, ThatStatesAHugeLengthFailsOnceAndFreesItsHost) {
  Site site;
  site.on("/", page_linking({"/huge", "/next"}));
  site.on("/huge", Reply{{{head(200, {"Content-Length: 900000000"})},
                          {std::string(1100, 'x'), 20ms, Step::forever}}});
  site.on("/next", html("a page"));
  Job job;
  ASSERT_THAT(job.crawl({site.url(), "--timeout", "0.5"}), Exits(0));
  EXPECT_THAT(job.page(site.url("/huge")).error, HasSubstr("too slow"));
  EXPECT_THAT(site.journal().targets(), ElementsAre("/", "/huge", "/next"));
  EXPECT_EQ(job.status().failed, 1);
}

// Each page says how many requests its connection has had, and whether its session was resumed.
class ManyOverTls : public Test {
 protected:
  Strings titles_of(int hosts, const std::string& directives, const Arguments& options = {}) {
    const Nginx nginx(
        {.tls_name = "*.web.test",
         .directives =
             directives +
             "location = / { default_type text/html; return 200 "
             "'<title>$server_protocol $connection_requests $ssl_session_reused</title>'; }"});
    std::string seeds;
    for (int host = 0; host < hosts; ++host)
      seeds += fmt::format("https://h{}.web.test:{}/\n", host, nginx.tls_port());
    EXPECT_THAT(job_.crawl(Arguments{"--seeds", job_.file("seeds.txt", seeds), "--cacert",
                                     nginx.certificate(), "--resolve",
                                     fmt::format("*:{}:127.0.0.1", nginx.tls_port()), "--allow-net",
                                     "127.0.0.0/8"} +
                           options),
                Exits(0));
    Strings titles;
    for (const Page& page : job_.pages()) titles.push_back(page.title);
    EXPECT_THAT(titles, SizeIs(hosts));
    return titles;
  }

  Job job_;
};

TEST_F(ManyOverTls, ASessionIsResumedOnTheNextConnection) {
  EXPECT_THAT(titles_of(3, "keepalive_requests 1; ssl_protocols TLSv1.3;"), Each("HTTP/2.0 1 r"));
}

TEST_F(ManyOverTls, SoIsOneOfTls12) {
  EXPECT_THAT(titles_of(3, "keepalive_requests 1; ssl_protocols TLSv1.2;"), Each("HTTP/2.0 1 r"));
}

TEST_F(ManyOverTls, MoreConnectionsAreKeptThanRequestsMayBeOpen) {
  EXPECT_THAT(titles_of(20, "", {"--connections", "2"}), Each("HTTP/2.0 2 ."));
}

TEST_F(ManyOverTls, NoMoreAreKeptThanTheirMemoryAllows) {
  job_.shrink("kept=1");
  EXPECT_THAT(titles_of(20, "", {"--connections", "2", "--per-host", "32", "--delay", "2"}),
              Contains("HTTP/2.0 1 r").Times(Ge(15)));
}

}  // namespace
}  // namespace e2e
