#include <gmock/gmock.h>

#include "tests/web/html/scan.h"

namespace crawler {
namespace {

using tests::Hrefs;

// Also checks that no chunking changes them, and that asking for them changes no link.
Hrefs assets_of(std::string_view page, std::string_view type = "text/html") {
  const tests::Scan whole = tests::scan(page, type, page.size(), Wanted{.assets = true});
  for (const std::size_t chunk : {1, 2, 7}) {
    EXPECT_EQ(tests::scan(page, type, chunk, Wanted{.assets = true}), whole) << chunk;
  }
  const tests::Scan plain = tests::scan(page, type);
  EXPECT_EQ(plain.hrefs, whole.hrefs);
  EXPECT_EQ(plain.assets, Hrefs());
  return whole.assets;
}

TEST(Assets, AreFoundInEveryKindOfElement) {
  EXPECT_EQ(
      assets_of(
          R"(<body background=1><IMG SRC="2?a&amp;b" data-src=/3 data-lazy=true><script src=4>"<img src=no>"</script>
    <link rel="alternate stylesheet" href=5><link rel="shortcut icon" href=6><link rel=preload href=7 imagesrcset="8 2x">
    <link rel=canonical href=no><link rel=dns-prefetch href=no><video src=9 poster=10><source src=11><track src=12></video>
    <object data=13></object><embed src=14><input type=image src=15><svg><image xlink:href=16 /><use href="17#i"/><use href="#no"/></svg>
    <noscript><img src=18></noscript><div data-bg=url(19) data=no href=no></div><amp-img data-lazy-srcset="20 1w">
    <iframe src=frame></iframe><a href=link><img src="data:,no"><img src=" "><!-- <img src=no> -->)"),
      (Hrefs{"1",  "2?a&b", "/3", "4",  "5",  "6",  "8",    "7",  "9",  "10",
             "11", "12",    "13", "14", "15", "16", "17#i", "18", "19", "20"}));
}

TEST(Assets, InASrcsetMayHoldCommas) {
  EXPECT_EQ(assets_of("<picture><source srcset=' a 1x,b,c 2x , d,, e\n300w,data:,no 3x,f'>"),
            (Hrefs{"a", "b,c", "d", "e", "f"}));
}

TEST(Assets, AreFoundInStyleElementsAndAttributes) {
  EXPECT_EQ(
      assets_of(
          R"css(<style>a{b:url(1?a&amp;b)}</style><p style="c:url(&quot;2?a&amp;amp;b&quot;)">url(no)
    <svg><style>@import "3";</style></svg><style>/* </style><style>a{b:url(4)}</style>)css"),
      (Hrefs{"1?a&amp;b", "2?a&amp;b", "3", "4"}));
}

TEST(Assets, KeepTheirOrderWhereStyleMayBeMarkup) {
  EXPECT_EQ(assets_of(std::string(2000, ' ') + "<svg><style><img src=2 x=url(1)>"),
            (Hrefs{"1", "2"}));
}

TEST(Assets, OfAStyleSheetFollowItsSyntax) {
  EXPECT_EQ(
      assets_of(
          R"css(@charset "utf-8"; @namespace svg url(no); @IMPORT/**/'1' screen; @import url("2") "no";
    /** url(no) **/ a::after { content: "url(no) \" url(no)"; b: URL(  3  ), myurl(no), url() }
    .w-1\/*, .q\" { c: url('4 )'); d: url(5\)\41 x); e: url(#no); f: url("data:image/svg+xml,<a b='url(no)'>") }
    @font-face { src: local("no"), url(6) format("no") }
    b { g: -webkit-image-set("7" 1x, url("8") type("no"), '9' 2x); h: "no"; i: "open
    ; j: url(\e9) }<img src=no>)css",
          "text/css; charset=utf-8"),
      (Hrefs{"1", "2", "3", "4 )", "5)Ax", "6", "7", "8", "9", "é"}));
}

}  // namespace
}  // namespace crawler
