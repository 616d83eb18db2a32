#include <fmt/core.h>

#include <csignal>

#include "tests/e2e/json_lines.h"
#include "tests/support/nginx.h"

namespace e2e {
namespace {

class Check : public Test {
 protected:
  Check() {
    std::filesystem::create_directory(job.scratch() / "tmp");
    job.environment["TMPDIR"] = job.scratch() / "tmp";
  }
  ~Check() override { EXPECT_TRUE(std::filesystem::is_empty(job.scratch() / "tmp")); }

  Command command(const Arguments& arguments) const {
    return job.command(
        Arguments{"check", "--delay", "0", "--retries", "0", "--dns-server", job.dns.address()} +
        arguments);
  }
  Outcome check(const Arguments& arguments = {}) const {
    return run(command(Arguments{site.url()} + arguments));
  }

  Job job;
  Site site;
  Site other;
};

TEST_F(Check, ListsEachDeadTargetWithAllItsSources) {
  site.on("/robots.txt", text("Sitemap: /map.xml"));
  site.on("/map.xml", text(site.url("/listed")));
  site.on("/", html("<link rel=stylesheet href=a.css><link rel=license href=/l><link rel=pingback "
                    "href=/rpc><q cite=/q></q><a href=/a>A</a><a href=/gone>First</a><img "
                    "src=/i.png alt=Logo><a href=/moved></a>"
                    "<a href=/loop></a><a href='http://[x'></a><a href=/error></a><a "
                    "href=mailto:a@b.test></a><a href=/ftp></a>"));
  site.on(
      "/a",
      html(
          "<meta name=robots content=nofollow><a href=/gone#x>Second</a><a href=/gone>Second</a>"));
  site.on("/a.css", respond(200, "b { background: url(b.png) }", {"Content-Type: text/css"}));
  site.on("/moved", redirect("/nowhere"));
  site.on("/loop", redirect("/loop"));
  site.on("/ftp", redirect("ftp://a.test/"));
  site.on("/error", respond(500));

  const Outcome outcome = check({"--json"});
  ASSERT_THAT(outcome, Exits(1));
  const json found = json::parse(outcome.out);
  EXPECT_THAT(column(found["dead"], "url"),
              ElementsAre(site.url("/b.png"), site.url("/error"), site.url("/gone"),
                          site.url("/i.png"), site.url("/l"), site.url("/listed"),
                          site.url("/loop"), site.url("/moved"), site.url("/q"), "http://[x"));
  EXPECT_EQ(
      found["dead"][0],
      json::parse(fmt::format(
          R"({{"url":"{0}gone","status":404,"reason":"status 404","sources":[{{"url":"{0}","text":"First"}},{{"url":"{0}a","text":"Second"}}]}})",
          site.url())));
  EXPECT_THAT(check(), AllOf(Exits(1), Says("on " + site.url() + "  \"Logo\""),
                             Says("after a redirect to " + site.url("/nowhere")),
                             Says("on " + site.url("/map.xml"))));
}

TEST_F(Check, KnowsAnchorsAsBrowsersDo) {
  site.on("/",
          html("<p id=here>" +
               anchors({"#here", "#", "#TOP", "#!/route", "#:~:text=a", "#missing", "/a#caf%C3%A9",
                        "/a#café", "/a#named", "/a#Named", "/moved#named", "/moved#lost",
                        "/renamed#old", "/a.pdf#page=2", "/refresh#x", other.url("/#js")})));
  site.on("/a", html("<meta charset=utf-8><h1 id=café></h1><a name=named></a>"));
  site.on("/moved", redirect("/a"));
  site.on("/renamed", redirect("/a#named"));
  site.on("/a.pdf", respond(200, "%PDF", {"Content-Type: application/pdf"}));
  site.on("/refresh", html("<meta http-equiv=refresh content='0;/a'>"));
  other.on("/", html("empty"));
  const json found = json::parse(check({"--json"}).out);
  EXPECT_THAT(column(found["dead"], "url"),
              ElementsAre(site.url("/#missing"), site.url("/a#Named"), site.url("/moved#lost")));
  EXPECT_THAT(column(found["doubtful"], "url"), ElementsAre(other.url("/#js")));
}

TEST_F(Check, AsksForEachOutsideLinkOnceAndGoesNoFurther) {
  const ReservedPort closed;
  const std::string down = fmt::format("http://127.0.0.1:{}/", closed.number);
  site.on("/", page_linking({"/a", other.url("/page"), other.url("/gone"), other.url("/file"),
                             down + "1", down + "2", "http://nowhere.test/"}));
  site.on("/a", page_linking({other.url("/page")}));
  other.on("/robots.txt", text("Sitemap: /map.xml"));
  other.on("/page", html("<a href=/gone></a><a href=/further></a><img src=/i.png>"));
  other.on("/file", download(2000));
  const json found = json::parse(check({"--json", "--out", job.folder()}).out);
  EXPECT_THAT(other.journal().targets(), ElementsAre("/file", "/gone", "/page"));
  EXPECT_THAT(
      column(found["dead"], "url"),
      UnorderedElementsAre(other.url("/gone"), down + "1", down + "2", "http://nowhere.test/"));
  for (const json& finding : found["dead"])
    EXPECT_THAT(column(finding["sources"], "url"), ElementsAre(site.url()));
  EXPECT_LT(job.status().bytes, 1 << 20);
  EXPECT_THAT(check({"--out", job.folder()}), AllOf(Exits(2), Says("finished check")));
}

TEST_F(Check, WhatIsBlockedIsNotDead) {
  const Site guarded("127.0.0.2");
  Site limited;
  site.on("/robots.txt", text("User-agent: *\nDisallow: /private"));
  site.on("/", page_linking({"/401", "/403", "/429", "/private", guarded.url(), other.url(),
                             limited.url("/1"), limited.url("/2")}));
  for (const int status : {401, 403, 429}) site.on(fmt::format("/{}", status), respond(status));
  other.on("/robots.txt", respond(503));
  limited.on("/robots.txt", respond(404));
  limited.otherwise(respond(429, "", {"Retry-After: 86400"}));
  const Outcome outcome = check({"--json", "--retries", "1"});
  ASSERT_THAT(outcome, Exits(0));
  EXPECT_THAT(json::parse(outcome.out)["blocked"], SizeIs(8));
  EXPECT_THAT(guarded.journal().requests(), IsEmpty());
}

TEST_F(Check, A503IsDeadOnlyOnTheSiteItselfAndWithoutRetryAfter) {
  site.on("/", page_linking({"/broken", "/later", other.url("/busy")}));
  site.on("/broken", respond(503));
  site.on("/later", respond(503, "", {"Retry-After: 0"}));
  other.on("/busy", respond(503));
  const json found = json::parse(check({"--json"}).out);
  EXPECT_THAT(column(found["dead"], "url"), ElementsAre(site.url("/broken")));
  EXPECT_THAT(column(found["blocked"], "url"),
              UnorderedElementsAre(site.url("/later"), other.url("/busy")));
}

TEST_F(Check, ASiteThatGoesDownForMaintenanceIsBlocked) {
  site.on("/robots.txt", respond(404));
  site.on("/", page_linking({"/1", "/2", "/3"}));
  site.otherwise(respond(503, "", {"Retry-After: 86400"}));
  EXPECT_THAT(check({"--retries", "1"}), AllOf(Exits(0), Says("rate-limited (3)")));
}

TEST_F(Check, DoesNotTakeOverACrawl) {
  site.on("/", page_linking({"/hang"}));
  site.on("/hang", raw("", Ending::hang));
  ASSERT_THAT(job.crawl({site.url(), "--skip-files", "--max-duration", "1"}), Exits(0));
  const std::string database = read_file(job.folder() / "crawl.db");
  EXPECT_THAT(check({"--out", job.folder()}), AllOf(Exits(2), Says("holds a crawl")));
  EXPECT_TRUE(read_file(job.folder() / "crawl.db") == database);
}

TEST_F(Check, ThatWasStoppedAfterItsCrawlGivesItsVerdictWhenRunAgain) {
  site.on("/", page_linking({"/gone"}));
  const Command kept = command({site.url(), "--out", job.folder(), "--output", "verdict.txt"});
  ASSERT_THAT(run(with_fault(kept, {"kill", "write " + (job.scratch() / "verdict").string()})),
              Exits(-SIGKILL));
  const size_t requests = site.journal().size();
  EXPECT_THAT(run(kept), Exits(1));
  EXPECT_THAT(read_file(job.scratch() / "verdict.txt"), HasSubstr(site.url("/gone")));
  EXPECT_EQ(site.journal().size(), requests);
  EXPECT_THAT(run(kept), AllOf(Exits(2), Says("finished check")));
  EXPECT_THAT(read_file(job.scratch() / "verdict.txt"), HasSubstr(site.url("/gone")));
}

TEST_F(Check, AStagingSiteThatSaysNofollowIsCheckedAllTheSame) {
  site.on("/", html("<meta name=robots content=noindex,nofollow><a href=/gone></a>"));
  EXPECT_THAT(check(), AllOf(Exits(1), Says("/gone")));
}

TEST_F(Check, SaysWhatALimitLeftUnchecked) {
  site.on("/", page_linking({"/gone", "/skip"}));
  EXPECT_THAT(check({"--max-pages", "1", "--exclude", "skip"}),
              AllOf(Exits(0), Says("Not checked: 1 excluded, 2 not reached")));
}

TEST_F(Check, FailsWhenItCouldReadNoPage) {
  EXPECT_THAT(check(), AllOf(Exits(1), Says("status 404")));
  site.on("/", respond(403));
  EXPECT_THAT(check(), AllOf(Exits(1), Says("nothing was checked")));
}

TEST_F(Check, PagesTextStaysTextInJunitAndOnTheTerminal) {
  site.on("/", html("<meta charset=utf-8><a href='/gone?a&b'>]]&gt;&lt;x&gt;\x1b[2J\uFFFF</a><a "
                    "href=/403></a>"));
  site.on("/403", respond(403));
  ASSERT_THAT(check({"--format", "junit", "--output", "junit.xml"}), Exits(1));
  const Outcome parsed =
      run({{"/usr/bin/python3", "-c",
            "import sys, xml.etree.ElementTree as t; s = t.parse(sys.argv[1]).find('testsuite');"
            "print(s.get('tests'), s.get('failures'), s.get('skipped'), s.find('*/failure').text)",
            job.scratch() / "junit.xml"}});
  EXPECT_THAT(parsed.out, StartsWith("3 1 1 on " + site.url() + "  \"]]><x>")) << parsed;
  EXPECT_THAT(check().out, Not(HasSubstr("\x1b")));
}

TEST_F(Check, LeavesNothingBehindWhenInterrupted) {
  site.on("/", raw("", Ending::hang));
  Process process(command({site.url()}));
  ASSERT_TRUE(eventually([&] { return !site.journal().requests_for("/").empty(); }));
  process.signal(SIGINT);
  EXPECT_THAT(process.wait(), Exits(130));
}

TEST_F(Check, FindsTheBrokenLinksOfPythonsManualAndNoOthers) {
  const Nginx nginx({.root = python_docs});
  const json found = json::parse(run(command({nginx.url("/index.html"), "--json", "--per-host", "8",
                                              "--include", "^" + nginx.url("/")}))
                                     .out);
  EXPECT_GT(found["pages"], 500);
  // Debian ships the change log compressed.
  EXPECT_THAT(column(found["dead"], "url"), Contains(nginx.url("/whatsnew/changelog.html")));
  for (const std::string& url : column(found["dead"], "url")) {
    const std::string target = url.substr(nginx.url("").size());
    const std::string path = python_docs + target.substr(0, target.find('#'));
    if (!std::filesystem::exists(path)) continue;
    ASSERT_THAT(target, HasSubstr("#"));
    EXPECT_THAT(read_file(path),
                Not(HasSubstr("id=\"" + target.substr(target.find('#') + 1) + "\"")));
  }
}

TEST_F(Check, ASiteThatIsDownBehindItsGatewayIsDead) {
  site.on("/", page_linking({other.url("/page")}));
  other.otherwise(respond(502));
  EXPECT_THAT(check({"--allow-net", "127.0.0.0/8"}), AllOf(Exits(1), Says("502")));
}

}  // namespace
}  // namespace e2e
