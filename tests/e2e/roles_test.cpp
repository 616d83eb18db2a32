// What a crawl fetches must not depend on how a URL was first met, or on the rules of that moment.
#include "tests/e2e/job.h"

namespace e2e {
namespace {

Reply xml(std::string_view body, const std::string& type = "application/xml") {
  return respond(200, body, {"Content-Type: " + type});
}

std::string urlset(const std::string& url) {
  return "<urlset xmlns=\"http://www.sitemaps.org/schemas/sitemap/0.9\"><url><loc>" + url +
         "</loc></url></urlset>";
}

Reply image() {
  return respond(200, "GIF89a", {"Content-Type: image/gif"});
}

class TwoSites : public Test {
 protected:
  Outcome crawl(const Arguments& more = {}) const {
    return job.crawl(Arguments{a.url(), "--allow-net", "127.0.0.0/8"} + more);
  }

  Site a;
  Site b{"127.0.0.2"};
  Job job;
};

using Roles = TwoSites;

TEST_F(Roles, AnOutsideLinkThatProvesToBeASitemapIsRead) {
  a.on("/robots.txt", text("Sitemap: /s.xml\n"));
  a.on("/", page_linking({"/index.xml", b.url("/list")}));
  a.on("/index.xml", xml(urlset(a.url("/one"))));
  b.on("/list", text(a.url("/two") + "\n"));
  // By then the link has been fetched.
  a.on("/s.xml", [&](const Request&) { return delayed(700ms, redirect(b.url("/list"))); });
  EXPECT_THAT(crawl({"--outside-links"}), Exits(0));
  EXPECT_THAT(a.journal().targets(), IsSupersetOf({"/one", "/two"}));
  EXPECT_THAT(job.verify(), Exits(0));
}

TEST_F(Roles, AnOutsideLinkThatBecomesASeedIsCrawled) {
  a.on("/", page_linking({b.url(), b.url("/known")}));
  b.on("/", page_linking({"/b1"}));
  b.on("/known", page_linking({"/b2"}));
  EXPECT_THAT(crawl({"--outside-links"}), Exits(0));
  EXPECT_THAT(job.resume({b.url()}), Exits(0));
  EXPECT_THAT(b.journal().targets(), IsSupersetOf({"/b1", "/b2"}));
  EXPECT_EQ(b.journal().requests_for("/sitemap.xml").size(), 1);
  EXPECT_EQ(job.page(b.url()).depth, 0);
  EXPECT_EQ(a.journal().targets().size(), 1);
  EXPECT_THAT(job.verify(), Exits(0));
}

TEST_F(Roles, ALinkThatIsEmbeddedLaterFollowsItsRedirectsAsAnAsset) {
  for (const auto wait : {0ms, 600ms}) {
    a.on("/", page_linking({"/photo/7", "/album"}));
    a.on("/photo/7", redirect("/media/7"));
    a.on("/media/7", delayed(600ms - wait, redirect(b.url("/7"))));
    a.on("/album", delayed(wait, html("<img src=/photo/7>")));
    b.on("/7", image());
    Job own;
    EXPECT_THAT(own.crawl({a.url(), "--assets", "--per-host", "4", "--allow-net", "127.0.0.0/8"}),
                Exits(0));
    EXPECT_EQ(own.page(b.url("/7")).status, 200);
    EXPECT_THAT(own.verify(), Exits(0));
  }
}

TEST_F(Roles, AnAssetThatBecomesASeedIsCrawledThoughNoLinkToItWouldBe) {
  a.on("/", html("<object data=" + b.url("/viewer") + "></object>"));
  b.on("/viewer", page_linking({"/docs/1"}));
  EXPECT_THAT(crawl({"--assets"}), Exits(0));
  EXPECT_THAT(b.journal().targets(), ElementsAre("/viewer"));
  EXPECT_THAT(job.resume({b.url("/viewer"), "--include", "/docs/"}), Exits(0));
  EXPECT_THAT(b.journal().targets(), Contains("/docs/1"));
  EXPECT_THAT(job.verify(), Exits(0));
}

using Rules = TwoSites;

TEST_F(Rules, ThatAreLiftedLetAResumeFetchWhatTheyLeftOutAndNothingTwice) {
  a.on("/", page_linking({"/shy", "/excluded", b.url("/blocked")}));
  a.on("/shy", page_linking({"/behind"}, {"X-Robots-Tag: nofollow"}));
  const std::string blocklist = job.file("blocklist.txt", "127.0.0.2\n");
  EXPECT_THAT(crawl({"--scope", "any", "--blocklist", blocklist, "--exclude", "excluded", "--store",
                     "none"}),
              Exits(0));
  EXPECT_THAT(a.journal().targets(), ElementsAre("/", "/shy"));

  job.file("blocklist.txt", "");
  EXPECT_THAT(job.resume(), Exits(0));
  EXPECT_THAT(b.journal().targets(), ElementsAre("/blocked"));
  EXPECT_THAT(job.resume({"--exclude", ""}), Exits(0));
  EXPECT_THAT(a.journal().targets(), ElementsAre("/", "/excluded", "/shy"));
  EXPECT_THAT(job.resume({"--ignore-nofollow"}),
              AllOf(Says("The job is complete"), Not(Says("not followed"))));
  EXPECT_THAT(a.journal().targets(), ElementsAre("/", "/behind", "/excluded", "/shy"));
  EXPECT_EQ(job.page(a.url("/behind")).referrer, a.url("/shy"));
}

TEST_F(Rules, ThatChangeMakeARecrawlReadPagesThatWouldAnswer304) {
  a.on("/", [](const Request& request) {
    return request.header("if-none-match").empty()
               ? page_linking({"/behind"}, {"ETag: \"1\"", "X-Robots-Tag: nofollow"})
               : respond(304);
  });
  EXPECT_THAT(crawl(), Exits(0));
  EXPECT_THAT(run(job.command({"recrawl", job.folder(), "--ignore-nofollow"})), Exits(0));
  EXPECT_THAT(a.journal().targets(), Contains("/behind"));
}

TEST_F(Rules, APrefixSeedThatProvesToBeAFolderKeepsTheCrawlInIt) {
  a.on("/guide", redirect("/guide/"));
  a.otherwise(page_linking({"/guide/one", "/guide/two", "/blog/", "/", "/api/intro", "/api/more"}));
  EXPECT_THAT(
      job.crawl({a.url("/guide"), a.url("/api/intro"), "--scope", "prefix", "--max-pages", "3"}),
      Exits(0));
  EXPECT_THAT(job.resume({"--max-pages", "none"}), Exits(0));
  EXPECT_THAT(a.journal().targets(), ElementsAre("/api/intro", "/api/more", "/guide", "/guide/",
                                                 "/guide/one", "/guide/two"));
  EXPECT_THAT(a.journal().requests_for("/sitemap.xml"), IsEmpty());

  // Another seed of the same folder keeps it open.
  EXPECT_THAT(job.resume({a.url("/index.html")}), Exits(0));
  EXPECT_THAT(a.journal().targets(), Contains("/blog/"));
}

using Sitemaps = TwoSites;

TEST_F(Sitemaps, AreTriedInTheUsualPlaceOnceASiteIsCrawledWhole) {
  a.on("/", html("home"));
  a.on("/sitemap.xml", redirect("/wp-sitemap.xml"));
  a.on("/wp-sitemap.xml", xml(urlset(a.url("/orphan"))));
  EXPECT_THAT(crawl({"--max-depth", "3"}), Exits(0));
  EXPECT_THAT(a.journal().requests_for("/sitemap.xml"), IsEmpty());
  EXPECT_THAT(job.resume({"--max-depth", "none"}), Exits(0));
  EXPECT_THAT(a.journal().targets(), Contains("/orphan"));
}

TEST_F(Sitemaps, ThatAreNotInTheUsualPlaceAreNoErrorUnlessAPageLinksThere) {
  a.on("/", html("home"));
  for (const Reply& absence :
       {respond(404), respond(500), respond(403), html("home"), redirect("/home")}) {
    a.on("/sitemap.xml", absence);
    Job own;
    EXPECT_THAT(own.crawl({a.url()}), AllOf(Exits(0), Says("Fetched 1 page"), Not(Says("error"))));
    EXPECT_TRUE(own.holds_exactly({a.url()}));
  }
  EXPECT_EQ(a.journal().requests_for("/sitemap.xml").size(), 5);

  a.on("/", page_linking({"/later"}));
  a.on("/later", delayed(400ms, page_linking({"/sitemap.xml"})));
  a.on("/sitemap.xml", respond(404));
  EXPECT_THAT(crawl({"--per-host", "2"}), Exits(0));
  EXPECT_EQ(job.page(a.url("/sitemap.xml")).status, 404);
}

TEST_F(Sitemaps, ThatAGuessIsRedirectedToAreStillGuesses) {
  a.on("/", html("home"));
  a.on("/sitemap.xml", redirect("/en/sitemap.xml"));
  EXPECT_THAT(run(job.command({"check", a.url(), "--delay", "0"})),
              AllOf(Exits(0), Says("0 dead")));
  EXPECT_EQ(a.journal().requests_for("/en/sitemap.xml").size(), 1);
}

TEST_F(Sitemaps, FeedsAndLinkHeadersLeadToTheirPages) {
  a.on("/", html(R"(<link rel=alternate type="application/rss+xml" href=/feed>)",
                 {"Link: </page/2>; rel=next, </service>; rel=pingback"}));
  a.on("/feed",
       xml("<rss><channel><item><link>" + a.url("/post") + "</link></item></channel></rss>",
           "text/html"));
  a.on("/page/2",
       respond(200, "%PDF", {"Content-Type: application/pdf", "Link: <3>; rel=\"next\""}));
  EXPECT_THAT(crawl(), Exits(0));
  EXPECT_THAT(a.journal().targets(), ElementsAre("/", "/feed", "/page/2", "/page/3", "/post"));
}

using Endings = TwoSites;

TEST_F(Endings, AtNofollowAreNamedWithWhatToType) {
  a.on("/",
       html("<meta name=robots content=nofollow><img src=/1><img src=/2><a href=/next>next</a>"));
  a.otherwise(image());
  EXPECT_THAT(
      crawl({"--assets"}),
      AllOf(Exits(0), Says("Fetched 1 page and 2 assets"), Says("ended early, at nofollow"),
            Says("resume " + job.folder().string() + " --ignore-nofollow"), Not(Says("complete"))));
  EXPECT_THAT(job.why(a.url("/next")), AllOf(Says("nofollow"), Says("linked from " + a.url())));
}

TEST_F(Endings, AtOtherRulesAreNamedToo) {
  a.on("/", page_linking({"/wiki/a"}));
  a.on("/moved", redirect(b.url()));
  a.on("/app", html("<div id=root></div>"));
  EXPECT_THAT(Job().crawl({a.url(), "--include", "/docs/"}), Says("--include ''"));
  EXPECT_THAT(Job().crawl({a.url("/moved")}),
              AllOf(Says("redirect out of its scope"), Not(Says("complete"))));
  EXPECT_THAT(Job().crawl({a.url("/app")}), Says("has no links"));
  a.on("/robots.txt", text("User-agent: *\nDisallow: /wiki/\n"));
  EXPECT_THAT(crawl(), AllOf(Says("ended early: robots.txt"), Says("--ignore-robots"),
                             Not(Says("complete"))));
}

TEST_F(TwoSites, WhyNamesThePageAndTheRuleForEveryLinkThatWasSeen) {
  a.on("/", page_linking({"/page", "/missing"}));
  a.on("/page", html(anchors({b.url("/far"), "/secret"}) + "<img src=/logo.png>"));
  a.on("/missing", respond(404, anchors({"/suggested"}), {"Content-Type: text/html"}));
  EXPECT_THAT(crawl({"--exclude", "secret"}), Exits(0));
  const auto names = [&](const char* page, const char* rule) {
    return AllOf(Says("linked from " + a.url(page)), Says(rule));
  };
  EXPECT_THAT(job.why(b.url("/far")), names("/page", "out of scope"));
  EXPECT_THAT(job.why(a.url("/secret")), names("/page", "--exclude secret"));
  EXPECT_THAT(job.why(a.url("/logo.png")), names("/page", "--assets"));
  EXPECT_THAT(job.why(a.url("/suggested")), names("/missing", "error pages"));
  EXPECT_THAT(job.why(a.url("/unknown")), AllOf(Says("no link to it"), Not(Says("linked from"))));
}

TEST_F(TwoSites, TheRefererIsThePageBeforeAnyRedirectAlsoAfterAResume) {
  a.on("/", page_linking({"/album"}));
  a.on("/album", html("<img src=/hop1><img src=/hop2>"));
  a.on("/hop1", redirect("/1.gif"));
  a.on("/hop2", redirect("/2.gif"));
  EXPECT_THAT(crawl({"--assets", "--max-pages", "3"}), Exits(0));
  EXPECT_THAT(job.resume({"--max-pages", "none"}), Exits(0));
  EXPECT_EQ(a.journal().requests_for("/").at(0).header("referer"), "");
  for (const char* target : {"/hop1", "/hop2", "/1.gif", "/2.gif"})
    EXPECT_EQ(a.journal().requests_for(target).at(0).header("referer"), a.url("/album")) << target;
}

}  // namespace
}  // namespace e2e
