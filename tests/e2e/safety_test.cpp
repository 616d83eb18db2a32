// What a page cannot make the crawler do: reach inside a network, leak a secret, or run away.
#include <fmt/core.h>

#include "tests/e2e/job.h"

namespace e2e {
namespace {

namespace fs = std::filesystem;

std::string repeated(std::string_view piece, int times) {
  std::string text;
  for (int i = 0; i < times; ++i) text += piece;
  return text;
}

TEST(AddressGuard, RefusesEveryWayToAHostThatWasNotNamed) {
  Site site;
  const Site inner("127.0.0.2");
  site.on("/robots.txt", text("Sitemap: " + inner.url("/sitemap.xml") + "\n"));
  site.on("/", page_linking({inner.url("/link"), "/moved", inner.url_at("inner.test", "/name"),
                             inner.url_at("pinned.test"), inner.url_at("0x7f.2", "/hex"),
                             inner.url_at("[::ffff:127.0.0.2]")}));
  site.on("/moved", redirect(inner.url("/redirect")));
  Job job;
  job.dns.add("inner.test", "127.0.0.2");
  EXPECT_THAT(job.crawl({site.url(), "--scope", "any", "--resolve",
                         fmt::format("pinned.test:{}:127.0.0.2", inner.port())}),
              AllOf(Exits(0), Says("--allow-net")));
  EXPECT_EQ(inner.journal().size(), 0);
  EXPECT_NE(job.page(inner.url_at("inner.test", "/name")).error, "");
  EXPECT_EQ(job.status().state, "complete");
}

TEST(AddressGuard, JudgesTheRedirectsOfRobotsTxt) {
  Site site;
  const Site inner("127.0.0.2");
  site.on("/robots.txt", redirect(inner.url("/rules")));
  EXPECT_FALSE(Job().crawl({site.url(), "--retries", "0"}).timed_out);
  EXPECT_THAT(site.journal().requests_for("/robots.txt"), Not(IsEmpty()));
  EXPECT_EQ(inner.journal().size(), 0);
}

TEST(AddressGuard, OpensForWhatAllowNetCoversAndNoMore) {
  Site site;
  const Site allowed("127.0.1.2");
  const Site beyond("127.0.2.2");
  site.on("/", page_linking({allowed.url(), beyond.url()}));
  ASSERT_THAT(Job().crawl({site.url(), "--scope", "any", "--allow-net", "127.0.1.0/24"}), Exits(0));
  EXPECT_THAT(allowed.journal().targets(), ElementsAre("/"));
  EXPECT_EQ(beyond.journal().size(), 0);
}

TEST(AddressGuard, TrustsALiteralAddressInASeedFileButNotAName) {
  const Site literal("127.0.0.2");
  const Site named("127.0.0.3");
  Job job;
  job.dns.add("listed.test", "127.0.0.3");
  const std::string list = job.file("seeds", literal.url() + "\n" + named.url_at("listed.test"));
  ASSERT_THAT(job.crawl({"--seeds", list}), Exits(0));
  EXPECT_THAT(literal.journal().targets(), ElementsAre("/"));
  EXPECT_EQ(named.journal().size(), 0);
}

// A crawl with three secrets, each of which has "hush" in it, stopped after one page and resumed.
class Secrets : public Test {
 protected:
  void SetUp() override {
    site_.on("/", page_linking({"/second", "/away", other_.url_at("other.test", "/linked")}));
    site_.on("/away", redirect(other_.url_at("other.test", "/redirected")));
    job_.dns.add("home.test");
    job_.dns.add("other.test");
    const std::string cookies = job_.file(
        "cookies.txt", "# Netscape HTTP Cookie File\nhome.test\tFALSE\t/\tFALSE\t0\tid\thush-2\n");
    first_ =
        job_.crawl({site_.url_at("ann:hush-3@home.test"), "--header", "X-Key: hush-1", "--cookies",
                    cookies, "--scope", "any", "--allow-net", "127.0.0.0/8", "--max-pages", "1"});
    ASSERT_THAT(first_, Exits(0));
    second_ = job_.resume({"--max-pages", "none"});
    ASSERT_THAT(second_, Exits(0));
  }

  // Whether the bytes hold a secret, plain or as Basic authentication spells the password.
  static bool leaks(std::string_view bytes) {
    return mentions(bytes, "hush") || mentions(bytes, basic);
  }

  static constexpr const char* basic = "YW5uOmh1c2gtMw==";
  Site site_;
  Site other_;
  Job job_;
  Outcome first_;
  Outcome second_;
};

TEST_F(Secrets, GoToTheSeedsSiteAlsoAfterAResumeAndToNoOther) {
  for (const char* target : {"/", "/second"}) {
    const Request request = site_.journal().requests_for(target).at(0);
    EXPECT_EQ(request.header("X-Key"), "hush-1") << target;
    EXPECT_EQ(request.header("Cookie"), "id=hush-2") << target;
    EXPECT_THAT(request.header("Authorization"), EndsWith(basic)) << target;
  }
  EXPECT_THAT(other_.journal().targets(), ElementsAre("/linked", "/redirected"));
  for (const auto& request : other_.journal().requests()) {
    EXPECT_FALSE(leaks(request.head)) << request.head;
  }
}

TEST_F(Secrets, StayOutOfRecordsExportsAndMessages) {
  for (const auto& record : job_.records()) {
    EXPECT_FALSE(leaks(record.block + PrintToString(record.fields))) << record.block;
  }
  for (const auto& outcome : {first_, second_, job_.why(site_.url_at("home.test", "/second")),
                              run(job_.command({"status", job_.folder(), "--json"})),
                              run(job_.command({"export", job_.folder(), "--format", "pages"}))}) {
    EXPECT_FALSE(leaks(outcome.out + outcome.err)) << outcome;
  }
}

TEST_F(Secrets, AreKeptInOneFileThatOnlyItsOwnerCanRead) {
  for (const auto& entry : fs::recursive_directory_iterator(job_.folder())) {
    if (!entry.is_regular_file() || entry.path().filename() == "secrets.json") continue;
    EXPECT_FALSE(leaks(read_file(entry.path()))) << entry.path();
  }
  EXPECT_EQ(fs::status(job_.folder() / "secrets.json").permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
}

// Crawls a site with one outsized page and one ordinary page after it, and returns the first.
Page crawl_past(const Reply& outsized) {
  Site site;
  site.on("/", page_linking({"/outsized", "/after"}));
  site.on("/outsized", outsized);
  Job job;
  EXPECT_THAT(job.crawl({site.url(), "--memory", "64M", "--retries", "0", "--max-pages", "10"}),
              Exits(0));
  EXPECT_EQ(job.page(site.url("/after")).status, 404);
  return job.page(site.url("/outsized"));
}

TEST(Outsized, HeadersFailThePageAlone) {
  EXPECT_NE(crawl_past(html("", {"X-Long: " + std::string(2 << 20, 'x')})).error, "");
  const Reply endless{
      .steps = {{"HTTP/1.1 200 OK\r\n"},
                {.bytes = repeated("X-More: x\r\n", 1000), .times = Step::forever}}};
  EXPECT_NE(crawl_past(endless).error, "");
}

TEST(Outsized, DecodedBodyMarksThePage) {
  // 16 GiB of spaces in some kilobytes.
  const std::string member = deflated(std::string(16 << 20, ' '));
  const std::string inner = deflated(repeated(member, 32));
  const Page page = crawl_past(html(repeated(inner, 32), {"Content-Encoding: gzip, gzip"}));
  EXPECT_EQ(page.status, 200);
  EXPECT_NE(page.warning, "");
}

TEST(Outsized, NumberOfLinksMarksThePage) {
  const Page page = crawl_past(html(repeated("<a href=/>", 1'000'000)));
  EXPECT_EQ(page.status, 200);
  EXPECT_NE(page.warning, "");
}

TEST(Outsized, SitemapIsMarked) {
  const std::string padding = deflated(repeated("<url></url>", 1 << 20));
  Site site;
  site.on("/sitemap.xml.gz", respond(200, deflated("<urlset>") + repeated(padding, 20)));
  Job job;
  ASSERT_THAT(job.crawl({site.url("/sitemap.xml.gz"), "--memory", "64M"}), Exits(0));
  EXPECT_NE(job.page(site.url("/sitemap.xml.gz")).warning, "");
}

TEST(Outsized, UrlsAreCountedAndTheLinksAfterThemFollowed) {
  Site site;
  site.on("/",
          page_linking({"/" + std::string(20'000, 'a'), "/" + std::string(2 << 20, 'b'), "/c"}));
  Job job;
  ASSERT_THAT(job.crawl({site.url()}), Exits(0));
  EXPECT_THAT(site.journal().targets(), ElementsAre("/", "/c"));
  int dropped = 0;
  for (const auto& [reason, count] : job.status().not_followed) dropped += count;
  EXPECT_EQ(dropped, 2);
}

TEST(Outsized, NestingAndMarkupThatBreaksTreeBuildersAreHarmless) {
  Site site;
  site.on("/", html(repeated("<div><b>", 200'000) + "<table><math><mi><![CDATA[x]]> y" +
                    "<table><svg><td><desc><select></table>" + anchors({"/after"})));
  ASSERT_THAT(Job().crawl({site.url()}), Exits(0));
  EXPECT_THAT(site.journal().targets(), ElementsAre("/", "/after"));
}

TEST(Terminal, NeverGetsAPagesControlCharacters) {
  const std::string escape = "\x1b]0;owned\x07\xC2\x9B";
  Site site;
  site.on("/robots.txt", text("User-agent: *\nDisallow: /no" + escape + "\n"));
  site.on("/", html("<title>" + escape + "</title>" + anchors({"/no" + escape, "/type", "/bad"})));
  site.on("/moved", redirect("gopher:" + escape));
  site.on("/type", respond(200, "", {"Content-Type: " + escape + "\xFF"}));
  site.on("/bad", raw("HTTP/1.1 " + escape + "\r\n\r\n"));
  Job job;
  Command crawl = job.crawl_command({site.url(), site.url("/moved"), "--retries", "0"});
  crawl.terminal = true;
  const Outcome crawled = run(crawl);
  ASSERT_THAT(crawled, Exits(0));
  std::vector<Outcome> outcomes = {crawled,
                                   run(job.command({"export", job.folder(), "--format", "pages"}))};
  for (const char* target : {"/", "/moved", "/type", "/bad", "/no%1B]0;owned%07%C2%9B"}) {
    outcomes.push_back(job.why(site.url(target)));
  }
  EXPECT_THAT(outcomes, Each(Not(AnyOf(Says("\x1b]"), Says("\x07"), Says("\xC2\x9B")))));
  EXPECT_THAT(job.pages(), SizeIs(4));
}

TEST(UsersCookies, StaySecretWhenTheSiteRenewsThem) {
  Site site;
  site.on("/", page_linking({"/second", site.url_at("cdn.home.test", "/other")},
                            {"Set-Cookie: id=hush-new; Domain=home.test",
                             "Set-Cookie: key=hush-too", "Set-Cookie: theme=dark"}));
  Headers large = numbered("Set-Cookie: large", 3);
  for (std::string& cookie : large) cookie += "=" + std::string(3000, 'x');
  site.on("/second", page_linking({"/third"}, large));
  Job job;
  job.dns.add("home.test");
  job.dns.add("cdn.home.test");
  // Without the dot that libcurl adds, and without an expiry.
  const std::string file = job.file("cookies.txt", "home.test\tTRUE\t/\tFALSE\t\tid\thush-old\n");
  ASSERT_THAT(job.crawl({site.url_at("home.test", "/"), "--cookies", file, "--header",
                         "Cookie: key=hush-old; more=hush", "--scope", "domain", "--allow-net",
                         "127.0.0.0/8"}),
              Exits(0));
  const auto sent = [&](const char* target) {
    return site.journal().requests_for(target).at(0).header("Cookie");
  };
  EXPECT_EQ(sent("/"), "id=hush-old; key=hush-old; more=hush");
  EXPECT_THAT(sent("/second"),
              AllOf(HasSubstr("id=hush-new"), HasSubstr("theme=dark"), Not(HasSubstr("hush-old"))));
  EXPECT_THAT(sent("/third"), AllOf(HasSubstr("id=hush-new"), HasSubstr("more=hush")));
  EXPECT_THAT(sent("/other"), Not(HasSubstr("hush")));
  for (const char* name : {"crawl.db", "crawl.db-wal"})
    EXPECT_FALSE(mentions(read_file(job.folder() / name), "hush"));
  for (const Record& record : job.records()) EXPECT_FALSE(mentions(record.http_head(), "hush"));
}

}  // namespace
}  // namespace e2e
