// Getting bytes from a server into a record, when the server or the way to it is awkward.
#include <fmt/core.h>

#include <set>

#include "tests/e2e/job.h"
#include "tests/support/nginx.h"
#include "tests/testweb/proxy.h"

namespace e2e {
namespace {

const std::string chunked_head =
    head(200, {"Content-Type: text/html", "Transfer-Encoding: chunked"});

TEST(Warc, PairsEachResponseWithTheRequestAsItWasSent) {
  const Web web({.pages = 5});
  Job job;
  ASSERT_THAT(job.crawl({web.url()}), Exits(0));
  std::set<std::string> ids;
  int requests = 0;
  for (const auto& record : job.records()) {
    EXPECT_TRUE(ids.insert(record.field("WARC-Record-ID")).second);
    if (record.type() != "request") continue;
    ++requests;
    const std::string target = record.url().substr(web.url("").size());
    EXPECT_EQ(record.block, web.journal().requests_for(target).at(0).head);
    const Record response = job.response(record.url());
    EXPECT_TRUE(record.field("WARC-Concurrent-To") == response.field("WARC-Record-ID") ||
                response.field("WARC-Concurrent-To") == record.field("WARC-Record-ID"));
    EXPECT_EQ(response.field("WARC-IP-Address"), "127.0.0.1");
  }
  EXPECT_EQ(requests, 1 + 5);
}

TEST(Warc, RollsOverAtItsSize) {
  const Web web({.pages = 200, .page_bytes = 4000});
  Job job;
  ASSERT_THAT(job.crawl({web.url(), "--warc-size", "50K"}), Exits(0));
  EXPECT_THAT(job.files("warc", ".warc.gz"), SizeIs(Gt(3)));
  EXPECT_TRUE(job.holds_exactly(web.urls()));
}

TEST(Warc, IsNotWrittenWithStoreNone) {
  const Web web({.pages = 20});
  Job job;
  ASSERT_THAT(job.crawl({web.url(), "--store", "none"}), Exits(0));
  EXPECT_THAT(job.files("warc", ""), IsEmpty());
  EXPECT_THAT(job.pages(), AllOf(SizeIs(20), Each(Field(&Page::digest, ""))));
  EXPECT_THAT(job.verify(), Exits(0));
}

TEST(Warc, HoldsTheSamePayloadHoweverItWasChunked) {
  const std::string body = "<p>" + std::string(5000, 'x');
  Site site;
  site.on("/0", raw(chunked_head + chunked(body, 7), Ending::keep_alive));
  site.on("/1", raw(chunked_head + chunked(body, 4096), Ending::keep_alive));
  site.on("/2", raw(head(200, {"Content-Type: text/html"}) + body, Ending::close));
  Job job;
  ASSERT_THAT(job.crawl(numbered(site.url(), 3)), Exits(0));
  EXPECT_TRUE(job.response(site.url("/0")).payload() == body);
  EXPECT_EQ(job.status().revisits, 2);
  for (const Record& record : job.records()) {
    EXPECT_FALSE(mentions(record.block, "\nTransfer-Encoding:")) << record.http_head();
  }
}

TEST(Warc, HoldsTheFinalAnswerAfterEarlyHints) {
  Site site;
  site.on("/", raw(head(103, {"Link: </a.css>; rel=preload"}) + chunked_head +
                   "2\r\nhi\r\n0\r\nTrailing: yes\r\n\r\n"));
  Job job;
  ASSERT_THAT(job.crawl({site.url()}), Exits(0));
  EXPECT_THAT(job.response(site.url()).http_head(), StartsWith("HTTP/1.1 200"));
  EXPECT_EQ(job.response(site.url()).payload(), "hi");
  EXPECT_EQ(job.page(site.url()).status, 200);
}

TEST(Warc, HoldsBodiesLargerThanTheMemoryBudgetAllowsWhole) {
  Site site;
  site.otherwise(download(20));
  Job job;
  const Strings urls = numbered(site.url(), 4);
  ASSERT_THAT(job.crawl(urls + Arguments{"--memory", "64M", "--per-host", "4"}), Exits(0));
  EXPECT_TRUE(job.holds_exactly(urls));
  EXPECT_THAT(job.pages(), Each(Field(&Page::bytes, 20 << 20)));
}

// Answers that break off. Each is served by a site of its own, so their back-offs overlap.
std::vector<Reply> cut_answers() {
  return {raw(head(200, {"Content-Length: 900"}) + std::string(100, 'x')),
          raw(chunked_head + "5\r\nhello\r\n")};
}

TEST(BrokenAnswer, IsTriedAgainAndOnlyTheWholeOneIsStored) {
  auto faults = cut_answers();
  faults.push_back(raw("", Ending::reset));
  faults.push_back(raw("", Ending::hang));
  std::vector<Site> sites(faults.size());
  Arguments seeds;
  for (std::size_t i = 0; i < faults.size(); ++i) {
    sites[i].in_turn("/", {faults[i], text("whole")});
    seeds.push_back(sites[i].url());
  }
  Job job;
  ASSERT_THAT(job.crawl(seeds + Arguments{"--timeout", "2"}), Exits(0));
  for (const auto& url : seeds) EXPECT_EQ(job.response(url).payload(), "whole");
}

TEST(BrokenAnswer, IsNeverStoredAsComplete) {
  for (const auto& fault : cut_answers()) {
    Site site;
    site.on("/", page_linking({"/cut"}));
    site.on("/cut", fault);
    Job job;
    ASSERT_THAT(job.crawl({site.url(), "--retries", "1"}), Exits(0));
    EXPECT_THAT(site.journal().requests_for("/cut"), SizeIs(2));
    EXPECT_NE(job.response(site.url("/cut")).field("WARC-Truncated"), "");
    EXPECT_NE(job.page(site.url("/cut")).error, "");
    EXPECT_EQ(job.status().failed, 1);
  }
}

TEST(BrokenAnswer, ThatNeverEndsIsCutAtMaxBody) {
  Site site;
  site.on("/", Reply{.steps = {{head(200, {"Content-Type: text/html"})},
                               {.bytes = std::string(65536, 'x'), .times = Step::forever}}});
  Job job;
  job.crawl({site.url(), "--max-body", "2MiB"});
  const Record record = job.response(site.url());
  EXPECT_EQ(record.field("WARC-Truncated"), "length");
  EXPECT_EQ(record.payload().size(), 2 << 20);
  EXPECT_NE(job.page(site.url()).error + job.page(site.url()).warning, "");
  EXPECT_THAT(site.journal().requests_for("/"), SizeIs(1));
}

TEST(BrokenAnswer, ThatTricklesIsCutByTheTimeout) {
  Site site;
  site.on("/", Reply{.steps = {{head(200, {}) + "x"}, {"x", 1s, Step::forever}}});
  Job job;
  EXPECT_FALSE(job.crawl({site.url(), "--timeout", "2", "--retries", "0"}).timed_out);
  EXPECT_EQ(job.response(site.url()).field("WARC-Truncated"), "time");
}

TEST(SlowAnswer, ThatMakesRealProgressOutlastsTheTimeout) {
  Site site;
  site.on("/", Reply{.steps = {{head(200, {"Content-Length: 3000000"})},
                               {std::string(100'000, 'x'), 100ms, 30}}});
  Job job;
  ASSERT_THAT(job.crawl({site.url(), "--timeout", "2", "--retries", "0"}), Exits(0));
  EXPECT_EQ(job.page(site.url()).error, "");
}

TEST(Connection, IsKeptAliveAndServesManyPages) {
  // A proxy notes only the first request of each connection.
  const Web web({.pages = 50});
  const Proxy proxy(web.port());
  Job job;
  ASSERT_THAT(job.crawl({proxy.url(), "--threads", "1"}), Exits(0));
  EXPECT_EQ(job.status().fetched, 50);
  EXPECT_LT(proxy.journal().size(), 5);
}

TEST(Connection, WorksOverIpv6) {
  std::unique_ptr<Web> web;
  try {
    web = std::make_unique<Web>(Shape{.pages = 10}, ServerOptions{.address = "::1"});
  } catch (const std::runtime_error&) {
    GTEST_SKIP() << "this machine has no IPv6 loopback";
  }
  Job job;
  ASSERT_THAT(job.crawl({web->url()}), Exits(0));
  EXPECT_TRUE(job.holds_exactly(web->urls()));
}

TEST(Connection, CountStaysWithinTheOpenFileLimit) {
  const Web web({.hosts = 300, .pages = 2, .cross_host = 1, .latency = 20ms});
  Job job;
  Command command = job.crawl_command({web.url(), "--scope", "any", "--allow-net", "127.0.0.0/8",
                                       "--retries", "0", "--threads", "2"});
  command.words = Arguments{"/bin/sh", "-c", "ulimit -n 128 && exec \"$@\"", "sh"} + command.words;
  ASSERT_THAT(run(command), Exits(0));
  EXPECT_TRUE(job.holds_exactly(web.urls()));
}

TEST(Names, AreLookedUpOnceForManyPages) {
  const Web web({.pages = 50});
  Job job;
  job.dns.add("site.test");
  ASSERT_THAT(job.crawl({web.url_at("site.test"), "--threads", "4", "--per-host", "4"}), Exits(0));
  EXPECT_EQ(job.status().fetched, 50);
  EXPECT_EQ(job.dns.questions("site.test"), 1);
}

TEST(Names, ThatDoNotExistFailForGood) {
  const Site site;
  Job job;
  EXPECT_THAT(job.crawl({site.url_at("nowhere.test")}), AllOf(Exits(1), Says("nowhere.test")));
  const Page page = job.page(site.url_at("nowhere.test"));
  EXPECT_EQ(page.status, 0);
  EXPECT_NE(page.error, "");
  EXPECT_EQ(job.status().failed, 1);
}

TEST(Names, ThatGetNoAnswerStallNothing) {
  const Web web({.pages = 50});
  Job job;
  Arguments seeds;
  for (const auto& name : numbered("mute", 20)) {
    job.dns.ignore(name + ".test");
    seeds.push_back(web.url_at(name + ".test"));
  }
  const Process crawl(
      job.crawl_command(seeds + Arguments{web.url(), "--threads", "1", "--timeout", "600"}));
  ASSERT_TRUE(job.reaches(50));
  EXPECT_EQ(job.status().queued, 20);
}

TEST(Names, GivenWithResolveAreNotLookedUp) {
  const Web web({.pages = 5});
  Job job;
  ASSERT_THAT(job.crawl({web.url_at("pinned.test"), "--resolve",
                         fmt::format("pinned.test:{}:127.0.0.1", web.port())}),
              Exits(0));
  EXPECT_EQ(job.status().fetched, 5);
  EXPECT_EQ(job.dns.questions("pinned.test"), 0);
}

TEST(ProxyOption, CarriesEveryRequest) {
  const Web behind({.pages = 5});
  const Proxy proxy(behind.port());
  const Site direct;
  Job job;
  ASSERT_THAT(job.crawl({direct.url(), "--proxy", proxy.url("")}), Exits(0));
  EXPECT_THAT(behind.journal().requests(),
              AllOf(SizeIs(2 + 5), Each(Field(&Request::head, StartsWith("GET " + direct.url())))));
  EXPECT_EQ(direct.journal().size(), 0);
}

TEST(ProxyOption, IsNotTakenFromTheEnvironment) {
  const Web web({.pages = 5});
  const Proxy proxy(web.port());
  Job job;
  job.environment = {{"http_proxy", proxy.url("")}, {"ALL_PROXY", proxy.url("")}, {"no_proxy", ""}};
  ASSERT_THAT(job.crawl({web.url()}), Exits(0));
  EXPECT_EQ(proxy.journal().size(), 0);
}

class Tls : public Test {
 protected:
  void SetUp() override {
    if (!Nginx::installed()) GTEST_SKIP() << "install nginx and openssl";
    job_.file("site/index.html", anchors(numbered("/page", 20) + Strings{"/down"}));
    const std::string directives = fmt::format(
        "location /page {{ return 200 'a page'; }} location = /down {{ return 302 {}; }}",
        plain_.url_at("secure.test", "/plain"));
    nginx_ =
        std::make_unique<Nginx>(NginxOptions{job_.scratch() / "site", "secure.test", directives});
    job_.dns.add("secure.test");
    trusting_ = {nginx_->tls_url("/"), "--cacert", nginx_->certificate()};
  }

  Job job_;
  Site plain_;
  std::unique_ptr<Nginx> nginx_;
  Arguments trusting_;
};

TEST_F(Tls, SpeaksHttp2AndStoresRecordsThatReadersTake) {
  ASSERT_THAT(job_.crawl(trusting_ + Arguments{"--per-host", "4"}), Exits(0));
  EXPECT_THAT(nginx_->take_log(),
              AllOf(SizeIs(2 + 22), Each(Field(&Access::protocol, "HTTP/2.0"))));
  const Record record = job_.response(nginx_->tls_url("/page7"));
  EXPECT_THAT(record.http_head(), StartsWith("HTTP/1.1 200"));
  EXPECT_EQ(record.field("WARC-Protocol"), "h2");
  EXPECT_EQ(record.payload(), "a page");
}

TEST_F(Tls, RefusesACertificateThatNobodyVouchesFor) {
  EXPECT_THAT(job_.crawl({nginx_->tls_url("/")}), AllOf(Exits(1), Says("certificate")));
  EXPECT_THAT(nginx_->take_log(), IsEmpty());
  ASSERT_THAT(job_.resume({"--cacert", nginx_->certificate()}), Exits(0));
  EXPECT_EQ(job_.status().fetched, 22);
}

TEST_F(Tls, RefusesACertificateForAnotherName) {
  job_.dns.add("other.test");
  trusting_[0] = fmt::format("https://other.test:{}/", nginx_->tls_port());
  EXPECT_THAT(job_.crawl(trusting_), AllOf(Exits(1), Says("certificate")));
  EXPECT_THAT(nginx_->take_log(), IsEmpty());
}

TEST_F(Tls, TunnelsThroughAProxy) {
  const Proxy proxy(nginx_->tls_port());
  ASSERT_THAT(job_.crawl(trusting_ + Arguments{"--proxy", proxy.url("")}), Exits(0));
  EXPECT_THAT(proxy.journal().requests().at(0).head, StartsWith("CONNECT secure.test:"));
  EXPECT_THAT(job_.response(nginx_->tls_url("/")).http_head(), HasSubstr("text/html"));
}

TEST_F(Tls, KeepsSecretsFromGoingDownToHttp) {
  const Arguments secret = {"--header", "Authorization: Bearer hush", "--scope", "any"};
  ASSERT_THAT(job_.crawl(trusting_ + secret), Exits(0));
  EXPECT_THAT(nginx_->take_log(), Contains(Field(&Access::authorization, "Bearer hush")));
  EXPECT_THAT(plain_.journal().requests(),
              AllOf(SizeIs(2), Each(Field(&Request::head, Not(HasSubstr("hush"))))));
}

TEST_F(Tls, FallsBackFromAnHttp2ThatFails) {
  Nginx broken({job_.scratch() / "site", "secure.test", "add_header Upgrade h2 always;"});
  ASSERT_THAT(job_.crawl({broken.tls_url("/"), "--cacert", broken.certificate()}), Exits(0));
  EXPECT_EQ(job_.status().fetched, 22);
  EXPECT_EQ(broken.take_log().back().protocol, "HTTP/1.1");
}

TEST(NameServer, ThatFailsDoesNotMeanThatTheNameIsMissing) {
  const Web web({.pages = 3});
  Job job;
  job.dns.add("a.test");
  job.dns.fail("a.test");
  EXPECT_THAT(job.crawl({web.url_at("a.test", "/"), "--retries", "0"}), Exits(1));
  EXPECT_EQ(job.status().queued, 1);
}

TEST(FoldedHeader, IsOneLine) {
  Site site;
  site.on("/", respond(302, "", {"Location:\r\n /there"}));
  ASSERT_THAT(Job().crawl({site.url()}), Exits(0));
  EXPECT_THAT(site.journal().targets(), ElementsAre("/", "/there"));
}

TEST(FiftyCookies, InOneAnswerCostNoOthers) {
  Site site;
  Headers many = numbered("Set-Cookie: c", 60);
  for (std::string& cookie : many) cookie += "=1";
  site.on("/", page_linking({"/many"}, {"Set-Cookie: session=1"}));
  site.on("/many", page_linking({"/next"}, many));
  ASSERT_THAT(Job().crawl({site.url(), "--threads", "1"}), Exits(0));
  EXPECT_THAT(site.journal().requests_for("/next").at(0).header("Cookie"), HasSubstr("session=1"));
}

TEST(SlowAnswer, OfUnstatedLengthIsCutOnlyIfItIsAStream) {
  Site site;
  for (const std::string type : {"text/csv", "audio/mpeg"}) {
    site.on("/" + type,
            Reply{{{head(200, {"Content-Type: " + type})}, {std::string(10'000, 'x'), 20ms, 600}},
                  Ending::close});
  }
  Job job;
  job.crawl(
      {site.url("/text/csv"), site.url("/audio/mpeg"), "--timeout", "0.5", "--per-host", "2"});
  EXPECT_EQ(job.page(site.url("/text/csv")).bytes, 6'000'000);
  EXPECT_THAT(job.page(site.url("/audio/mpeg")).warning, HasSubstr("had not ended"));
}

}  // namespace
}  // namespace e2e
