// What a site tells crawlers: robots.txt, directives on pages, and sitemaps.
#include <fmt/core.h>

#include "tests/e2e/job.h"

namespace e2e {
namespace {

Reply xml(std::string_view body) {
  return respond(200, body, {"Content-Type: application/xml"});
}

Reply binary(std::string_view body) {
  return respond(200, body, {"Content-Type: application/octet-stream"});
}

std::string listing(std::string_view root, std::string_view entry, const Strings& urls) {
  std::string text = fmt::format(
      "<?xml version=\"1.0\"?>\n<{} xmlns=\"http://www.sitemaps.org/schemas/sitemap/0.9\">\n",
      root);
  for (const auto& url : urls) text += fmt::format("<{0}><loc>{1}</loc></{0}>\n", entry, url);
  return text + fmt::format("</{}>\n", root);
}

std::string urlset(const Strings& urls) {
  return listing("urlset", "url", urls);
}

std::string sitemap_index(const Strings& urls) {
  return listing("sitemapindex", "sitemap", urls);
}

Strings pages_asked_for(const Site& site) {
  Strings targets = site.journal().targets();
  std::erase_if(targets, [](const std::string& target) { return !target.starts_with("/page"); });
  return targets;
}

TEST(RobotsTxt, ThatForbidsEverythingIsObeyedAndExplained) {
  Site site;
  site.on("/robots.txt", text("\xEF\xBB\xBFUser-agent: *\nDisallow: /\n"));
  Job job;
  EXPECT_THAT(job.crawl({site.url()}), AllOf(Exits(1), Says("robots.txt")));
  EXPECT_THAT(site.journal().targets(), IsEmpty());
  EXPECT_EQ(job.status().skipped, 1);
  EXPECT_THAT(job.pages(), IsEmpty());
  EXPECT_THAT(std::string(job.response(site.url("/robots.txt")).payload()), HasSubstr("Disallow"));
}

TEST(RobotsTxt, CanBeIgnoredOnOnesOwnSite) {
  Site site;
  site.on("/robots.txt", text("User-agent: *\nDisallow: /\n"));
  site.on("/", page_linking({"/next"}));
  ASSERT_THAT(Job().crawl({site.url(), "--ignore-robots"}), Exits(0));
  EXPECT_THAT(site.journal().targets(), ElementsAre("/", "/next"));
}

TEST(RobotsTxt, ThatFailsTwiceHoldsEveryPageUntilItAnswers) {
  Site site;
  site.in_turn("/robots.txt", {respond(503), respond(503), text("User-agent: *\nAllow: /\n")});
  site.on("/", page_linking({"/next"}));
  // The last two requests are open at once, and two threads could send them in either order.
  ASSERT_THAT(Job().crawl({site.url(), "--per-host", "4", "--threads", "1"}), Exits(0));
  Strings order;
  for (const auto& request : site.journal().requests()) order.push_back(request.target);
  EXPECT_THAT(order, ElementsAre("/robots.txt", "/robots.txt", "/robots.txt", "/", "/sitemap.xml",
                                 "/next"));
}

TEST(RobotsTxt, ThatKeepsFailingLeavesThePagesQueued) {
  Site site;
  site.on("/robots.txt", respond(500));
  Job job;
  EXPECT_THAT(job.crawl({site.url(), "--retries", "1"}), AllOf(Exits(1), Says("robots.txt")));
  EXPECT_THAT(site.journal().targets(), IsEmpty());
  EXPECT_EQ(job.status().queued, 1);

  site.on("/robots.txt", respond(403));
  ASSERT_THAT(job.resume(), Exits(0));
  EXPECT_TRUE(job.holds_exactly({site.url()}));
}

TEST(RobotsTxt, GroupsForOurWholeTokenAreMerged) {
  Site site;
  site.on("/robots.txt", text("User-agent: bloom\nDisallow: /1\n\nUser-agent: BloomCrawl\n"
                              "Disallow: /2\n\nUser-agent: *\nDisallow: /3\n\n"
                              "User-agent: bloomcrawl\nDisallow: /4\n"));
  site.on("/", page_linking({"/1", "/2", "/3", "/4"}));
  ASSERT_THAT(Job().crawl({site.url(), "--user-agent", "Other/1"}), Exits(0));
  EXPECT_THAT(site.journal().targets(), ElementsAre("/", "/1", "/3"));
}

TEST(RobotsTxt, IsFollowedThroughFiveRedirectsAcrossHosts) {
  Site site;
  Site keeper;
  site.on("/robots.txt", redirect(keeper.url("/1")));
  for (int hop = 1; hop < 5; ++hop) {
    keeper.on(fmt::format("/{}", hop), redirect(fmt::format("/{}", hop + 1)));
  }
  keeper.on("/5", text("User-agent: *\nDisallow: /private\n"));
  site.on("/", page_linking({"/private", "/public"}));
  ASSERT_THAT(Job().crawl({site.url()}), Exits(0));
  EXPECT_THAT(site.journal().targets(), ElementsAre("/", "/public"));
}

TEST(RobotsTxt, IsReadCompressedAndToFiveHundredKibibytes) {
  Site site;
  const std::string rules =
      "User-agent: *\n#" + std::string(499 << 10, '-') + "\nDisallow: /late\n";
  site.on("/robots.txt", text(deflated(rules), {"Content-Encoding: gzip"}));
  site.on("/", page_linking({"/late"}));
  ASSERT_THAT(Job().crawl({site.url()}), Exits(0));
  EXPECT_THAT(site.journal().targets(), ElementsAre("/"));
}

TEST(Directives, NofollowStopsLinksAndNoindexDoesNot) {
  Site site;
  site.on("/", page_linking({"/meta", "/header", "/noindex", "/for-another"}));
  site.on("/meta", html(anchors({"/page1"}) + "<meta name=robots content=nofollow>"));
  site.on("/header", page_linking({"/page2"}, {"X-Robots-Tag: bloomcrawl: none"}));
  site.on("/noindex", page_linking({"/page3"}, {"X-Robots-Tag: noindex"}));
  site.on("/for-another", page_linking({"/page4"}, {"X-Robots-Tag: otherbot: nofollow"}));
  ASSERT_THAT(Job().crawl({site.url()}), Exits(0));
  EXPECT_THAT(pages_asked_for(site), ElementsAre("/page3", "/page4"));
}

TEST(Directives, AndOptOutsAreExported) {
  Site site;
  Site signalling;
  site.on("/", page_linking({"/meta", "/header"}));
  site.on("/meta", html("<meta name=robots content='noindex, noai'>"));
  site.on("/header", html("", {"X-Robots-Tag: noarchive", "TDM-Reservation: 1"}));
  signalling.on("/robots.txt", text("User-agent: *\nContent-Signal: ai-train=no\nAllow: /\n"));
  signalling.on("/", html(""));
  Job job;
  ASSERT_THAT(job.crawl({site.url(), signalling.url()}), Exits(0));
  const auto marks = [&](const std::string& url) {
    const Page page = job.page(url);
    return fmt::format("{}{}{}{}", page.noindex ? "noindex " : "", page.noai ? "noai " : "",
                       page.noarchive ? "noarchive " : "", page.tdm_reserved ? "tdm " : "");
  };
  EXPECT_EQ(marks(site.url()), "");
  EXPECT_EQ(marks(site.url("/meta")), "noindex noai ");
  EXPECT_EQ(marks(site.url("/header")), "noarchive tdm ");
  EXPECT_EQ(marks(signalling.url()), "noai ");
}

TEST(Sitemap, IndexInRobotsTxtIsReadHoweverItsChildrenArePacked) {
  Site site;
  site.on("/robots.txt", text("Sitemap: " + site.url("/index.xml") + "\n"));
  site.on("/index.xml", xml(sitemap_index({site.url("/once.gz"), site.url("/twice.gz"),
                                           site.url("/plain.gz"), site.url("/cut.gz")})));
  site.on("/once.gz", binary(deflated(urlset({site.url("/page1")}))));
  site.on("/twice.gz", respond(200, deflated(deflated(urlset({site.url("/page2")}))),
                               {"Content-Encoding: gzip", "Content-Type: application/gzip"}));
  site.on("/plain.gz", binary(urlset({site.url("/page3")})));
  const std::string whole = deflated(urlset({site.url("/page4")}) + std::string(9000, ' '));
  site.on("/cut.gz", binary(whole.substr(0, whole.size() - 20)));
  Job job;
  ASSERT_THAT(job.crawl({site.url()}), Exits(0));
  EXPECT_THAT(pages_asked_for(site), ElementsAre("/page1", "/page2", "/page3", "/page4"));
  EXPECT_NE(job.page(site.url("/cut.gz")).warning, "");
  EXPECT_EQ(job.page(site.url("/once.gz")).warning, "");
}

TEST(Sitemap, AsASeedIsReadInAnyNamespaceAndListsNoImages) {
  Site site;
  site.on("/wrong.xml", xml(fmt::format(R"(<urlset xmlns="urn:wrong" xmlns:image="urn:image">
      <url><loc><![CDATA[{0}1?a&b]]></loc>
      <image:image><image:loc>{0}.png</image:loc></image:image></url></urlset>)",
                                        site.url("/page"))));
  site.on("/prefixed.xml",
          xml(fmt::format(R"(<s:urlset xmlns:s="http://www.sitemaps.org/schemas/sitemap/0.9">
      <s:url><s:loc> {}2 </s:loc></s:url></s:urlset>)",
                          site.url("/page"))));
  site.on("/rss", xml(fmt::format("<rss><channel><item><link>{}</link></item></channel></rss>",
                                  site.url("/page3"))));
  site.on("/atom", xml(fmt::format(R"(<feed xmlns="http://www.w3.org/2005/Atom">
      <entry><link href="{}"/></entry></feed>)",
                                   site.url("/page4"))));
  ASSERT_THAT(Job().crawl({site.url("/wrong.xml"), site.url("/prefixed.xml"), site.url("/rss"),
                           site.url("/atom")}),
              Exits(0));
  EXPECT_THAT(pages_asked_for(site), ElementsAre("/page1?a&b", "/page2", "/page3", "/page4"));
}

TEST(Sitemap, InTextOrListingItselfGivesEachPageOnce) {
  Site site;
  site.on("/index.xml", xml(sitemap_index({site.url("/index.xml"), site.url("/list.txt")})));
  site.on("/list.txt", text(site.url("/page1") + "\r\n" + site.url("/page2") + "\r\n"));
  ASSERT_THAT(Job().crawl({site.url("/index.xml")}), Exits(0));
  EXPECT_THAT(site.journal().targets(), ElementsAre("/index.xml", "/list.txt", "/page1", "/page2"));
}

TEST(Sitemap, OfFiftyThousandUrlsIsQueuedWhole) {
  Site site;
  site.on("/sitemap.xml", xml(urlset(numbered(site.url("/page"), 50'000))));
  Job job;
  ASSERT_THAT(job.crawl({site.url("/sitemap.xml"), "--max-pages", "1"}), Exits(0));
  EXPECT_EQ(job.status().queued, 50'000);
}

TEST(Sitemap, IndexesNestedWithoutEndAreCut) {
  Site site;
  site.otherwise([](const Request& request) {
    return xml(sitemap_index({"http://" + request.host + request.target + "x"}));
  });
  ASSERT_THAT(Job().crawl({site.url("/index"), "--max-pages", "500"}), Exits(0));
  EXPECT_THAT(site.journal().targets(), SizeIs(AllOf(Gt(1), Lt(50))));
}

TEST(RobotsTxt, IsReadOnceANameThatWasMissingExists) {
  Site site;
  site.on("/robots.txt", text("User-agent: *\nDisallow: /\n"));
  Job job;
  EXPECT_THAT(job.crawl({site.url_at("late.test", "/")}), AllOf(Exits(1), Says("no such host")));
  job.dns.add("late.test");
  job.resume({"--retry-failed"});
  EXPECT_THAT(site.journal().targets(), IsEmpty());
  EXPECT_EQ(job.status().skipped, 1);
}

TEST(RobotsTxt, ThatCannotBeHadForGoodAllowsNothing) {
  const Site guarded("127.0.0.2");
  for (const Reply& reply :
       {text("", {"X-Long: " + std::string(110'000, 'x')}), redirect(guarded.url("/robots.txt"))}) {
    Site site;
    site.on("/robots.txt", reply);
    Job job;
    EXPECT_THAT(job.crawl({site.url(), "--retries", "0"}), Exits(1));
    EXPECT_THAT(site.journal().targets(), IsEmpty());
    EXPECT_EQ(job.status().queued, 1);
  }
}

}  // namespace
}  // namespace e2e
