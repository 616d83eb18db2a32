#include "crawler/text/selector.h"

#include <gmock/gmock.h>

namespace crawler {
namespace {

// The ids of the matches.
std::string matches(std::string_view selector) {
  static const Document document(R"(<div id=a class="Box wide" lang=en-GB>
    <p id=b class=x data-k="one two">1<p id=c>2<b id=d>3</b></p><span id=e title="a@b">4</span><!-- -->
    <p id=f class="md:x"><i id=g><b id=h></b></i></p></div><My-Tag id=i hidden></My-Tag>)");
  std::string ids;
  for (const NodeId id : select(document, parse_selection(selector).selectors))
    ids += document[id]["id"];
  return ids;
}

TEST(Selector, MatchesAsABrowserDoes) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"P", "bcf"},
      {"my-tag", "i"},
      {".Box.wide", "a"},
      {".box", ""},
      {"#c", "c"},
      {"div > *", "bcef"},
      {"p b", "dh"},
      {"p>b", "d"},
      {"#b + p", "c"},
      {"#c + p", ""},
      {"#b ~ p", "cf"},
      {"b, #b", "bdh"},
      {"[hidden]", "i"},
      {"[data-k='one two']", "b"},
      {"[data-k~=two]", "b"},
      {"[data-k^=on]", "b"},
      {"[data-k$=\"wo\"]", "b"},
      {"[data-k*='e t']", "b"},
      {"[data-k*='']", ""},
      {"[lang|=en]", "a"},
      {"[lang|=e]", ""},
      {"[ LANG = en-gb i ]", "a"},
      {"[title='a@b']", "e"},
      {".md\\:x", "f"},
      {"#\\62 ", "b"},
      {"p:not(.x)", "cf"},
      {"b:not(i > b, .x)", "d"},
      {":is(span, i)", "eg"},
      {"div > :nth-child(2)", "c"},
      {"div > :nth-child(odd)", "be"},
      {"div > :nth-child( 2n )", "cf"},
      {"div > :nth-child(-n + 2)", "bc"},
      {"div > :nth-child(n+3)", "ef"},
      {"div > :nth-child(3n-2)", "bf"},
      {"div > :nth-last-child(2)", "e"},
      {"p:nth-of-type(3)", "f"},
      {"p:first-child", "b"},
      {"p:last-of-type", "f"},
      {"p :only-child", "dgh"},
      {"div > :only-of-type", "e"}};
  for (const auto& [selector, ids] : cases) EXPECT_EQ(matches(selector), ids) << selector;
}

TEST(Selector, TakesAnAttributeAtItsEnd) {
  EXPECT_EQ(parse_selection("a[title='x@y'] @HREF").attribute, "href");
  EXPECT_EQ(parse_selection("a[title='x@y']").attribute, "");
}

TEST(Selector, WhatIsNotSupportedIsAnError) {
  for (const char* text : {"",
                           "a:hover",
                           "a::text",
                           "p:has(b)",
                           "p:contains('x')",
                           "a >",
                           "> a",
                           "a,",
                           "a[",
                           "a[x=]",
                           "a[x!=y]",
                           "a[x='y]",
                           "p:nth-child(x)",
                           "p:nth-child(2 of .a)",
                           "p:nth-child()",
                           "p:not(",
                           "svg|a",
                           "//a",
                           "a@",
                           "a@b c",
                           "a)",
                           "a*",
                           "a\\"}) {
    EXPECT_THROW(parse_selection(text), std::invalid_argument) << text;
  }
}

}  // namespace
}  // namespace crawler
