#include <gmock/gmock.h>

#include "crawler/text/extraction.h"

namespace crawler {
namespace {

using Strings = std::vector<std::string>;

const std::string article =
    "<h1>Beds</h1><p>The beds of the garden are dug in autumn, and sown when the frost is over. "
    "They are weeded "
    "once a week, and watered whenever the soil is dry to the depth of a finger, which is "
    "often.</p>";

// Where a part may stand in a page. The part takes the place of the bar.
const Strings amid_the_content = {
    "<main>" + article + "|</main>",
    "<nav><a href=/>Home</a></nav><article>" + article + "|</article>",
    "<div class=content-sidebar-wrap><div>" + article + "|" + article + "</div></div>"};
const Strings around_the_content = {
    "|<main>" + article + "</main>", "<main><article>" + article + "</article>|</main>",
    article + "|", "<div id=page><div>" + article + "</div>|</div>"};

std::string replaced(std::string text, char mark, std::string_view by) {
  for (size_t at = 0; (at = text.find(mark, at)) != std::string::npos; at += by.size())
    text.replace(at, 1, by);
  return text;
}

std::string content_of(const std::string& html) {
  return extract({html, Syntax::html, "https://a.test/"}, {.is_for_comparison = true}).text;
}

// Whether it matters which of two figures takes the place of each `@`.
bool is_noticed(const std::string& page) {
  return content_of(replaced(page, '@', "17")) != content_of(replaced(page, '@', "42"));
}

TEST(ComparableContent, NoticesAnEditOfAnyPartOfTheContent) {
  for (const std::string& page : amid_the_content) {
    for (const char* part : {"<p>word@",
                             "<ul><li><a href=/a>a @</a><li><a href=/b>b</a></ul>",
                             "<table><tr><td>a<td>@</table>",
                             "<figure><figcaption>@</figcaption></figure>",
                             "<pre>generated in 0.@ s</pre>",
                             "<div class=comments><div class=comment>@</div></div>",
                             "<img src=/@.png>",
                             "<nav><a href=/a>@</a></nav><p>a",
                             "<ul><li>Rendered in @ ms<li>a<li>b<li>c</ul>",
                             "<a href=//shop@.a.test/>a</a>",
                             "<img src=/a.png alt=@>",
                             "<a href=/@>a</a>",
                             "<a href='/a?session=@'>a</a>",
                             "<a href=/a#@>a</a>",
                             "<iframe src=/@></iframe>",
                             "<aside>Price: @</aside>",
                             "<div class=card-footer>@ euros</div>",
                             "<div class=byline>@</div>",
                             "<blockquote>a<footer>@</footer></blockquote>",
                             "<div hidden>@</div>",
                             "<textarea>@</textarea>",
                             "<svg><text>@</text></svg>",
                             "<p>It was built @ years ago.</p>",
                             "<p>Power generated in 20@ was low.</p>"}) {
      EXPECT_TRUE(is_noticed(replaced(page, '|', part))) << part << " in " << page;
    }
  }
}

TEST(ComparableContent, NoticesTheTitleAndContentOutsideMain) {
  for (const char* part :
       {"<title>@</title>", "<meta http-equiv=refresh content='0;url=/@'>", "<h1>@</h1>",
        "<section id=comments><b>@</b></section>", "<p>We are closed for the next @ days.</p>"}) {
    EXPECT_TRUE(is_noticed(part + ("<main>" + article + "</main>"))) << part;
  }
}

TEST(ComparableContent, NoticesAnEditOfAPageThatIsAllNavigation) {
  EXPECT_TRUE(is_noticed("<nav><a href=/a>@</a></nav>"));
  EXPECT_TRUE(
      is_noticed("<div class=with-menu><div class=sidebar-layout><h1>A</h1>@</div></div>b"));
}

TEST(ComparableContent, PassesOverChrome) {
  for (const std::string& page : around_the_content) {
    for (const char* part : {"<nav>@</nav>", "<div class=breadcrumbs>Trace: <a href=/@>@</a></div>",
                             "<footer>Visitor @</footer>",
                             "<aside><article>The tip of the day is number @.</article></aside>",
                             "<div class=ad><img src=/@></div>",
                             "<div id=sidebar><h2>Recent</h2><a href=/@>Post @</a></div>",
                             "<div class=menu hidden><a href=/@>a</a></div>"}) {
      EXPECT_FALSE(is_noticed(replaced(page, '|', part))) << part << " in " << page;
    }
  }
}

TEST(ComparableContent, PassesOverWhatDiffersAtEachRequest) {
  for (const std::string& page : amid_the_content) {
    for (const char* part :
         {"<!-- @ -->", "<nav aria-label=Breadcrumb><a href=/@>@</a></nav><p>a",
          "<img src=/a?tok=abcd@>", "<img src=//img@.a.test/a srcset='//@.a.test/b 2x'>",
          "<script>t = @</script>", "<p id=a@ class=b@>a", "<input type=hidden value=@>",
          "<a href='/a?b=c&amp;_csrf_token=abcdef@'>a</a>", "<img src=/count?@ width=1 height=1>",
          "<p>Page generated in 0.@ seconds.</p>", "<p>Rendered at 12:00:@</p>",
          "<span>@ minutes ago</span>", "<div class=related-posts><a href=/@>Post @</a></div>"}) {
      EXPECT_FALSE(is_noticed(replaced(page, '|', part))) << part << " in " << page;
    }
  }
}

TEST(ComparableContent, CountsWhiteSpaceOnlyWhereItShows) {
  EXPECT_EQ(content_of("<p>a b</p>"), content_of("<div>\n<p> a\n  b </p></div>"));
  EXPECT_NE(content_of("<p>a b"), content_of("<p>ab"));
  EXPECT_NE(content_of("<pre>a b</pre>"), content_of("<pre>a  b</pre>"));
}

TEST(ComparableContent, IsEmptyForAPageThatOnlyItsScriptsFill) {
  EXPECT_EQ(
      content_of("<title>App</title><body><noscript>Turn scripts on.</noscript><script>a</script>"),
      "");
}

}  // namespace
}  // namespace crawler
