#include "crawler/web/html/page_scanner.h"

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <malloc.h>

#include "crawler/web/html/content_type.h"
#include "crawler/web/html/refresh.h"
#include "tests/web/html/scan.h"

namespace crawler {
namespace {

using namespace std::string_literals;
using tests::Hrefs;
using tests::scan;

constexpr std::string_view xhtml = "application/xhtml+xml";

// Also requires the same answer from a page long enough to be indexed, whole and byte by byte.
Hrefs hrefs(const std::string& page, std::string_view type = "text/html") {
  const std::string padded = std::string(1100, ' ') + page + std::string(200, ' ');
  const tests::Scan found = scan(page, type);
  EXPECT_EQ(scan(padded, type).hrefs, found.hrefs) << page;
  EXPECT_EQ(scan(padded, type, 1).hrefs, found.hrefs) << page;
  return found.hrefs;
}

std::string repeat(std::string_view text, std::size_t times) {
  std::string result;
  while (times-- > 0) result += text;
  return result;
}

std::string utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8);
  }
  return bytes;
}

TEST(PageScanner, FindsEveryKindOfLinkInPageOrder) {
  const std::string page =
      "<link rel='Prev start' href=1><link rel=stylesheet href=no><link rel=alternate href=2>"
      "<link rel='alternate stylesheet' href=no><meta content='0; URL=3' http-equiv=Refresh>"
      "<meta http-equiv=refresh content=30><A HREF = \"4\"><area href='5'/><img src=no>"
      "<iframe src=6></iframe><a name=no><svg><a xlink:href=7></a></svg><frame src=8>";
  EXPECT_EQ(hrefs(page), (Hrefs{"1", "2", "3", "4", "5", "6", "7", "8"}));

  PageScanner scanner;
  scanner.start("");
  scanner.feed(page);
  const auto links = scanner.finish().links;
  EXPECT_EQ(links[0].kind, LinkKind::related);
  EXPECT_EQ(links[2].kind, LinkKind::refresh);
  EXPECT_EQ(links[3].kind, LinkKind::anchor);
  EXPECT_EQ(links[5].kind, LinkKind::frame);
}

TEST(PageScanner, ReadsAttributesAsABrowserDoes) {
  EXPECT_EQ(hrefs("<a href=\"first\" href=\"second\">"), Hrefs{"first"});
  EXPECT_EQ(hrefs("<a href=\"a>b\"><a title='>'href=c/>"), (Hrefs{"a>b", "c/"}));
  EXPECT_EQ(hrefs("<p title=\"><a href=no>\"><p id= '><a href=no>'><p <a href=no>"), Hrefs{});
  EXPECT_EQ(hrefs("<p a\"b>1 < 2<a href=yes></a href=no>"), Hrefs{"yes"});
  EXPECT_EQ(hrefs("<a href=\"\n\t /lo\r\nng\0 \">"s), Hrefs{"\n\t /lo\nng\uFFFD "});
  EXPECT_EQ(hrefs("<a href=\"cut\" "), Hrefs{});
}

TEST(PageScanner, DecodesReferencesButNotQueryParametersThatLookLikeThem) {
  EXPECT_EQ(hrefs("<a href='&eacute;&#x2F;?a&amp;b&copy=1&notit'>"),
            Hrefs{"\u00E9/?a&b&copy=1&notit"});
}

TEST(PageScanner, TakesNoLinksFromCommentsOrText) {
  for (const char* name :
       {"title", "textarea", "style", "xmp", "iframe", "noembed", "noframes", "script"}) {
    EXPECT_EQ(hrefs(fmt::format("<{0}><a href=no></{0}x><a href=no></{0} ><a href=1>", name)),
              Hrefs{"1"});
  }
  EXPECT_EQ(hrefs("<!-- > <a href=no> --!><a href=1><!--><a href=2>"), (Hrefs{"1", "2"}));
  EXPECT_EQ(hrefs("<script><!--<script></script><a href=no></script><a href=1>"), Hrefs{"1"});
  EXPECT_EQ(hrefs("<noscript><a href=1></noscript><plaintext></plaintext><a href=no>"), Hrefs{"1"});
}

TEST(PageScanner, ReadsBothWaysWhereOnlyATreeCouldTell) {
  EXPECT_EQ(hrefs("<svg><title/></svg><a href=1>"), Hrefs{"1"});
  EXPECT_EQ(hrefs("<svg><![CDATA[ > <!-- ]]></svg><a href=1>"), Hrefs{"1"});
  EXPECT_EQ(hrefs("<svg><p><style><!--</style><a href=1>"), Hrefs{"1"});
  EXPECT_EQ(hrefs("<select><style></select><a href=1>"), Hrefs{"1"});
  EXPECT_EQ(hrefs("<svg><desc><p></svg></p></desc><style><a href=1>"), Hrefs{"1"});
}

TEST(PageScanner, IsSureAgainAfterAnIconOrAMenu) {
  EXPECT_EQ(hrefs("<svg><title>x</title><style>a{}</style><path/></svg><select><option></select>"
                  "<script>'<a href=no>'</script>"),
            Hrefs{});
}

TEST(PageScanner, FollowsXmlRulesInXhtml) {
  const std::string page = "<title/><script src='s'/><a href='1'/><![CDATA[ > <a href='no'/> ]]>";
  EXPECT_EQ(hrefs(page, xhtml), Hrefs{"1"});
  EXPECT_EQ(hrefs(page), Hrefs{});
  EXPECT_EQ(scan("<meta charset='koi8-r'/>", xhtml).charset, "UTF-8");
  EXPECT_EQ(scan("<?xml version='1.0' encoding='latin1'?><title>\xE9</title>", xhtml).title,
            "\u00E9");
}

TEST(PageScanner, KeepsTheFirstBaseOfTheDocument) {
  EXPECT_EQ(scan("<base target=x><template><base href=no></template><base href='/a&amp;b/'>"
                 "<base href=no>")
                .base,
            "/a&b/");
  EXPECT_EQ(scan("<a href=1>").base, std::nullopt);
}

TEST(PageScanner, CollapsesAndCapsTheFirstTitle) {
  EXPECT_EQ(
      scan("<svg><title>icon</title></svg><title>\n A &amp;&#32; <b>\t</TITLE><title>no").title,
      "A & <b>");
  EXPECT_EQ(scan("<title>never closed").title, "never closed");
  EXPECT_EQ(scan("<title>" + repeat("\u20AC", 50'000) + "</title>").title, repeat("\u20AC", 341));
}

TEST(Charsets, AskTheBomThenTheHeaderThenTheMeta) {
  const std::string meta = "<meta charset=koi8-r>";
  EXPECT_EQ(scan("\xEF\xBB\xBF" + meta, "text/html; charset=windows-1251").charset, "UTF-8");
  EXPECT_EQ(scan(meta, "text/html; x=\"charset=l2\"; Charset=\"cp1251\"").charset, "windows-1251");
  EXPECT_EQ(scan(meta, "text/html; charset=unheard-of").charset, "KOI8-R");
}

TEST(Charsets, LetALateMetaApplyToEarlierLinks) {
  const auto found = scan("<a href=\xC1>" + std::string(5000, ' ') + "<meta charset=koi8-r>");
  EXPECT_EQ(found.hrefs, Hrefs{"\u0430"});
}

TEST(Charsets, TakeAnUndeclaredPageForUtf8OnlyIfAllOfItIs) {
  EXPECT_EQ(hrefs("<a href=\xC3\xA9>"), Hrefs{"\u00E9"});
  EXPECT_EQ(hrefs("<a href=\xC3\xA9>\xE9 "), Hrefs{"\u00C3\u00A9"});
  EXPECT_EQ(scan("\xC3\xA9\xED\xA0\x80").charset, "windows-1252");
  EXPECT_EQ(scan("\xC3\xA9\xE2\x82").charset, "UTF-8");
}

TEST(Charsets, EncodeOnlyTheQueryInThePagesCharset) {
  const auto href = [](const std::string& raw, const std::string& label) {
    return hrefs("<a href='" + raw + "'>", "text/html; charset=" + label).at(0);
  };
  EXPECT_EQ(href("/caf\xE9?q=\xE9#\xE9", "latin1"), "/caf\u00E9?q=%E9#\u00E9");
  EXPECT_EQ(href("/s&#9731;?&#9731;&euro;&#x200B;", "ascii"),
            "/s\u2603?%26%239731%3B%80%26%238203%3B");
  EXPECT_EQ(href("#?\xE9", "latin1"), "#?\u00E9");
  EXPECT_EQ(href("\x95\x5C?\x95\x5C", "sjis"), "\u8868?%95\\");
  EXPECT_EQ(href("\xD6\xD0?\xD6\xD0&#x1F600;", "gb2312"), "\u4E2D?%D6%D0%26%23128512%3B");
  EXPECT_EQ(href("?&#x1F600;", "gb18030"), "?%949%FC6");
  EXPECT_EQ(href("\x8C\x63?\xB0\xA1", "euc-kr"), "\uB620?%B0%A1");
  EXPECT_EQ(href("\xA4\xA4?\xA4\xA4", "big5"), "\u4E2D?%A4%A4");
  EXPECT_EQ(href("\xAA?\xAA", "iso-8859-16"), "\u0218?%AA");
  EXPECT_EQ(href("\xFF?\xC3\xA9", "utf-8"), "\uFFFD?\u00E9");
}

TEST(Charsets, TranscodeUtf16AsAStream) {
  const std::u16string page =
      u"\uFEFF" + std::u16string(600, ' ') + u"<title>\U0001F600\u3C3C</title><a href='?\u00E9'>";
  for (const bool big_endian : {false, true}) {
    const auto found = scan(utf16(page, big_endian), "text/html", 1);
    EXPECT_EQ(found.charset, big_endian ? "UTF-16BE" : "UTF-16LE");
    EXPECT_EQ(found.title, "\U0001F600\u3C3C");
    EXPECT_EQ(found.hrefs, Hrefs{"?\u00E9"});
    EXPECT_EQ(scan(utf16(page, big_endian)), found);
  }
}

TEST(Charsets, DoNotMistakeIso2022JpForMarkup) {
  // The two bytes of this hiragana are a dollar sign and a quotation mark.
  EXPECT_EQ(hrefs("<meta charset=iso-2022-jp><a href=\"\x1B$B$\"\x1B(B?\x1B$B$\"$\"\x1B(B\">"),
            Hrefs{"\u3042?%1B$B$%22$%22%1B(B"});
}

TEST(Limits, DropAndCountAnOverlongHref) {
  const std::string longest(max_href_bytes, 'x');
  const auto found = scan("<a href=\"" + longest + "\"><a href=\"" + longest + "y\"><a href='?" +
                          repeat("&lambda;", 8000) + "'><a href=1>");
  EXPECT_TRUE(found.hrefs == (Hrefs{longest, "1"}));
  EXPECT_EQ(found.overlong_hrefs, 2U);
  EXPECT_FALSE(found.over_limit);
}

TEST(Limits, StopTheScanAtTooManyLinksOrTooMuchLinkText) {
  PageScanner scanner;
  scanner.start("");
  EXPECT_TRUE(scanner.feed(repeat("<a href=\"x\">", max_links_per_page)));
  EXPECT_FALSE(scanner.feed("<a href=y>"));
  const ScannedPage& page = scanner.finish();
  EXPECT_TRUE(page.over_limit);
  EXPECT_EQ(page.links.size(), max_links_per_page);

  const auto found = scan(repeat("<a href=" + std::string(1024, 'x') + ">", 13'000));
  EXPECT_TRUE(found.over_limit);
  EXPECT_EQ(found.hrefs.size(), max_link_bytes_per_page / 1024);
}

std::size_t heap_bytes() {
  const auto heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

TEST(Limits, HoldNoLongConstructInMemoryAndFindTheLinkAfterIt) {
  const std::string filler(64 << 10, 'x');
  const std::pair<const char*, const char*> constructs[] = {
      {"<!--", "-->"},           {"<script>", "</script>"},
      {"<img src='data:", "'>"}, {"<a href='data:", "'>"},
      {"<title>", "</title>"},   {"<", ">"},
      {"<svg><![CDATA[", "]]>"}, {"<p>", "</p>"}};
  for (const auto& [opener, closer] : constructs) {
    PageScanner scanner;
    const std::size_t before = heap_bytes();
    scanner.start("text/html");
    scanner.feed(opener);
    for (int i = 0; i < 800; ++i) scanner.feed(filler);
    scanner.feed(closer + "<a href=after>"s);
    const auto links = scanner.finish().links;
    ASSERT_EQ(links.size(), 1U) << opener;
    EXPECT_EQ(links[0].href, "after");
    EXPECT_LT(heap_bytes(), before + (512 << 10)) << opener;
  }
}

TEST(Limits, GiveMemoryBackAfterALargePage) {
  const std::string page = repeat("<a href='/some/where?a&amp;b'>", 100'000);
  PageScanner scanner;
  const std::size_t before = heap_bytes();
  scanner.start("");
  scanner.feed(page);
  EXPECT_EQ(scanner.finish().links.size(), 100'000U);
  scanner.start("");
  EXPECT_LT(heap_bytes(), before + (1 << 20));
}

// Quadratic work on any of these would outlast the test runner's patience.
TEST(Limits, GetThroughLongRunsOfUnfinishedMarkup) {
  for (const char* unit : {"<", "< ", "<a ", "<a href=\"", "<p a= >", "<!--", "<svg><style>",
                           "<svg><![CDATA[>", "<script><!--<script>", "&", "=\">"}) {
    const std::string page = repeat(unit, 200'000) + "\"'>\"'>--></script></script><a href=end>";
    EXPECT_EQ(scan(page).hrefs.back(), "end") << unit;
  }
}

TEST(IsHtml, TrustsAMeaningfulType) {
  EXPECT_TRUE(is_html(" Text/HTML;charset=x", "%PDF"));
  EXPECT_TRUE(is_html("text/html, text/html", ""));
  EXPECT_TRUE(is_html(xhtml, ""));
  EXPECT_FALSE(is_html("text/plain", "<html>"));
  EXPECT_FALSE(is_html("text/html-sandboxed", "<html>"));
}

TEST(IsHtml, SniffsWhenTheTypeSaysNothing) {
  EXPECT_TRUE(is_html("", "\xEF\xBB\xBF\n<!doctype HTML>"));
  EXPECT_TRUE(is_html("*/*", "<!-- note --> <P>"));
  EXPECT_TRUE(is_html("html", utf16(u"\uFEFF<html>", false)));
  EXPECT_TRUE(is_html("application/xml", "<?xml version='1.0'?><html xmlns='x'>"));
  EXPECT_FALSE(is_html("", "<?xml version='1.0'?><!-- note --><urlset>"));
  EXPECT_FALSE(is_html("application/octet-stream", "<price>"));
  EXPECT_FALSE(is_html("", ""));
}

TEST(RefreshTarget, ReadsTheFormsThatBrowsersRead) {
  for (const char* content : {"0;url=/a", " 5 , URL = '/a' x", "1.5 /a", "0; \"/a", ".5;url=/a "}) {
    EXPECT_EQ(refresh_target(content), "/a") << content;
  }
  EXPECT_EQ(refresh_target("0; urls.html"), "urls.html");
  for (const char* content : {"", "30", "30; ", "url=/a", "-1;url=/a", "5x;url=/a", "0;url="}) {
    EXPECT_EQ(refresh_target(content), std::nullopt) << content;
  }
}

RobotsDirectives from_header(std::string_view value) {
  RobotsDirectives directives;
  add_robots_header(directives, value);
  return directives;
}

TEST(Directives, ComeFromMetasThatAreMeantForUs) {
  EXPECT_EQ(scan("<meta name=ROBOTS content='NoIndex,follow'><meta name=otherbot content=none>"
                 "<meta name=bloomcrawl content='noai noarchive'>")
                .directives,
            (RobotsDirectives{.noindex = true, .noarchive = true, .noai = true}));
  EXPECT_EQ(scan("<meta name=tdm-reservation content=1>").directives,
            RobotsDirectives{.tdm_reserved = true});
  EXPECT_EQ(scan("<meta name=tdm-reservation content=0>"
                 "<meta name=robots content='max-image-preview:none'>")
                .directives,
            RobotsDirectives{});
}

TEST(Directives, InAHeaderApplyToTheCrawlerNamedBeforeThem) {
  EXPECT_EQ(from_header("none"), (RobotsDirectives{.nofollow = true, .noindex = true}));
  EXPECT_EQ(from_header("otherbot: noindex, nofollow"), RobotsDirectives{});
  EXPECT_EQ(from_header("otherbot: none, BloomCrawl: nofollow"),
            RobotsDirectives{.nofollow = true});
}

TEST(Directives, WithAValueAreNotTakenForCrawlers) {
  EXPECT_EQ(from_header("max-image-preview: none, noindex"), RobotsDirectives{.noindex = true});
  EXPECT_EQ(from_header("unavailable_after: Friday, 25 Jun 2027 15:00:00 GMT, nofollow"),
            RobotsDirectives{.nofollow = true});
}

TEST(Directives, TakeOnlyARefusalOfTrainingFromAContentSignal) {
  RobotsDirectives directives;
  add_content_signal(directives, "search=no, ai-train=yes");
  EXPECT_EQ(directives, RobotsDirectives{});
  add_content_signal(directives, "search=yes, AI-Train = no");
  EXPECT_EQ(directives, RobotsDirectives{.noai = true});
}

}  // namespace
}  // namespace crawler
