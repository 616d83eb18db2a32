#include "crawler/text/extraction.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace crawler {
namespace {

using namespace testing;

std::string markdown(std::string_view html) {
  return extract({html, Syntax::html, "https://a.test/docs/page"}, {Style::markdown, true}).text;
}

std::string main_text(const std::string& html, Style style = Style::plain) {
  return extract({html, Syntax::html, "https://a.test/", "The headline | Site"}, {style}).text;
}

std::string paragraphs(const std::string& word, int count) {
  std::string html;
  for (int i = 0; i < count; ++i)
    html += "<p>A sentence about " + word +
            " that runs on for long enough to be taken for a paragraph of prose.</p>";
  return html;
}

TEST(Markdown, KeepsTheStructure) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"<h2>A <b>b</b><br>c</h2><p>one\n two<br>three<p>four",
       "## A **b** c\n\none two  \nthree\n\nfour"},
      {"<ul><li>a<ol><li>b<li>c</ol><li>d</ul>e", "- a\n  1. b\n  2. c\n- d\n\ne"},
      {"<ol start=9><li><p>a<p>b<li><pre>c\n d</pre></ol>",
       "9. a\n\n   b\n\n10. ```\n    c\n     d\n    ```"},
      {"<a href=/x><h2>a</h2></a><h2>b</h2>", "## [a](https://a.test/x)\n\n## b"},
      {"<ol><li>a</ol> <ol><li>b</ol><ol><li>c</ol>", "1. a\n\n1) b\n\n1. c"},
      {"<div>\n<ol><li>a</ol>\n</div>\n<p></p><div>\n<ol></ol><ol><li>b</ol></div>c<ol><li>d</ol>",
       "1. a\n\n1) b\n\nc\n\n1. d"},
      {"<a href=/x><div><h2>a</h2>b</div></a>",
       "## [a](https://a.test/x)\n\n[b](https://a.test/x)"},
      {"<blockquote><p>a<p>b</blockquote><hr>", "> a\n>\n> b\n\n***"},
      {"<pre><code class=language-c++>a  &lt; b\n\n```</code></pre>",
       "````c++\na  < b\n\n```\n````"},
      {"<code>a`b</code> <em> c </em>d<b></b>", "`` a`b `` *c* d"},
      {"<a href='../x y(1)'>a</a> <img src=i.png alt='[p]'>",
       "[a](https://a.test/x%20y\\(1\\)) ![\\[p\\]](https://a.test/docs/i.png)"},
      {"<a href=/x><div>a</div><div>b</div></a>", "[a](https://a.test/x)\n\n[b](https://a.test/x)"},
      {"<table><caption>T</caption><tr><th>a<th>b<th>c<tr><td rowspan=2>d|e<td "
       "colspan=2>f<br>g<tr><td>h<td><code>i|j</code></table>",
       "T\n\n| a | b | c |\n| --- | --- | --- |\n| d\\|e | f<br>g |  |\n|  | h | `i\\|j` |"},
      {"<div class=table><div class=header>a</div><div "
       "class=header>b</div><div>c</div><div>d</div></div>",
       "| a | b |\n| --- | --- |\n| c | d |"},
      {"<table><tr><td><h1>a</h1><td>b<tr><td>c<td>d</table>", "# a\n\nb\n\nc\n\nd"}};
  for (const auto& [html, expected] : cases) EXPECT_EQ(markdown(html), expected) << html;
}

TEST(Markdown, APagesWordsNeverBecomeMarkup) {
  EXPECT_EQ(markdown("&lt;script&gt; *a* _b_ snake_case [c](d) &amp;amp; AT&amp;T `e`"),
            "\\<script> \\*a\\* \\_b\\_ snake_case \\[c\\](d) \\&amp; AT&T \\`e\\`");
  EXPECT_EQ(markdown("<p># a<p>- b<p>1. c<p>&gt; d<p>1.5 - e"),
            "\\# a\n\n\\- b\n\n1\\. c\n\n\\> d\n\n1.5 - e");
  EXPECT_EQ(markdown("<a href=' java\nscript:alert(1)'>a</a> <img src='data:x'>!<a href=/>b</a>"),
            "a \\![b](https://a.test/)");
}

TEST(Markdown, SpansSurvivePunctuationAndEachOther) {
  EXPECT_EQ(markdown("<b>Note:</b>a<i>(b)</i> <b>c</b><b>d</b> 2<sup>31</sup>"),
            "**Note:**<!---->a<!---->*(b)* **cd** 2<sup>31</sup>");
  EXPECT_EQ(main_text("2<sup>31</sup>"), "2^31");
  EXPECT_EQ(markdown("<ul><li>a<ul><li>b</ul>c</ul>&amp;<span>lt;</span>"),
            "- a\n  - b\n\n  c\n\n\\&lt;");
  EXPECT_EQ(markdown("<blockquote><pre>a&#13;&lt;img></pre>"), "> ```\n> a\n> <img>\n> ```");
}

TEST(MainContent, KeepsWhatOnlyLooksLikeFurniture) {
  for (const std::string part :
       {"<p>It ended on <span class=date>KEPT</span>, they said.",
        "<table><tr><th>a<th>b<tr><td>c<td class=author>KEPT</table>",
        "<aside class=caution>KEPT</aside>", "<div role=tabpanel hidden>KEPT</div>",
        "<h2><button>KEPT</button></h2>", "<h2><a href=/a>KEPT</a></h2>",
        "<p>Download: <a href=/a>the KEPT installer for it</a>", "<div class=menu-item>KEPT</div>",
        "<div class=builder-widget>KEPT</div>",
        "<span style='display: none'><math alttext=KEPT></math></span>"}) {
    EXPECT_THAT(main_text("<article>" + paragraphs("story", 3) + part + paragraphs("story", 3)),
                HasSubstr("KEPT"))
        << part;
  }
}

TEST(MainContent, HasWhatLeadsUpToTheLongestPart) {
  const std::string longest = paragraphs("story", 12) + "</div>";
  EXPECT_THAT(
      main_text("<main><h1>The headline</h1><div class=a><ul><li>Eggs</ul></div><div class=b>" +
                longest),
      StartsWith("Eggs"));
  EXPECT_THAT(main_text("<div class='post a'>" + paragraphs("eggs", 1) +
                        "</div><div class='post b'>" + longest),
              HasSubstr("eggs"));
}

TEST(MainContent, HasAQuestionOrAPriceBesideAMuchLongerText) {
  const std::string body = "<div class=b>" + paragraphs("story", 12) + "</div>";
  const std::string story = main_text(paragraphs("story", 12));
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"<div class=a>Why dig?</div>", "Why dig?"},
      {"<div class=a><p>My garden is on heavy clay.<p>How do I dig it?</div>",
       "My garden is on heavy clay.\n\nHow do I dig it?"},
      {"<div class=a><span>$</span><span>19.99</span></div>", "$19.99"},
      {"<p>19,99 €</p><div><a href=/other>Another spade</a><p>25 €</p></div>", "19,99 €"}};
  for (const char* open : {"<main>", "<div>"}) {
    const std::string head = open + std::string("<h1>The headline</h1>");
    for (const auto& [part, words] : cases)
      EXPECT_EQ(main_text(fmt::format("{}{}{}", head, part, body)),
                fmt::format("{}\n\n{}", words, story))
          << open << part;
    EXPECT_EQ(main_text(fmt::format("{}{}<div>£7.50</div><div>Print</div>", head, body)),
              story + "\n\n£7.50")
        << open;
  }
}

TEST(MainContent, IsTheArticleWithoutWhatSurroundsIt) {
  const std::string page =
      "<header><a href=/>Site</a><nav><a href=/a>Section</a></nav></header><div class='layout "
      "with-sidebar'>"
      "<div class=post><h1>The headline</h1><div class=byline>By Somebody</div><div>" +
      paragraphs("story", 4) +
      "<div class=shareButtons>Share this</div><p hidden>Unseen</p><ul><li><a href=/1>Another "
      "one</a></ul>" +
      "</div></div><div id=comments>" + paragraphs("opinions", 20) + "</div><aside>" +
      paragraphs("offers", 3) + "</aside></div><div class=cookie-notice>" +
      paragraphs("cookies", 6) + "</div><footer>Legal</footer>";
  EXPECT_EQ(main_text(page), main_text(paragraphs("story", 4)));
  EXPECT_EQ(main_text(page, Style::markdown),
            "# The headline\n\n" + main_text(paragraphs("story", 4)));
}

TEST(MainContent, SurvivesAWrapperWithAMisleadingName) {
  for (const std::string open :
       {"<form>", "<div class=content-sidebar-wrap>", "<div class=comments>",
        "<div style='display: none'>", "<noscript><div>"}) {
    EXPECT_EQ(main_text("<body><nav><a href=/>Home</a></nav>" + open + paragraphs("story", 12)),
              main_text(paragraphs("story", 12)))
        << open;
  }
}

TEST(MainContent, OfAShortPageOrAnIndexIsAllButItsNavigation) {
  EXPECT_EQ(main_text("<nav><a href=/>Home</a></nav><h2>Files</h2><ul><li><a href=a>a</a><li><a "
                      "href=b>b</a></ul><footer>Legal</footer>"),
            "Files\n\na\nb");
}

TEST(MainContent, KeepsCodeAndTablesBesideTheProse) {
  const std::string text = main_text(
      "<div><pre><span class=comment># first</span></pre></div><div>" + paragraphs("story", 30) +
      "</div><div id=date-table><table><tr><th>a<th>b</table></div>");
  EXPECT_THAT(text, AllOf(StartsWith("# first"), EndsWith("a\tb")));
}

TEST(Extraction, ClosesXhtmlsEmptyElementsAndSkipsScripts) {
  EXPECT_EQ(
      extract({"<title/><script src='a'/><p>a<script>'<p>b'</script>c", Syntax::xml}, {}).text,
      "ac");
}

TEST(Extraction, LongTextsAndValuesComeThroughTheirStandInsWhole) {
  const std::string page =
      "<a title=' a long &amp; \"quoted\" value&copy=1' x=y=\"z>a long text &eacute;\r\n  and more "
      "< b</a>"
      "<pre>\n  a long first line\r\n</pre><p>a long text with \x1b in it &#xF8EF;x";
  for (const std::string tail :
       {"", "<!-- \uF8EF -->"}) {  // With the mark in it, a page gets no stand-ins.
    EXPECT_THAT(
        extract({page + tail}, {.selections = {"a@title", "a", "pre", "p"}}).fields,
        ElementsAre(ElementsAre(" a long & \"quoted\" value&copy=1"),
                    ElementsAre("a long text é and more < b"), ElementsAre("  a long first line\n"),
                    ElementsAre("a long text with \uFFFD in it \uF8EFx")));
  }
}

TEST(Extraction, GivesEveryMatchOfEachSelection) {
  const Extraction found =
      extract({"<html lang=de><nav><a href=1>a<b>b</b></a><a><p>c</p>d</a></nav><script type=ld>{ "
               "\"x\": 1 }</script>"},
              {.selections = {"nav a", "a@href", "script[type=ld]", "h1"}});
  EXPECT_EQ(found.language, "de");
  EXPECT_THAT(found.fields, ElementsAre(ElementsAre("ab", "c d"), ElementsAre("1"),
                                        ElementsAre("{ \"x\": 1 }"), IsEmpty()));
}

}  // namespace
}  // namespace crawler
