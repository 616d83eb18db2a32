// What servers send: content codings, Link headers, robots.txt, sitemaps and feeds.
#include <brotli/encode.h>
#include <gtest/gtest.h>
#include <zstd.h>

#include <random>

#include "crawler/web/content_coding.h"
#include "crawler/web/link_header.h"
#include "crawler/web/robots.h"
#include "crawler/web/sitemap.h"
#include "crawler/web/sitemap_json.h"
#include "tests/web/samples.h"

namespace crawler {
namespace {

using namespace std::chrono_literals;
using tests::deflated;
using tests::gzipped;
using tests::repeated;
using tests::Wrapper;
using Strings = std::vector<std::string>;

std::string in_brotli(std::string_view text) {
  size_t size = BrotliEncoderMaxCompressedSize(text.size());
  std::string bytes(size, '\0');
  BrotliEncoderCompress(1, 22, BROTLI_MODE_TEXT, text.size(),
                        reinterpret_cast<const uint8_t*>(text.data()), &size,
                        reinterpret_cast<uint8_t*>(bytes.data()));
  return bytes.substr(0, size);
}

std::string in_zstd(std::string_view text) {
  std::string bytes(ZSTD_compressBound(text.size()), '\0');
  return bytes.substr(0, ZSTD_compress(bytes.data(), bytes.size(), text.data(), text.size(), 1));
}

std::string sample_page() {
  std::mt19937 random(1);
  std::string page;
  while (page.size() < 3 * max_decoded_chunk) page += "<p>" + std::to_string(random() % 50);
  return page;
}

// The decoded body or "failed", which must not depend on how the body is split.
std::string decoded(std::string_view header, std::string_view body) {
  Strings results;
  for (const size_t piece : {size_t{1}, size_t{7}, body.size()}) {
    std::string text;
    ContentDecoder decoder(header, [&](std::string_view chunk) {
      EXPECT_LE(chunk.size(), max_decoded_chunk);
      text += chunk;
      return true;
    });
    for (size_t at = 0; at < body.size(); at += piece) decoder.feed(body.substr(at, piece));
    decoder.finish();
    results.push_back(decoder.failed() ? "failed" : text);
  }
  return results[0] == results[2] && results[1] == results[2] ? results[2] : "depends on the split";
}

TEST(ContentDecoder, UndoesEveryCodingAndNoticesACut) {
  const std::string page = sample_page();
  const std::pair<const char*, std::string> bodies[] = {
      {"gzip", gzipped(page)},
      {" X-Gzip ", gzipped(page)},
      {"deflate", deflated(page, Wrapper::zlib)},
      {"deflate", deflated(page, Wrapper::none)},
      {"deflate", gzipped(page)},
      {"br", in_brotli(page)},
      {"zstd", in_zstd(page)},
      {"br, identity,gzip", gzipped(in_brotli(page))}};
  for (const auto& [header, body] : bodies) {
    EXPECT_TRUE(decoded(header, body) == page) << header;
    EXPECT_TRUE(decoded(header, body + "\r\n<!-- cached -->") == page) << header;
    EXPECT_TRUE(decoded(header, body.substr(0, body.size() / 2)) == "failed") << header;
    EXPECT_EQ(decoded(header, ""), "") << header;
  }
}

TEST(ContentDecoder, JoinsMembersAndFrames) {
  EXPECT_EQ(decoded("gzip", gzipped("one ") + gzipped("") + gzipped("two") + "\n"), "one two");
  EXPECT_EQ(decoded("zstd", in_zstd("one ") + in_zstd("two")), "one two");
}

TEST(ContentDecoder, SkipsTheOptionalFieldsOfAGzipHeader) {
  Bytef field[] = "index.html";
  for (const int with_checksum : {0, 1}) {
    gz_header header{
        .extra = field, .extra_len = 6, .name = field, .comment = field, .hcrc = with_checksum};
    EXPECT_EQ(decoded("gzip", deflated("page", Wrapper::gzip, &header)), "page");
  }
}

TEST(ContentDecoder, TakesAMislabelledBodyAsItIs) {
  for (const char* header : {"", "identity", "none", "UTF-8", "gzip", "zstd"}) {
    EXPECT_EQ(decoded(header, "<html>"), "<html>") << header;
    EXPECT_EQ(decoded(header, "ok"), "ok") << header;
  }
  EXPECT_EQ(decoded("gzip, gzip", gzipped("once")), "once");
}

TEST(ContentDecoder, PassesIdentityOnWithoutACopy) {
  const std::string_view body = "<html>";
  const char* received = nullptr;
  ContentDecoder decoder("", [&](std::string_view chunk) {
    received = chunk.data();
    return true;
  });
  decoder.feed(body);
  EXPECT_EQ(static_cast<const void*>(received), body.data());
}

TEST(ContentDecoder, FailsOnAWrongChecksumAHugeWindowOrTooManyCodings) {
  std::string damaged = gzipped("some page");
  damaged[damaged.size() - 6] ^= 1;
  EXPECT_EQ(decoded("gzip", damaged), "failed");
  const std::string_view frame_with_128_mib_window("\x28\xB5\x2F\xFD\x00\x88\x01\x00\x00", 9);
  EXPECT_EQ(decoded("zstd", frame_with_128_mib_window), "failed");
  EXPECT_EQ(decoded("gzip,gzip,gzip,gzip", gzipped("page")), "failed");
}

TEST(ContentDecoder, StopsWhenTheSinkSaysSoWithoutFailing) {
  int calls = 0;
  ContentDecoder decoder("gzip", [&](std::string_view) { return ++calls < 2; });
  EXPECT_FALSE(decoder.feed(gzipped(std::string(1 << 20, 'x'))));
  decoder.finish();
  EXPECT_EQ(calls, 2);
  EXPECT_FALSE(decoder.failed());
}

TEST(ContentDecoder, GivesUpOnAnInnerStreamThatYieldsNothing) {
  ContentDecoder decoder("gzip, gzip", [](std::string_view) { return true; });
  EXPECT_FALSE(decoder.feed(gzipped(gzipped("")) + repeated(gzipped(std::string(1 << 20, 0)), 20)));
  EXPECT_TRUE(decoder.failed());
}

// "REL HREF" for each link.
Strings header_links(std::string_view value) {
  Strings links;
  for_each_header_link(value, [&](std::string_view href, std::string_view rel) {
    links.push_back(std::string(rel) + " " + std::string(href));
  });
  return links;
}

TEST(LinkHeader, GivesEachRelationTypeOfEachLink) {
  EXPECT_EQ(header_links(R"(</2>; rel="Next  last",<https://a.test/?a,b;c> ;REL = prev ; as=x)"),
            (Strings{"next /2", "last /2", "prev https://a.test/?a,b;c"}));
  EXPECT_EQ(header_links("</a>; crossorigin; rel=preload; rel=next"), Strings{"preload /a"});
}

TEST(LinkHeader, TakesNothingFromAQuotedStringAndGoesOnAfterJunk) {
  EXPECT_EQ(header_links(R"(</a>; title="\", </b>; rel=next"; rel=up, junk,, </c>, </d>;rel=next)"),
            (Strings{"up /a", "next /d"}));
  for (const char* cut : {"", "<", "</a; rel=next", "</a>; rel", "</a>; rel=\"", "/a; rel=next"}) {
    EXPECT_EQ(header_links(cut), Strings{}) << cut;
  }
}

Robots robots_of(const std::string& body) {
  return Robots::parse(body, "bloomcrawl");
}

Robots with_rules(const std::string& rules) {
  return robots_of("User-agent: *\n" + rules);
}

TEST(Robots, InAQueryAColonOrSlashMayBeEscapedOrNot) {
  const Robots robots =
      with_rules("Disallow: /a?u=https://x\nDisallow: /b?u=https%3a%2f%2fx\nDisallow: /c/d\n");
  for (const char* target :
       {"/a?u=https%3A%2F%2Fx", "/a?u=https://x", "/b?u=https://x", "/b?u=https:%2F/x"}) {
    EXPECT_TRUE(robots.forbidding_rule(target)) << target;
  }
  EXPECT_FALSE(robots.forbidding_rule("/c%2Fd?u=/"));
}

TEST(Robots, MergesTheGroupsThatNameTheWholeToken) {
  const Robots robots = robots_of(
      "User-agent: bloom\nDisallow: /1\nUser-agent: BloomCrawl/2\nDisallow: /2\n"
      "User-agent: *\nDisallow: /3\nUser-agent: bloomcrawl\nDisallow: /4\n");
  EXPECT_FALSE(robots.forbidding_rule("/1"));
  EXPECT_TRUE(robots.forbidding_rule("/2"));
  EXPECT_FALSE(robots.forbidding_rule("/3"));
  EXPECT_TRUE(robots.forbidding_rule("/4"));
  EXPECT_FALSE(Robots().forbidding_rule("/"));
}

TEST(Robots, NamesTheLongestRuleAndLetsAllowWinATie) {
  const Robots robots = robots_of(
      "\xEF\xBB\xBFUser-agent: *\rDisallow: /\rAllow: /a\rDisallow: /a\rDisallow: /a/*.gif$");
  EXPECT_EQ(robots.forbidding_rule("/b"), "Disallow: /");
  EXPECT_EQ(robots.forbidding_rule("/a/x.gif.gif"), "Disallow: /a/*.gif$");
  EXPECT_EQ(robots.forbidding_rule("/a/x.gif?v=1"), std::nullopt);
  EXPECT_FALSE(robots.forbidding_rule("/robots.txt"));
}

TEST(Robots, ComparesEscapesByWhatTheyMean) {
  const Robots robots = with_rules(
      "Disallow: /%7eme\nDisallow: /a%2fb\nDisallow: /caf\u00E9 x\nDisallow: /star%2A\n"
      "Disallow: /us$d\nDisallow: /?q='\n");
  for (const char* target : {"/~me", "/a%2Fb", "/caf%c3%a9%20x", "/star*", "/us$d", "/?q=%27"}) {
    EXPECT_TRUE(robots.forbidding_rule(target)) << target;
  }
  EXPECT_FALSE(robots.forbidding_rule("/a/b"));
  EXPECT_FALSE(robots.forbidding_rule("/start"));
}

TEST(Robots, DropsALineThatTheSizeLimitCuts) {
  const std::string head = "User-agent: *\nDisallow: /early\n";
  const std::string cut = "Disallow: /";
  const std::string padding(max_robots_size - head.size() - cut.size(), '\n');
  const Robots robots = robots_of(head + padding + cut + "late\n");
  EXPECT_TRUE(robots.forbidding_rule("/early"));
  EXPECT_FALSE(robots.forbidding_rule("/late"));
  EXPECT_LT(robots.memory(), 1024U);
}

TEST(Robots, BoundsTheWorkOfWildcardsAndThenErrsTowardForbidding) {
  const std::string target = "/" + repeated("a", 8000);
  EXPECT_FALSE(with_rules("Disallow: /" + repeated("*a", 2000) + "b\n").forbidding_rule(target));
  const Robots robots = with_rules(repeated("Disallow: /*aab\n", 20'000));
  EXPECT_FALSE(robots.forbidding_rule("/an/ordinary/page.html"));
  EXPECT_TRUE(robots.forbidding_rule(target));
}

TEST(Robots, ExtensionCrawlDelayIsSecondsForTheAgentsAboveIt) {
  EXPECT_EQ(with_rules("Crawl-delay: 0.5").crawl_delay(), 500ms);
  EXPECT_EQ(with_rules("Crawl-delay: 86400").crawl_delay(), 24h);
  EXPECT_EQ(with_rules("Crawl-delay: " + repeated("9", 40)).crawl_delay(), 365 * 24h);
  for (const std::string value : {"abc", "-1", "nan", ""}) {
    EXPECT_EQ(with_rules("Crawl-delay: " + value).crawl_delay(), std::nullopt) << value;
  }
  EXPECT_EQ(with_rules("Crawl-delay: 1\nUser-agent: slow\nCrawl-delay: 60").crawl_delay(), 1s);
}

TEST(Robots, ExtensionSitemapsAreGlobalAndContentSignalsFollowGroups) {
  const Robots robots = robots_of(
      "Content-Signal: search=no\nUser-agent: other\nContent-Signal: ai-train=yes\nAllow: /\n"
      "Sitemap: http://a.test/s.xml\nUser-agent: *\nContent-Signal: ai-train=no\n");
  EXPECT_EQ(robots.sitemaps(), Strings{"http://a.test/s.xml"});
  EXPECT_EQ(robots.content_signal(), "ai-train=no");
}

// The pages, then "sitemap URL" for each sitemap and "! PROBLEM" if there is one, as they came.
Strings read_sitemap(std::string_view bytes) {
  Strings found;
  SitemapReader reader([&](SitemapEntry entry, std::string_view url) {
    found.push_back((entry == SitemapEntry::sitemap ? "sitemap " : "") + std::string(url));
  });
  for (size_t at = 0; at < bytes.size() && reader.feed(bytes.substr(at, 1000));) at += 1000;
  reader.finish();
  if (!reader.problem().empty()) found.push_back("! " + std::string(reader.problem()));
  return found;
}

std::string urlset(const std::string& entries) {
  return "<urlset>" + entries + "</urlset>";
}

std::string entry(const std::string& location) {
  return "<url><loc>" + location + "</loc></url>";
}

TEST(Sitemap, TakesPagesButNoImagesWhateverTheNamespace) {
  EXPECT_EQ(read_sitemap("\n <?xml version='1.0'?><s:urlset xmlns:s='wrong'><s:url>"
                         "<image:image><image:loc>/1.png</image:loc></image:image>"
                         "<image:loc>/2.png</image:loc><s:loc> <![CDATA[/a?x&amp;y]]> </s:loc>"
                         "</s:url></s:urlset> served from cache"),
            Strings{"/a?x&amp;y"});
  EXPECT_EQ(read_sitemap("<sitemapindex><sitemap><loc>/s.xml</loc></sitemap></sitemapindex>"),
            Strings{"sitemap /s.xml"});
}

TEST(Sitemap, TakesThePagesInOtherLanguages) {
  EXPECT_EQ(read_sitemap(urlset("<url><loc>/en</loc>"
                                "<xhtml:link rel='alternate' hreflang='en' href='/en'/>"
                                "<xhtml:link rel='alternate' hreflang='de' href='/de'/></url>"
                                "<url>http://a.test/bare</url>")),
            (Strings{"/en", "/de", "http://a.test/bare"}));
}

TEST(Sitemap, TakesEveryPageThatAnRssFeedNames) {
  EXPECT_EQ(read_sitemap("<rss><channel><link>/home</link><image><url>/logo</url></image>"
                         "<atom:link rel='self' href='/self'/><atom:link rel='next' href='?p=2'/>"
                         "<item><guid>http://a.test/id</guid><link>/1</link>"
                         "<comments>/1/talk</comments><slash:comments>7</slash:comments>"
                         "<wfw:commentRss>/1/feed</wfw:commentRss><enclosure url='/1.mp3'/></item>"
                         "<item><link>http://a.test/2</link><guid>http://a.test/2</guid></item>"
                         "<item><guid isPermaLink='false'>http://a.test/3</guid></item>"
                         "<item><guid>urn:4</guid><author>http@a.test</author></item>"
                         "</channel></rss>"),
            (Strings{"/home", "?p=2", "http://a.test/id", "/1", "/1/talk", "/1/feed",
                     "http://a.test/2"}));
  EXPECT_EQ(read_sitemap("<rdf:RDF><channel><link>/home</link></channel>"
                         "<item><link>/1</link></item></rdf:RDF>"),
            (Strings{"/home", "/1"}));
}

std::string atom(const std::string& attributes, const std::string& content) {
  return "<feed xmlns='http://www.w3.org/2005/Atom' " + attributes + ">" + content + "</feed>";
}

TEST(Sitemap, TakesEveryPageThatAnAtomFeedNames) {
  EXPECT_EQ(read_sitemap(atom("",
                              "<link href='/home'/><link rel='prev-archive' href='/2025'/>"
                              "<link rel='hub' href='/hub'/><entry><link rel='edit' href='/edit'/>"
                              "<link href='/1?a&amp;b'/><link rel='alternate' href='/de/1'/>"
                              "<author><name>Ann</name><uri>/ann</uri></author>"
                              "<content><div><link href='/style.css'/></div></content></entry>")),
            (Strings{"/home", "/2025", "/1?a&b", "/de/1", "/ann"}));
}

TEST(Sitemap, AppliesXmlBaseThoughItBeRelative) {
  const auto link = [](const std::string& base, const std::string& href) {
    return read_sitemap(atom("xml:base='" + base + "'", "<link href='" + href + "'/>")).at(0);
  };
  EXPECT_EQ(link("http://a.test", "1"), "http://a.test/1");
  EXPECT_EQ(link("http://a.test/b/c?d/e", "1"), "http://a.test/b/1");
  EXPECT_EQ(link("http://a.test/b/c?d", "?p=2"), "http://a.test/b/c?p=2");
  EXPECT_EQ(link("http://a.test/b/", "/1"), "http://a.test/1");
  EXPECT_EQ(link("https://a.test/b/", "//b.test/1"), "https://b.test/1");
  EXPECT_EQ(link("/b/", "http://b.test/1"), "http://b.test/1");
  EXPECT_EQ(link("..", "1"), "../1");
  EXPECT_EQ(read_sitemap(atom("xml:base='/blog/'",
                              "<entry xml:base='2026/'><link href='1'/></entry>"
                              "<entry><link href='2'/></entry>")),
            (Strings{"/blog/2026/1", "/blog/2"}));
}

TEST(Sitemap, TakesEveryPageThatAJsonFeedNames) {
  const std::string start = R"({"version": "https:\/\/jsonfeed.org\/version\/1.1",
      "home_page_url": "/home", "icon": "/icon.png", "next_url": "/feed?p=2", "items": [
      {"id": 1, "attachments": [{"url": "/1.mp3"}], "url": "/1", "external_url": "http://b.test/",
       "authors": [{"_x": {"url": "/no"}, "url": "/ann"}]},)";
  const Strings first = {"/home", "/feed?p=2", "/1", "http://b.test/", "/ann"};
  const auto and_then = [&](const char* last) {
    Strings all = first;
    all.emplace_back(last);
    return all;
  };
  EXPECT_EQ(read_sitemap(start + R"({"url": "/2"}]})"), and_then("/2"));
  EXPECT_EQ(read_sitemap(start + R"({"url": "/par)"), and_then("! malformed JSON"));
  EXPECT_EQ(read_sitemap(start + std::string(max_json_feed_size, ' ')), and_then("! too large"));
  EXPECT_EQ(read_sitemap(R"({"items": [{"url": "/1"}]})"), Strings{"! not a sitemap"});
}

TEST(Sitemap, TakesTheUrlLinesOfText) {
  const Strings both = {"http://a.test/1", "https://a.test/\u00E9"};
  EXPECT_EQ(read_sitemap("# pages\r\nhttp://a.test/1\r\n\r\n https://a.test/\u00E9"), both);
  EXPECT_EQ(read_sitemap(tests::utf16(u"http://a.test/1\nhttps://a.test/\u00E9\n")), both);
}

TEST(Sitemap, LosesNoPagesToBareAmpersandsOrWrongBytes) {
  EXPECT_EQ(read_sitemap(urlset(entry("/?a=1&b=2&amp;c=&#233;&#x26;") +
                                "<url><title>\x0B caf\xE9&nbsp;</title><loc>/\u00E9</loc></url>")),
            (Strings{"/?a=1&b=2&c=\u00E9&", "/\u00E9"}));
}

TEST(Sitemap, DecodesUrlsByTheDeclaredCharset) {
  EXPECT_EQ(read_sitemap("<?xml version='1.0' encoding='windows-1251'?>" + urlset(entry("/\xFF"))),
            Strings{"/\u044F"});
  EXPECT_EQ(read_sitemap(tests::utf16(u"<?xml version='1.0' encoding='UTF-16'?>"
                                      u"<urlset><url><loc>/\u044F</loc></url></urlset>")),
            Strings{"/\u044F"});
}

TEST(Sitemap, UndoesGzipOnceOrTwice) {
  const std::string xml = urlset(entry("/1"));
  EXPECT_EQ(read_sitemap(gzipped(xml)), Strings{"/1"});
  EXPECT_EQ(read_sitemap(gzipped(gzipped(xml))), Strings{"/1"});
  EXPECT_EQ(read_sitemap(gzipped(gzipped(gzipped(xml)))), Strings{"! not a sitemap"});
}

TEST(Sitemap, KeepsTheWholeUrlsBeforeAProblem) {
  EXPECT_EQ(read_sitemap("<urlset>" + entry("/1") + "<url><loc>/par"),
            (Strings{"/1", "! cut short"}));
  EXPECT_EQ(read_sitemap(urlset(entry("/1") + "</oops>")), (Strings{"/1", "! malformed XML"}));
  const std::string text = gzipped("http://a.test/1\nhttp://a.test/the-second-page");
  EXPECT_EQ(read_sitemap(text.substr(0, text.size() - 12)),
            (Strings{"http://a.test/1", "! cut short"}));
  EXPECT_EQ(read_sitemap(urlset(entry(repeated("x", 100'000)) + entry("/2"))),
            (Strings{"/2", "! a URL is too long"}));
}

TEST(Sitemap, ExpandsNoDeclaredEntity) {
  EXPECT_EQ(read_sitemap("<!DOCTYPE urlset [<!ENTITY a 'x'><!ENTITY b SYSTEM 'other.txt'>]>" +
                         urlset(entry("/&a;&b;"))),
            Strings{"/&a;&b;"});
}

TEST(Sitemap, ReadsFarMoreUrlsThanTheProtocolAllows) {
  const std::string one = "<url><loc>/1</loc><x:link rel='alternate' href='/2'/></url>";
  EXPECT_EQ(read_sitemap(urlset(repeated(one, 200'000))).size(), 400'000U);
}

TEST(Sitemap, StopsAtItsLimitsOfSizeAndMarkup) {
  const Strings overgrown = {"! markup too large or too deeply nested"};
  EXPECT_EQ(read_sitemap("<urlset>" + repeated("<a>", 1'000'000)), overgrown);
  EXPECT_EQ(read_sitemap("<urlset><!--" + std::string(20 << 20, 'x')), overgrown);
  EXPECT_EQ(read_sitemap(gzipped("http://a.test/\n") + repeated(gzipped(std::string(1 << 20, ' ')),
                                                                (max_sitemap_size >> 20) + 1)),
            (Strings{"http://a.test/", "! too large"}));
}

TEST(Sitemap, IsToldFromPagesByItsFirstBytes) {
  EXPECT_TRUE(looks_like_sitemap("<?xml version='1.0'?><!-- <html> --><urlset><url><lo"));
  EXPECT_TRUE(looks_like_sitemap("\xEF\xBB\xBF<rss version='2.0'>"));
  EXPECT_TRUE(looks_like_sitemap(gzipped(urlset(sample_page())).substr(0, 500)));
  EXPECT_TRUE(looks_like_sitemap("https://a.test/1\r\nhttps://a.te"));
  EXPECT_TRUE(looks_like_sitemap("<feed xmlns='http://www.w3.org/2005/Atom'><title>A"));
  EXPECT_TRUE(looks_like_sitemap("<rdf:RDF><channel rdf:about='/'><tit"));
  EXPECT_TRUE(looks_like_sitemap(R"({"version": "https://jsonfeed.org/version/1", "tit)"));
  EXPECT_TRUE(looks_like_sitemap(R"({"home_page_url": "/", "items": [{"id": "1", "te)"));
  EXPECT_FALSE(looks_like_sitemap(gzipped(sample_page())));
  for (const char* page :
       {"", "<!doctype html><urlset>", "<?xml version='1.0'?><html><feed>", "<feedback>",
        "Not found", "https://a.test/ has moved",
        "https://a.test/\nis where this\nfile came from\n", "<svg><metadata><rdf:RDF><item/>",
        "<rdf:RDF><foaf:Person/></rdf:RDF>", "<feed><product><link>/1</link></product></feed>",
        R"({"version": "1.0", "items": [{"url": "/1"}]})", "[1]", "{a{b}}"}) {
    EXPECT_FALSE(looks_like_sitemap(page)) << page;
  }
  EXPECT_EQ(read_sitemap("<html><a>http://a.test/</a></html>"), Strings{"! not a sitemap"});
}

}  // namespace
}  // namespace crawler
