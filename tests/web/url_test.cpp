// URLs, and the judgements made from a URL or an address alone.
#include "crawler/web/url.h"

#include <gtest/gtest.h>

#include <random>

#include "crawler/rules/patterns.h"
#include "crawler/rules/strip_params.h"
#include "crawler/rules/traps.h"
#include "crawler/web/address.h"
#include "crawler/web/site.h"
#include "tests/web/samples.h"

namespace crawler {
namespace {

using tests::repeated;

template <typename T>
T must(const std::optional<T>& parsed) {
  if (!parsed) throw std::invalid_argument("a test's own input does not parse");
  return *parsed;
}

Url url_of(std::string_view text) {
  return must(Url::parse(text));
}

std::string resolved(std::string_view link, std::string_view base = "http://a.test/x/y/z?q#f") {
  const Url page = url_of(base);
  Url url;
  const UrlStatus status = resolve(link, &page, url);
  if (status == UrlStatus::ok) return std::string(url.href());
  return status == UrlStatus::invalid ? "invalid" : "other scheme";
}

TEST(Url, NamesItsParts) {
  Url url = url_of("HTTPS://me:p%40ss@Example.COM:8443/a/b?k=v#top");
  EXPECT_TRUE(url.is_https());
  EXPECT_EQ(url.username(), "me");
  EXPECT_EQ(url.password(), "p%40ss");
  EXPECT_EQ(url.port(), 8443);
  EXPECT_EQ(url.origin(), "https://example.com:8443");
  EXPECT_EQ(url.fragment(), "top");

  url.remove_credentials();
  url.remove_fragment();
  EXPECT_EQ(url.href(), "https://example.com:8443/a/b?k=v");
  EXPECT_FALSE(url.has_credentials());
  EXPECT_EQ(url.host(), "example.com");
  EXPECT_EQ(url.target(), "/a/b?k=v");
  EXPECT_EQ(url.fragment(), "");
}

TEST(Url, KnowsDefaultPortsAndLiteralAddresses) {
  EXPECT_EQ(url_of("https://a.test:443").authority(), "a.test");
  EXPECT_EQ(url_of("https://a.test").port(), 443);
  EXPECT_EQ(url_of("http://0x7f.1/").host(), "127.0.0.1");
  EXPECT_EQ(url_of("http://[0:0::FFFF:1.2.3.4]:81/").authority(), "[::ffff:102:304]:81");
  EXPECT_TRUE(url_of("http://2130706433/").host_is_address());
  EXPECT_FALSE(url_of("http://1.2.3.test/").host_is_address());
}

TEST(Url, ResolvesLinksAsABrowserDoes) {
  const std::pair<const char*, const char*> links[] = {
      {"../../../b.html#x", "http://a.test/b.html#x"},
      {"c/./d/%2E%2e/e", "http://a.test/x/y/c/e"},
      {".hidden/..x", "http://a.test/x/y/.hidden/..x"},
      {"", "http://a.test/x/y/z?q"},
      {"?", "http://a.test/x/y/z?"},
      {"\\\\B.test\\p", "http://b.test/p"},
      {"http:p", "http://a.test/x/y/p"},
      {"https:p", "https://p/"},
      {"http://a.test/p/../q", "http://a.test/q"},
      {"http://a.test:81/", "http://a.test:81/"},
      {"\n\t /feed.xml\t ", "http://a.test/feed.xml"},
      {"/lo\nng", "http://a.test/long"},
      {"/two words/caf\u00E9", "http://a.test/two%20words/caf%C3%A9"},
      {"/caf\xE9?q=\xE9", "http://a.test/caf%E9?q=%E9"},
      {"//B\u00FCcher.test", "http://xn--bcher-kva.test/"},
      {"//caf\xE9.test", "invalid"},
      {"http://[your-host", "invalid"},
      {"//a.test:65536", "invalid"},
      {"mailto:a@b.test", "other scheme"}};
  for (const auto& [link, expected] : links) EXPECT_EQ(resolved(link), expected) << link;
  EXPECT_FALSE(Url::parse("/relative"));
}

TEST(Url, CopesWithMegabytesOfDotsAndAtSigns) {
  EXPECT_EQ(resolved(repeated("a/", 300'000) + repeated("../", 400'000)), "http://a.test/");
  EXPECT_EQ(url_of("http://" + repeated("@", 1'000'000) + "b.test").host(), "b.test");
  EXPECT_EQ(resolved("//a" + repeated("\u0301\u0316", 300'000)), "invalid");
}

TEST(Url, ParsesItsOwnSerialisationToTheSameParts) {
  constexpr std::string_view pieces[] = {
      "http:", "https:", "/", "//", "\\", ".",     "..", "%2e", "%",      "?",    "#",
      "@",     ":",      "a", "1",  "0x", "[::1]", " ",  "\t",  "\u00DF", "\xFF", "a.test"};
  std::mt19937 random(1);
  const Url base = url_of("http://u:p@a.test:81/x/y?q#f");
  Url url;
  for (int round = 0; round < 50'000; ++round) {
    std::string link;
    for (size_t left = random() % 10; left > 0; --left)
      link += pieces[random() % std::size(pieces)];
    if (resolve(link, &base, url) != UrlStatus::ok) continue;
    const Url again = url_of(url.href());
    ASSERT_EQ(again.href(), url.href()) << link;
    ASSERT_EQ(again.host(), url.host()) << link;
    ASSERT_EQ(again.port(), url.port()) << link;
    ASSERT_EQ(again.path(), url.path()) << link;
    ASSERT_EQ(again.target(), url.target()) << link;
  }
}

TEST(Url, DecodesOnlyWholeEscapes) {
  EXPECT_EQ(percent_decode("a%20b%2fc+%zz%4"), "a b/c+%zz%4");
}

TEST(Site, IsOneLabelMoreThanThePublicSuffix) {
  EXPECT_EQ(registrable_domain("a.b.example.com"), "example.com");
  EXPECT_EQ(registrable_domain("www.example.co.uk."), "example.co.uk");
  EXPECT_EQ(registrable_domain("docs.me.github.io"), "me.github.io");
  EXPECT_EQ(registrable_domain("www.a.test"), "a.test");
  for (const char* host : {"localhost", "co.uk", "k12.ca.us", "127.0.0.1", "[::1]", ""}) {
    EXPECT_EQ(registrable_domain(host), host);
  }
}

std::optional<Trap> trap_in(const std::string& target) {
  return find_trap(url_of("https://a.test" + target));
}

// How many pages are fetched if each has these links. One that starts with "&" extends the query.
size_t pages_reached(std::string_view start, const std::vector<std::string>& links) {
  std::vector<std::string> pages = {std::string(start)};
  for (size_t next = 0; next < pages.size() && pages.size() < 100'000; ++next) {
    for (const std::string& link : links) {
      if (!trap_in(pages[next] + link)) pages.push_back(pages[next] + link);
    }
  }
  return pages.size();
}

TEST(Traps, AreNamedByKind) {
  EXPECT_EQ(trap_in("/" + repeated("x", max_url_size)), Trap::long_url);
  std::string deep;
  for (size_t level = 0; level < max_path_segments; ++level) deep += "/d" + std::to_string(level);
  EXPECT_EQ(trap_in(deep + "/"), std::nullopt);
  EXPECT_EQ(trap_in(deep + "/more"), Trap::deep_path);
  EXPECT_EQ(trap_in("/legal/" + repeated("www.partner.test/terms/", 3)), Trap::repeating_path);
  EXPECT_EQ(trap_in("/page/2/page/3/page/2/page/3/"), Trap::repeating_path);
  EXPECT_EQ(trap_in("/a%252525252520b"), Trap::repeating_path);
  EXPECT_EQ(trap_in("/?" + repeated("lang=en&", 5)), Trap::growing_query);
  EXPECT_EQ(trap_in("/?a=1&amp;amp;amp;amp;b=2"), Trap::growing_query);
  EXPECT_EQ(trap_in(repeated("/login?next=", 6)), Trap::growing_query);
  EXPECT_EQ(trap_in("/login?next=" + repeated("%2Flogin%3Fnext%3D", 5)), Trap::growing_query);
  EXPECT_EQ(trap_in("/login?next=%2Fa%3Fnext%3D%252525252Fb"), Trap::growing_query);
  EXPECT_EQ(describe(Trap::repeating_path), "the path repeats itself");
}

TEST(Traps, EndAfterAModestNumberOfPagesEvenWhenTheyBranch) {
  EXPECT_EQ(pages_reached("/", {"a/"}), 6U);
  EXPECT_EQ(pages_reached("/", {"a/", "b/"}), 65U);
  EXPECT_LE(pages_reached("/", {"a/", "b/", "c/"}), 1100U);
  EXPECT_LE(pages_reached("/", {"en/docs/", "de/hilfe/"}), 63U);
  EXPECT_LE(pages_reached("/", {"1/", "2/"}), 600U);
  EXPECT_LE(pages_reached("/?q", {"&a=1", "&b=2", "&c=3"}), 1000U);
}

TEST(Traps, SpareHonestUrls) {
  for (const char* target :
       {"/", "/list?page=500", "/2020/01/01/01/", "/archive/2020/01/01/01/01/01/",
        "/files/000/000/000/001/original/1.jpg",
        "/api/java.desktop/javax/swing/text/html/parser/class-use/Parser.html",
        "/maven2/org/apache/maven/maven/maven/3.0/maven-3.0.pom",
        "/junit/junit/blob/main/junit/src/main/java/org/junit/junit/Test.java",
        "/node_modules/a/node_modules/b/node_modules/c/node_modules/d/node_modules/e/index.js",
        "/search?tag=a&tag=b&tag=c&tag=d&tag=e&tag=f", "/s?idx=kw&q=a&idx=kw&q=b&idx=kw&q=c",
        "/s?q=why??????&colour=%23252525", "/sso?to=%2Fa%3Fto%3D%252Fb%253Fto%253D%25252Fc"}) {
    EXPECT_EQ(trap_in(target), std::nullopt) << target;
  }
  EXPECT_EQ(trap_in("/#" + repeated("x", 2 * max_url_size)), std::nullopt);
}

TEST(Patterns, NameTheFirstThatMatchesAnywhere) {
  const Patterns patterns({"\\.pdf$", "/private/", "priv"});
  ASSERT_NE(patterns.first_match("http://a.test/private/x"), nullptr);
  EXPECT_EQ(*patterns.first_match("http://a.test/private/x"), "/private/");
  EXPECT_EQ(patterns.first_match("http://a.test/x.pdf.html"), nullptr);
  EXPECT_TRUE(Patterns().empty());
}

TEST(Patterns, RefuseABadExpressionByName) {
  const std::string message = tests::message_of<std::invalid_argument>(
      [] { return Patterns(std::vector<std::string>{"fine", "(open"}); });
  EXPECT_EQ(message, "\"(open\" is not a regular expression: missing ): (open");
}

std::string stripped(const std::vector<std::string>& names, const std::string& target) {
  Url url = url_of("http://a.test" + target);
  ParamStripper(names).apply(url);
  return std::string(url.href().substr(url.origin().size()));
}

TEST(ParamStripper, RemovesNamedParametersAndLeavesTheRestAsWritten) {
  EXPECT_EQ(stripped({"b"}, "/?z=%41&b=1&&bb=2&B=3&b#f"), "/?z=%41&&bb=2&B=3#f");
  EXPECT_EQ(stripped({"f*"}, "/?f=1&foo=2&g=f"), "/?g=f");
  EXPECT_EQ(stripped({"ids[]"}, "/?ids%5B%5D=1&a"), "/?a");
  EXPECT_EQ(stripped({"b"}, "/p?b=1"), "/p");
  EXPECT_EQ(stripped({"b"}, "/p?"), "/p?");
  EXPECT_EQ(stripped({}, "/p?utm_source=x"), "/p?utm_source=x");
}

TEST(ParamStripper, KnowsTrackingAndSessionParameters) {
  EXPECT_EQ(stripped({"@tracking"}, "/?UTM_Source=x&id=7&fbclid=y"), "/?id=7");
  EXPECT_EQ(stripped({"@session"}, "/a;JSESSIONID=1F;v=2/b;jsessionid=2?PHPSESSID=3"), "/a;v=2/b");
  EXPECT_EQ(stripped({"@tracking"}, "/a;jsessionid=1"), "/a;jsessionid=1");
  EXPECT_THROW(stripped({"@ads"}, "/"), std::invalid_argument);
}

Address address_of(std::string_view text) {
  return must(Address::parse(text));
}

TEST(Address, ParsesOnlyStandardSpellings) {
  EXPECT_EQ(address_of("[2001:DB8:0::1]").text(), "2001:db8::1");
  EXPECT_EQ(address_of("[::1]"), address_of("::1"));
  EXPECT_NE(address_of("::"), address_of("0.0.0.0"));
  EXPECT_FALSE(address_of("192.0.2.1").is_v6());
  for (const char* text : {"", "1.2.3", "01.2.3.4", "[1.2.3.4]", "[::1", "a.test", "1.2.3.4:80"}) {
    EXPECT_FALSE(Address::parse(text)) << text;
  }
}

TEST(Address, IsPublicOnlyOutsideTheSpecialRanges) {
  for (const char* text :
       {"0.0.0.0",          "10.255.255.255",    "100.64.0.0",   "100.127.255.255",
        "127.9.9.9",        "169.254.1.1",       "172.31.0.1",   "192.0.0.8",
        "192.0.2.1",        "192.168.0.1",       "198.19.0.1",   "203.0.113.9",
        "224.0.0.1",        "255.255.255.255",   "::",           "::1",
        "::10.0.0.1",       "fd00::1",           "fe80::1",      "ff02::1",
        "2001::1",          "2001:db8::1",       "3fff::1",      "64:ff9b:1::1",
        "::ffff:127.0.0.1", "64:ff9b::10.0.0.1", "2002:c0a8:1::"}) {
    EXPECT_FALSE(address_of(text).is_public()) << text;
  }
  for (const char* text : {"11.0.0.0", "100.63.255.255", "100.128.0.0", "172.32.0.0", "192.0.0.9",
                           "223.255.255.255", "2001:200::", "2001:3::1", "2a00::1",
                           "::ffff:11.0.0.1", "64:ff9b::11.0.0.1", "2002:b00:1::"}) {
    EXPECT_TRUE(address_of(text).is_public()) << text;
  }
}

TEST(Network, ContainsTheAddressesThatShareItsPrefix) {
  const auto contains = [](std::string_view network, std::string_view address) {
    return must(Network::parse(network)).contains(address_of(address));
  };
  EXPECT_TRUE(contains("10.1.2.3/9", "10.127.255.255"));
  EXPECT_FALSE(contains("10.1.2.3/9", "10.128.0.0"));
  EXPECT_TRUE(contains("10.0.0.0/8", "::ffff:10.0.0.1"));
  EXPECT_TRUE(contains("0.0.0.0/0", "192.0.2.1"));
  EXPECT_FALSE(contains("0.0.0.0/0", "::1"));
  EXPECT_TRUE(contains("fc00::/7", "fd12::1"));
  EXPECT_TRUE(contains("::1", "::1"));
  EXPECT_FALSE(contains("127.0.0.1", "127.0.0.2"));
  for (const char* text : {"10.0.0.0/33", "10.0.0.0/", "10.0.0.0/-1", "::/129", "10/8", "::/8x"}) {
    EXPECT_FALSE(Network::parse(text)) << text;
  }
}

}  // namespace
}  // namespace crawler
