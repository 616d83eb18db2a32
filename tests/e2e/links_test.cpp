// From the bytes of an answer to the requests that follow: links, charsets, codings, redirects.
#include <brotli/encode.h>
#include <zstd.h>

#include "tests/e2e/job.h"

namespace e2e {
namespace {

// What a crawl asks for, other than the seed, when `seed` is answered so.
Strings followed_from(const Reply& reply, const std::string& seed = "/",
                      const Arguments& options = {}) {
  Site site;
  site.on(seed, reply);
  EXPECT_THAT(Job().crawl(Arguments{site.url(seed)} + options), Exits(0));
  Strings targets = site.journal().targets();
  std::erase(targets, seed);
  return targets;
}

Reply typed(const std::string& content_type, std::string_view body) {
  return respond(200, body, {"Content-Type: " + content_type});
}

std::string brotli(std::string_view bytes) {
  std::size_t size = BrotliEncoderMaxCompressedSize(bytes.size());
  std::string output(size, '\0');
  BrotliEncoderCompress(5, BROTLI_DEFAULT_WINDOW, BROTLI_MODE_TEXT, bytes.size(),
                        reinterpret_cast<const std::uint8_t*>(bytes.data()), &size,
                        reinterpret_cast<std::uint8_t*>(output.data()));
  return output.substr(0, size);
}

std::string zstd(std::string_view bytes) {
  std::string output(ZSTD_compressBound(bytes.size()), '\0');
  output.resize(ZSTD_compress(output.data(), output.size(), bytes.data(), bytes.size(), 3));
  return output;
}

TEST(Links, ComeFromEveryNavigatingElementAndNoOther) {
  const Reply page = html(R"(<meta http-equiv=refresh content="9; url=/refresh">
    <link rel=next href=/next><link rel=prev href=/prev><link rel=alternate href=/alternate>
    <link rel=stylesheet href=/style><img src=/image><a href="/a?x=1&amp;y=2#part">a</a>
    <map><area href=/area></map><iframe src=/iframe></iframe><frame src=/frame>
    <!-- <a href=/comment> --><script>"<a href=/script>"</script>)");
  EXPECT_THAT(followed_from(page),
              UnorderedElementsAre("/refresh", "/next", "/prev", "/alternate", "/a?x=1&y=2",
                                   "/area", "/iframe", "/frame"));
}

TEST(Links, ResolveAgainstTheBase) {
  EXPECT_THAT(followed_from(html(R"(<base href="/board/"><a href="view/9">)"), "/board/t/7/"),
              ElementsAre("/board/view/9"));
}

TEST(Links, GoOnTheWireAsABrowserWouldSendThem) {
  EXPECT_THAT(followed_from(page_linking({"\n\t /feed.xml\t ", "/lo\nng", "/two words",
                                          "/x/../up\\down", "/%7e%zz|?a[]={b}'^", "/empty?"})),
              UnorderedElementsAre("/feed.xml", "/long", "/two%20words", "/up/down",
                                   "/%7e%zz|?a[]={b}%27^", "/empty?"));
}

TEST(Links, ThatDifferOnlyInCaseOrOrderAreDifferentPages) {
  const Strings links = {"/item/aB", "/item/Ab", "/q?k=X",         "/q?k=x",
                         "/q?a&b",   "/q?b&a",   "/q?utm_source=x"};
  EXPECT_THAT(followed_from(page_linking(links)), UnorderedElementsAreArray(links));
}

TEST(Links, LoseParametersOnlyWhenAsked) {
  const Reply page = page_linking({"/a?utm_source=x&id=1", "/a?id=1&PHPSESSID=9", "/a?id=1&v=2"});
  EXPECT_THAT(followed_from(page, "/",
                            {"--strip-param", "@tracking", "--strip-param", "@session",
                             "--strip-param", "v"}),
              ElementsAre("/a?id=1"));
}

TEST(Links, AroundABadOneAreStillFollowed) {
  Site site;
  site.on("/", page_linking({"/before", "http://[your-host", "/after"}));
  Job job;
  ASSERT_THAT(job.crawl({site.url()}), Exits(0));
  EXPECT_THAT(site.journal().targets(), ElementsAre("/", "/after", "/before"));
  EXPECT_EQ(job.status().not_followed["invalid"], 1);
}

TEST(Links, ToAnInternationalNameUsePunycode) {
  Site site;
  site.on("/", page_linking({site.url_at("B\xC3\x9C"
                                         "cher.test",
                                         "/shelf")}));
  Job job;
  job.dns.add("xn--bcher-kva.test");
  ASSERT_THAT(job.crawl({site.url_at("b\xC3\xBC"
                                     "cher.test")}),
              Exits(0));
  EXPECT_THAT(site.journal().requests_for("/shelf"),
              ElementsAre(Field(&Request::host, StartsWith("xn--bcher-kva.test:"))));
}

TEST(Charset, OfThePageEncodesTheQueryButNotThePath) {
  const std::string body = anchors({"/caf\xE9?q=\xE9", "/s&#9731;"});
  const auto expected = ElementsAre("/caf%C3%A9?q=%E9", "/s%E2%98%83");
  EXPECT_THAT(followed_from(typed("text/html; charset=windows-1252", body)), expected);
  EXPECT_THAT(followed_from(typed("text/html", "<meta charset=latin1>" + body)), expected);
}

TEST(Charset, OfAByteOrderMarkBeatsTheHeader) {
  const std::string body = "\xEF\xBB\xBF" + anchors({"/\xD0\xB6"});
  EXPECT_THAT(followed_from(typed("text/html; charset=windows-1251", body)),
              ElementsAre("/%D0%B6"));
}

TEST(ContentType, IsSniffedOnlyWhenMissingOrMeaningless) {
  const std::string body = "<html>" + anchors({"/found"});
  EXPECT_THAT(followed_from(respond(200, body)), ElementsAre("/found"));
  EXPECT_THAT(followed_from(typed("unknown/unknown", body)), ElementsAre("/found"));
  EXPECT_THAT(followed_from(typed("image/png", body)), IsEmpty());
}

TEST(ContentType, XhtmlHasEmptyScriptElements) {
  EXPECT_THAT(followed_from(typed("application/xhtml+xml", R"(<?xml version="1.0"?>
    <html xmlns="http://www.w3.org/1999/xhtml"><script src="a.js"/><a href="/found"/></html>)")),
              ElementsAre("/found"));
}

TEST(ContentCoding, IsUndoneForLinksAndKeptInTheRecord) {
  const std::string body = std::string(100'000, ' ') + anchors({"found"});
  const std::vector<std::pair<std::string, std::string>> codings = {
      {"gzip", deflated(body)},
      {"deflate", deflated(body, Wrapper::zlib)},
      {"deflate", deflated(body, Wrapper::none)},
      {"br", brotli(body)},
      {"zstd", zstd(body)},
      {"gzip, br", brotli(deflated(body))},
      {"gzip", body},
      {"utf-8", body}};
  for (const auto& [name, bytes] : codings) {
    SCOPED_TRACE(name);
    Site site;
    site.on("/", html(bytes, {"Content-Encoding: " + name}));
    Job job;
    ASSERT_THAT(job.crawl({site.url()}), Exits(0));
    EXPECT_THAT(site.journal().targets(), ElementsAre("/", "/found"));
    EXPECT_TRUE(job.response(site.url()).payload() == bytes);
    EXPECT_THAT(site.journal().requests_for("/").at(0).header("Accept-Encoding"),
                HasSubstr("gzip"));
  }
}

TEST(Redirect, ToATrailingSlashIsAnotherPageFetchedOnce) {
  Site site;
  site.on("/", page_linking({"/guide", "/guide/"}));
  site.on("/guide", redirect("/guide/"));
  site.on("/guide/", page_linking({"/guide"}));
  Job job;
  ASSERT_THAT(job.crawl({site.url()}), Exits(0));
  EXPECT_THAT(site.journal().targets(), ElementsAre("/", "/guide", "/guide/"));
  EXPECT_TRUE(job.holds_exactly({site.url(), site.url("/guide"), site.url("/guide/")}));
}

TEST(Redirect, MovesTheBaseOfRelativeLinks) {
  Site site;
  site.on("/", redirect("/en/"));
  site.on("/en/", page_linking({"news"}));
  ASSERT_THAT(Job().crawl({site.url(), "--max-depth", "1"}), Exits(0));
  EXPECT_THAT(site.journal().targets(), ElementsAre("/", "/en/", "/en/news"));
}

TEST(Redirect, OutOfScopeOrPastRobotsTxtIsStoredAndNotFollowed) {
  Site site;
  const Site other;
  site.on("/robots.txt", text("User-agent: *\nDisallow: /private\n"));
  site.on("/", page_linking({"/away", "/inward", "/local"}));
  site.on("/away", redirect(other.url()));
  site.on("/inward", redirect("/private"));
  site.on("/local", redirect("file:///dev/null"));
  Job job;
  ASSERT_THAT(job.crawl({site.url()}), Exits(0));
  EXPECT_TRUE(
      job.holds_exactly({site.url(), site.url("/away"), site.url("/inward"), site.url("/local")}));
  EXPECT_EQ(job.page(site.url("/away")).redirect, other.url());
  EXPECT_THAT(site.journal().requests_for("/private"), IsEmpty());
  EXPECT_EQ(other.journal().size(), 0);
}

TEST(Redirect, OfTheSeedToItsWwwTwinIsFollowedAlsoAfterAResume) {
  Site site;
  const Handler pages = synthetic_pages({.pages = 20});
  site.otherwise([pages](const Request& request) {
    return request.host.starts_with("www.") ? pages(request)
                                            : redirect("//www." + request.host + request.target);
  });
  Job job;
  job.dns.add("home.test");
  job.dns.add("www.home.test");
  ASSERT_THAT(job.crawl({site.url_at("home.test"), "--max-pages", "4"}), Exits(0));
  ASSERT_THAT(job.resume({"--max-pages", "none"}), Exits(0));
  EXPECT_THAT(job.stored_urls(), Contains(StartsWith("http://www.home.test")).Times(20));
}

TEST(Redirect, OfTheSeedElsewhereGetsAMessageSayingWhatToType) {
  Site site;
  const Site other;
  site.on("/", redirect(other.url("/new-home")));
  EXPECT_THAT(Job().crawl({site.url()}), Says(other.url("/new-home")));
  EXPECT_EQ(other.journal().size(), 0);
}

TEST(Redirect, LoopsAndEndlessChainsEndAndAreReported) {
  Site site;
  site.on("/", page_linking({"/self", "/hop"}));
  site.on("/self", [](const Request& request) {
    return redirect("/self", {"Set-Cookie: turn=" + std::to_string(request.earlier)});
  });
  site.otherwise([](const Request& request) { return redirect(request.target + "x"); });
  Job job;
  EXPECT_THAT(job.crawl({site.url(), "--max-pages", "500"}),
              AllOf(Exits(0), Says("redirect loop")));
  EXPECT_LT(site.journal().size(), 100);
  const Page self = job.page(site.url("/self"));
  EXPECT_NE(self.error + self.warning, "");
}

TEST(Cookies, OpenAGateThatRedirectsToItself) {
  Site site;
  site.on("/gate", [](const Request& request) {
    return request.header("Cookie") == "in=1" ? page_linking({"/inside"})
                                              : redirect("/gate", {"Set-Cookie: in=1"});
  });
  Job job;
  ASSERT_THAT(job.crawl({site.url("/gate")}), Exits(0));
  EXPECT_EQ(job.page(site.url("/gate")).status, 200);
  EXPECT_THAT(site.journal().targets(), ElementsAre("/gate", "/gate", "/inside"));
  EXPECT_THAT(job.verify(), Exits(0));
}

TEST(Cookies, OpenAGateByWayOfAnotherPage) {
  Site site;
  site.on("/gate", [](const Request& request) {
    return request.header("Cookie") == "in=1" ? page_linking({"/inside"}) : redirect("/set");
  });
  site.on("/set", redirect("/gate", {"Set-Cookie: in=1"}));
  Job job;
  ASSERT_THAT(job.crawl({site.url("/gate")}), Exits(0));
  EXPECT_EQ(job.page(site.url("/gate")).status, 200);
  EXPECT_THAT(site.journal().targets(), ElementsAre("/gate", "/gate", "/inside", "/set"));
}

TEST(Cookies, ReachEveryThreadAndNoOtherSite) {
  Site site;
  const Site other("127.0.0.2");
  site.on("/", page_linking(numbered("/page", 100) + Strings{other.url()}, {"Set-Cookie: id=7"}));
  site.otherwise(delayed(2ms, text("a page")));
  ASSERT_THAT(Job().crawl({site.url(), "--threads", "8", "--per-host", "8", "--scope", "any",
                           "--allow-net", "127.0.0.2/32"}),
              Exits(0));
  EXPECT_THAT(site.journal().requests(),
              Contains(Field(&Request::head, HasSubstr("Cookie: id=7"))).Times(101));
  EXPECT_EQ(other.journal().requests_for("/").at(0).header("Cookie"), "");
}

}  // namespace
}  // namespace e2e
