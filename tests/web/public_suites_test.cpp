// The test data of the web-platform-tests, Google's robots.txt suite and crawler-commons.
#include <gtest/gtest.h>
#include <openssl/evp.h>

#include <nlohmann/json.hpp>
#include <set>

#include "crawler/web/robots.h"
#include "crawler/web/sitemap.h"
#include "crawler/web/url.h"
#include "tests/support/files.h"

namespace crawler {
namespace {

using nlohmann::json;
using Strings = std::vector<std::string>;
using namespace std::chrono_literals;

json read_json(const std::filesystem::path& path) {
  return json::parse(tests::read_file(path));
}

std::string text_of(const json& object, const char* key) {
  return object.contains(key) && object[key].is_string() ? object[key].get<std::string>() : "";
}

std::string marked(char mark, std::string_view part) {
  return part.empty() ? "" : mark + std::string(part);
}

std::string base64_decode(const std::string& text) {
  std::string bytes(text.size(), '\0');
  const int size =
      EVP_DecodeBlock(reinterpret_cast<uint8_t*>(bytes.data()),
                      reinterpret_cast<const uint8_t*>(text.data()), static_cast<int>(text.size()));
  bytes.resize(size - std::count(text.begin(), text.end(), '='));
  return bytes;
}

TEST(PublicSuites, UrlsResolveAsInTheWebPlatformTests) {
  const auto folder = tests::test_data("url");
  if (!folder) GTEST_SKIP() << tests::no_test_data;
  int resolved = 0;
  Url url;
  for (const json& test : read_json(*folder / "urltestdata.json")) {
    if (!test.is_object()) continue;
    SCOPED_TRACE(test.dump());
    const std::optional<Url> base = Url::parse(text_of(test, "base"));
    const UrlStatus status = resolve(text_of(test, "input"), base ? &*base : nullptr, url);
    const std::string protocol = text_of(test, "protocol");
    if (protocol != "http:" && protocol != "https:") {
      EXPECT_NE(status, UrlStatus::ok);
      EXPECT_TRUE(protocol.empty() || !base || status == UrlStatus::other_scheme);
      continue;
    }
    ++resolved;
    EXPECT_EQ(status, UrlStatus::ok);
    EXPECT_EQ(url.href(), text_of(test, "href"));
    EXPECT_EQ(url.is_https() ? "https:" : "http:", protocol);
    EXPECT_EQ(url.username(), text_of(test, "username"));
    EXPECT_EQ(url.password(), text_of(test, "password"));
    EXPECT_EQ(url.authority(), text_of(test, "host"));
    EXPECT_EQ(url.host(), text_of(test, "hostname"));
    EXPECT_EQ(url.path(), text_of(test, "pathname"));
    EXPECT_EQ(marked('?', url.query()), text_of(test, "search"));
    EXPECT_EQ(marked('#', url.fragment()), text_of(test, "hash"));
    EXPECT_EQ(url.origin(), test.value("origin", url.origin()));
  }
  EXPECT_GT(resolved, 200);
}

TEST(PublicSuites, HostsBecomeAsciiAsInTheWebPlatformTests) {
  const auto folder = tests::test_data("url");
  if (!folder) GTEST_SKIP() << tests::no_test_data;
  for (const json& test : read_json(*folder / "toascii.json")) {
    if (!test.is_object()) continue;
    const std::optional<Url> url = Url::parse("https://" + text_of(test, "input") + "/x");
    EXPECT_EQ(url ? url->host() : "", text_of(test, "output")) << test.dump(-1, ' ', true);
  }
}

TEST(PublicSuites, RobotsVerdictsAreGooglesExceptWhereRfc9309Differs) {
  const auto folder = tests::test_data("robots");
  if (!folder) GTEST_SKIP() << tests::no_test_data;
  // The RFC always allows /robots.txt, and compares paths after normalising their escapes.
  const std::set<std::string> reversed = {"stress/327748/1.6",
                                          "stress/369883/1.6",
                                          "stress/369883/1.10",
                                          "stress/860237/1.10",
                                          "correctness/non-ascii-paths/2.2",
                                          "correctness/non-ascii-paths/3.2",
                                          "correctness/non-ascii-paths/4.1"};
  int checked = 0;
  for (const json& test : read_json(*folder / "cases.json")) {
    if (text_of(test, "kind") != "standard") continue;
    const std::string name = text_of(test, "name");
    const Robots robots =
        Robots::parse(base64_decode(text_of(test, "robots_base64")), text_of(test, "agent"));
    Url url;
    ASSERT_EQ(resolve(text_of(test, "url"), nullptr, url), UrlStatus::ok) << name;
    EXPECT_EQ(!robots.forbidding_rule(url.target()),
              test["allowed"].get<bool>() != reversed.contains(name))
        << name;
    ++checked;
  }
  EXPECT_GT(checked, 300);
}

TEST(PublicSuites, CrawlerCommonsRobotsFilesMeanWhatTheySay) {
  const auto folder = tests::test_data("robots");
  if (!folder) GTEST_SKIP() << tests::no_test_data;
  const auto robots = [&](const std::string& file, std::string_view agent) {
    return Robots::parse(tests::read_file(*folder / "crawler-commons" / (file + ".txt")), agent);
  };
  const struct {
    const char* file;
    const char* agent;
    const char* allowed;
    const char* forbidden;
  } verdicts[] = {
      {"crawl-delay-group-merging", "mybot", "/login/", "/private/"},
      {"directive-typos-robots", "bot", "/", "/dissalow/"},
      {"directive-typos-robots", "bot", "/", "/useragent-no-colon/"},
      {"extension-robots", "mybot", "/secret/", "/private/"},
      {"extensions-group-merging", "any", "/llms.txt", "/"},
      {"format-errors-robots", "bot", "/whitespace-before-colon", "/whitespace-before-colon/"},
      {"malformed-path", "any", "/wiki/", "/wiki/Wikipedia_talk%3Mediation_Committee/"},
      {"many-user-agents", "OutfoxBot", "/robots.txt", "/"},
      {"merge-rules", "wget", "/foo/bar", "/tmp/bar"},
      {"precedence-of-rules", "testy", "/foo/bar", "/foo/baz"},
      {"rfc9309-example-longest-match-robots", "foobot", "/example/page/",
       "/example/page/disallowed.gif"},
      {"rfc9309-example-rule-group-merging", "examplebot", "/qux", "/baz"},
      {"rfc9309-example-simple-robots", "any", "/publications/a.gif", "/a.gif"},
      {"rfc9309-example-simple-robots", "foobot", "/example/page.html", "/publications/"},
      {"robots-with-utf16be-bom", "any", "/", "/profile"},
      {"robots-with-utf16le-bom", "any", "/", "/profile"},
      {"robots-with-utf8-bom", "any", "/", "/a/output/print"},
      {"twitter.com-robots", "any", "/someone", "/someone?page=2"},
      {"wildcards", "any", "/gp/help", "/gp/cart/view"},
  };
  for (const auto& [file, agent, allowed, forbidden] : verdicts) {
    EXPECT_FALSE(robots(file, agent).forbidding_rule(allowed)) << file;
    EXPECT_TRUE(robots(file, agent).forbidding_rule(forbidden)) << file;
  }
  EXPECT_EQ(robots("astore.amazon.com-robots", "any").crawl_delay(), 5s);
  EXPECT_EQ(robots("dos-line-endings", "any").crawl_delay(), 1s);
  EXPECT_EQ(robots("crawl-delay-group-merging", "mybot").crawl_delay(), 10s);
  EXPECT_EQ(robots("crawl-delay-group-merging", "yourbot").crawl_delay(), std::nullopt);
  EXPECT_EQ(robots("crawl-delay-group-merging", "any").crawl_delay(), 30s);
  EXPECT_EQ(robots("extensions-group-merging", "mybot").content_signal(),
            "search=yes,ai-train=yes,ai-input=yes");
  EXPECT_EQ(robots("relative-sitemap-robots", "any").sitemaps(), Strings{"/sitemap.xml"});
  EXPECT_EQ(robots("sitemap-robots-dedup", "any").sitemaps(),
            Strings{"http://example.org/sitemap.xml"});
}

TEST(PublicSuites, CrawlerCommonsSitemapsGiveTheirUrlsInPiecesOfAnySize) {
  const auto folder = tests::test_data("sitemaps");
  if (!folder) GTEST_SKIP() << tests::no_test_data;
  const json files = read_json(*folder / "expected.json");
  for (const auto& file : files.items()) {
    SCOPED_TRACE(file.key());
    const std::string bytes = tests::read_file(*folder / file.key());
    EXPECT_TRUE(looks_like_sitemap(bytes.substr(0, 2048)));
    auto expected_pages = file.value()["urls"].get<std::set<std::string>>();
    // The suite takes one link from each entry of a feed, and we take every page that it names.
    if (file.key() == "atom.xml")
      expected_pages.insert({"http://example.org/", "http://example.org/2003/12/13/atom03.html"});
    for (const size_t piece : {size_t{1}, bytes.size()}) {
      Strings pages;
      Strings sitemaps;
      SitemapReader reader([&](SitemapEntry entry, std::string_view url) {
        (entry == SitemapEntry::page ? pages : sitemaps).emplace_back(url);
      });
      for (size_t at = 0; at < bytes.size(); at += piece) reader.feed(bytes.substr(at, piece));
      reader.finish();
      EXPECT_EQ(std::set(pages.begin(), pages.end()), expected_pages);
      EXPECT_EQ(sitemaps, file.value()["sitemaps"].get<Strings>());
      EXPECT_EQ(reader.problem(), "");
    }
  }
}

}  // namespace
}  // namespace crawler
