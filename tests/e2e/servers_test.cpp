// Servers, name servers and proxies that a browser copes with, and so must we.
#include <fmt/core.h>

#include <thread>

#include "tests/e2e/isolation.h"
#include "tests/e2e/job.h"
#include "tests/support/socks_proxy.h"
#include "tests/testweb/proxy.h"

namespace e2e {
namespace {

using Family = DnsServer::Family;

std::string header_sent(const Site& site, std::string_view target, std::string_view name) {
  return site.journal().requests_for(target).at(0).header(name);
}

TEST(AcceptEncoding, OffersOnlyWhatReplayToolsDecode) {
  Site site;
  site.on("/", html("a page"));
  ASSERT_THAT(Job().crawl({site.url()}), Exits(0));
  EXPECT_EQ(header_sent(site, "/", "Accept-Encoding"), "gzip, br");
}

TEST(Accept, IsABrowsersForEachKindOfRequest) {
  Site site;
  site.on("/", html("<link rel=stylesheet href=a.css?v=1><img src=b.PNG><script src=c.js></script>"
                    "<a href=next>next</a>"));
  ASSERT_THAT(Job().crawl({site.url(), "--assets", "--threads", "1"}), Exits(0));
  EXPECT_THAT(header_sent(site, "/", "Accept"), StartsWith("text/html,"));
  EXPECT_THAT(header_sent(site, "/next", "Accept"), StartsWith("text/html,"));
  EXPECT_THAT(header_sent(site, "/a.css?v=1", "Accept"), StartsWith("text/css,"));
  EXPECT_THAT(header_sent(site, "/b.PNG", "Accept"), StartsWith("image/"));
  EXPECT_EQ(header_sent(site, "/c.js", "Accept"), "*/*");
  for (const Request& request : site.journal().requests()) {
    EXPECT_THAT(request.header("Accept"), HasSubstr("*/*"));
  }
}

TEST(HeaderOption, ReplacesTheUsualHeaders) {
  Site site;
  site.on("/", page_linking({"/next"}));
  ASSERT_THAT(Job().crawl({site.url(), "--header", "accept: application/json", "--header",
                           "referer: http://mine.test/", "--header", "Accept-Encoding: identity"}),
              Exits(0));
  EXPECT_THAT(site.journal().requests_for("/next").at(0).head,
              AllOf(HasSubstr("application/json"), HasSubstr("mine.test"), HasSubstr("identity"),
                    Not(HasSubstr("*/*")), Not(HasSubstr("gzip")), Not(HasSubstr(site.url()))));
}

TEST(Referer, IsThePageWithinItsOriginAndOnlyTheOriginOutside) {
  Site site;
  const Site other;
  site.on("/a?q=1", html("<img src=/own.png><img src=" + other.url("/their.png") + '>'));
  const std::string seed = "http://ann:hush@" + site.host() + "/a?q=1#part";
  ASSERT_THAT(Job().crawl({seed, "--assets"}), Exits(0));
  EXPECT_EQ(header_sent(site, "/a?q=1", "Referer"), "");
  EXPECT_EQ(header_sent(site, "/own.png", "Referer"), site.url("/a?q=1"));
  EXPECT_EQ(header_sent(other, "/their.png", "Referer"), site.url("/"));
}

TEST(KeptConnection, ThatProvesDeadCostsNoTryAndTheResendKeepsTheDelay) {
  Site site;
  site.on("/", page_linking({"/next"}));
  site.in_turn("/next", {raw(""), text("whole")});
  Job job;
  ASSERT_THAT(job.crawl({site.url(), "--delay", "300ms", "--retries", "0", "--threads", "1"}),
              Exits(0));
  EXPECT_EQ(job.response(site.url("/next")).payload(), "whole");
  const std::vector<Request> requests = site.journal().requests_for("/next");
  ASSERT_THAT(requests, SizeIs(2));
  EXPECT_GE(requests[1].time - requests[0].time, 280ms);
}

TEST(KeptConnection, ThatAUrlAlwaysBreaksIsNoExcuseForEver) {
  Site site;
  site.on("/", page_linking({"/fatal"}));
  site.on("/fatal", raw(""));
  Job job;
  ASSERT_THAT(job.crawl({site.url(), "--retries", "0", "--threads", "1"}), Exits(0));
  EXPECT_THAT(site.journal().requests_for("/fatal"), SizeIs(2));
  EXPECT_NE(job.page(site.url("/fatal")).error, "");
}

TEST(Addresses, AreTriedInTurn) {
  const Web web({.pages = 5});
  Job job;
  ASSERT_THAT(job.crawl({web.url_at("a.test"), "--resolve", "a.test:*:127.0.0.2,127.0.0.1",
                         "--retries", "0"}),
              Exits(0));
  EXPECT_EQ(job.status().fetched, 5);
}

TEST(NameServer, ThatFailsForIpv4ForASecondLosesNoHost) {
  for (const bool has_ipv6_address : {false, true}) {
    const Web web({.pages = 5});
    Job job;
    job.dns.add("a.test");
    if (has_ipv6_address) job.dns.add("a.test", "::1");  // where nothing listens
    job.dns.fail("a.test");
    Process crawl(job.crawl_command({web.url_at("a.test")}));
    ASSERT_TRUE(eventually([&] { return job.dns.questions("a.test") > 0; }));
    std::this_thread::sleep_for(1s);
    job.dns.add("a.test");
    EXPECT_THAT(crawl.wait(), Exits(0));
    EXPECT_EQ(job.status().fetched, 5);
  }
}

// With this timeout, c-ares gives a question up after 14 s.
void expect_no_wait_without(Family silent, const std::string& address) {
  const Web web({.pages = 5}, {.address = address});
  Job job;
  job.dns.add("a.test", address);
  job.dns.ignore("a.test", silent);
  const Outcome outcome = job.crawl({web.url_at("a.test"), "--timeout", "30"});
  EXPECT_THAT(outcome, Exits(0));
  EXPECT_LT(outcome.wall, 10s);
  EXPECT_EQ(job.status().fetched, 5);
}

TEST(NameServer, ThatIsSilentAboutIpv6IsNotWaitedFor) {
  expect_no_wait_without(Family::ipv6, "127.0.0.1");
}

TEST(NameServer, ThatIsSilentAboutIpv4IsNotWaitedFor) {
  try {
    const Site probe("::1");
  } catch (const std::runtime_error&) {
    GTEST_SKIP() << "this machine has no IPv6 loopback";
  }
  expect_no_wait_without(Family::ipv4, "::1");
}

TEST(SystemResolver, SearchesOnlyForNamesOfOneLabelAndObeysTheHostsFile) {
  const std::string resolv_conf = "nameserver 127.0.0.1\nsearch corp.test\noptions ndots:5\n";
  if (!is_isolated(resolv_conf, "127.0.0.1 pinned.test\n")) return;
  DnsServer dns(53);
  for (const char* name : {"wiki.corp.test", "dead.test.corp.test", "live.test"}) dns.add(name);
  Site site;
  site.on("/", html("a page"));
  const Job job;
  run(job.command({"crawl", site.url_at("wiki"), site.url_at("dead.test"), site.url_at("live.test"),
                   site.url_at("pinned.test"), "--delay", "0", "--out", job.folder()}));
  for (const char* name : {"wiki", "live.test", "pinned.test"}) {
    EXPECT_EQ(job.page(site.url_at(name)).status, 200) << name;
  }
  EXPECT_THAT(job.page(site.url_at("dead.test")).error, HasSubstr("no such host name"));
  for (const char* name : {"dead.test.corp.test", "live.test.corp.test", "pinned.test"}) {
    EXPECT_EQ(dns.questions(name), 0) << name;
  }
}

// What a SOCKS proxy is asked to connect to in a crawl of a.test.
Strings socks_destinations(Job& job, const std::string& scheme, const Arguments& more = {}) {
  const Web web({.pages = 3});
  const SocksProxy proxy(web.port());
  EXPECT_THAT(job.crawl(Arguments{web.url_at("a.test"), "--proxy", scheme + proxy.host()} + more),
              Exits(0));
  EXPECT_EQ(job.status().fetched, 3);
  EXPECT_THAT(web.journal().requests(), Each(Field(&Request::host, StartsWith("a.test:"))));
  return proxy.destinations();
}

TEST(Socks, IsGivenTheAddressOfResolve) {
  for (const char* scheme : {"socks5://", "socks5h://"}) {
    Job job;
    EXPECT_THAT(socks_destinations(job, scheme, {"--resolve", "a.test:*:127.0.0.7"}),
                Each("127.0.0.7"));
  }
}

TEST(Socks, IsGivenTheAddressThatTheGuardJudgedUnlessItsSchemeSaysNames) {
  for (const auto& [scheme, destination] :
       {std::pair("socks5://", "127.0.0.8"), {"socks5h://", "a.test"}}) {
    Job job;
    job.dns.add("a.test", "127.0.0.8");
    EXPECT_THAT(socks_destinations(job, scheme), Each(StrEq(destination)));
  }
}

TEST(Socks, IsLeftANameThatWeCannotLookUp) {
  Job job;
  EXPECT_THAT(socks_destinations(job, "socks5://"), Each("a.test"));
}

TEST(HttpProxy, TunnelsToTheAddressOfResolveOrSaysWhyNot) {
  const Web web({.pages = 3});
  const Proxy proxy(web.port());
  const Arguments pinned = {web.url_at("a.test"), "--resolve", "a.test:*:127.0.0.7", "--retries",
                            "0"};
  ASSERT_THAT(Job().crawl(pinned + Arguments{"--proxy", proxy.url("")}), Exits(0));
  EXPECT_THAT(proxy.journal().requests().at(0).head, StartsWith("CONNECT 127.0.0.7:"));
  EXPECT_THAT(web.journal().requests(), Each(Field(&Request::host, StartsWith("a.test:"))));

  const Server strict([](const Request&) { return respond(403); });
  EXPECT_THAT(Job().crawl(pinned + Arguments{"--proxy", "http://ann:hush@" + strict.host()}),
              AllOf(Exits(1), Says("must allow CONNECT"), Not(Says("hush"))));
}

TEST(HttpProxy, WhoseUrlCannotBeReadIsNotQuoted) {
  const Site site;
  EXPECT_THAT(
      Job().crawl({site.url(), "--retries", "0", "--proxy", "http://ann:hush up@" + site.host()}),
      AllOf(Exits(1), Says("percent-encode"), Not(Says("hush"))));
}

}  // namespace
}  // namespace e2e
