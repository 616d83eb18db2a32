// The scanner against the public suites, against Gumbo, and against itself under other chunkings.
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <random>

#include "crawler/web/html/charset.h"
#include "crawler/web/html/tag_index.h"
#include "crawler/web/html/transcoder.h"
#include "tests/support/files.h"
#include "tests/web/html/gumbo_reference.h"
#include "tests/web/html/saved_pages.h"
#include "tests/web/html/scan.h"

namespace crawler {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using tests::scan;
using Pages = std::vector<std::string>;

constexpr std::string_view utf8_html = "text/html; charset=utf-8";

class Suites : public testing::Test {
 protected:
  void SetUp() override {
    const auto html = tests::test_data("html");
    const auto pages = tests::test_data("pages");
    if (!html || !pages) GTEST_SKIP() << tests::no_test_data;
    html_ = *html;
    pages_ = *pages;
  }

  json read_json(const fs::path& path) const { return json::parse(tests::read_file(html_ / path)); }

  // Each case of the .dat files in a folder: its input, and all that follows the marker.
  std::vector<std::pair<std::string, std::string>> dat_cases(const char* folder,
                                                             const std::string& marker) const {
    std::vector<std::pair<std::string, std::string>> cases;
    for (const auto& entry : fs::directory_iterator(html_ / folder)) {
      if (entry.path().extension() != ".dat") continue;
      const std::string text = tests::read_file(entry.path());
      for (std::size_t at = text.find("#data\n"); at != std::string::npos;) {
        const std::size_t input = at + 6;
        const std::size_t end = text.find(marker, at);
        at = text.find("#data\n", end);
        cases.emplace_back(text.substr(input, std::max(end, input) - input),
                           text.substr(end + marker.size(), at - end - marker.size()));
      }
    }
    return cases;
  }

  fs::path html_;
  fs::path pages_;
};

struct Tally {
  std::size_t pages = 0;  // that Gumbo got through
  std::size_t links = 0;  // in Gumbo's trees, distinct in each page
  std::size_t extra = 0;  // that only the scanner found
};

void expect_no_link_missed(const std::string& page, const tests::GumboPage& reference,
                           Tally& tally) {
  const tests::Hrefs list = scan(page, utf8_html).hrefs;
  const std::set<std::string> found(list.begin(), list.end());
  for (const std::string& href : reference.hrefs) {
    EXPECT_TRUE(found.contains(href)) << href << " in " << trim(page).substr(0, 1000);
  }
  ++tally.pages;
  tally.links += reference.hrefs.size();
  for (const std::string& href : found) tally.extra += reference.hrefs.contains(href) ? 0 : 1;
}

Tally expect_no_link_missed(const Pages& pages) {
  const auto references = tests::parse_with_gumbo(pages);
  Tally tally;
  for (std::size_t i = 0; i < pages.size() && !testing::Test::HasFailure(); ++i) {
    const auto& reference = references[i];
    if (reference && !reference->glued_names) expect_no_link_missed(pages[i], *reference, tally);
  }
  return tally;
}

// The suites hold few links, so each input is also tried with one put in before each "<".
void add_with_probes(Pages& pages, const std::string& input) {
  std::string probed;
  for (const char c : input) {
    if (c == '<') probed += "<area href=" + std::to_string(probed.size()) + ">";
    probed += c;
  }
  const std::string ending = "<a href=\"end\"><frame src=frame>" + std::string(80, ' ');
  pages.insert(pages.end(), {input, input + ending, probed + ending});
}

using Pieces = std::vector<std::string_view>;

// clang-format off
// What decides where a tag, a comment or a script ends. "@" becomes a new number each time.
const Pieces syntax_pieces = {
    "<a href=\"@\">", "<a href=\"@\"", "<A HREF='@'>", "<area href=@ ", "<a ", "href=", "<p", "<p>",
    "</p", "<p x=\"", "<p x='", "<", ">", ">", "\"", "'", "=", " ", "\n", "/", "-", "!", "<!--",
    "-->", "--!>", "<!", "<?", "</", "<!DOCTYPE ", "<![CDATA[", "]]>", "<script>", "<script",
    "</script>", "</SCRIPT", "<title>", "</title>", "<style>", "</style ", "&amp;", "&#", "x",
    "some words that move the rest into another block"};

// What decides whether the tree builder takes an element for text.
const Pieces tree_pieces = {
    "<a href=\"@\">", "<area href=@>", "<frame src=@>", "<iframe src=@>", "</iframe>", "</a>",
    "<svg>", "<svg>", "</svg>", "</svg>", "<svg/>", "<math>", "</math>", "<mi>", "</mi>", "<desc>",
    "</desc>", "<foreignObject>", "</foreignObject>", "<annotation-xml encoding=text/html>",
    "<select>", "</select>", "<template>", "</template>", "<col>", "<frameset>", "<table>", "<td>",
    "</table>", "<p>", "</p>", "<b>", "</b>", "<div>", "</div>", "<input>", "<title>", "<title/>",
    "</title>", "<style>", "</style>", "<script>", "</script>", "<textarea>", "</textarea>",
    "<noframes>", "</noframes>", "<noscript>", "<plaintext>", "<![CDATA[", "]]>", "<!--", "-->",
    "<i x='", "'>", "x"};
// clang-format on

Pages tag_soup(const Pieces& pieces, std::size_t count, unsigned seed) {
  std::mt19937 random(seed);
  Pages pages(count);
  for (std::string& page : pages) {
    // A few pieces to a page, so that those which belong together meet often.
    Pieces chosen(4 + random() % 12, pieces[0]);
    for (std::size_t i = 1; i < chosen.size(); ++i) chosen[i] = pieces[random() % pieces.size()];
    for (std::size_t left = 5 + random() % 60; left > 0; --left) {
      std::string piece(chosen[random() % chosen.size()]);
      if (const std::size_t at = piece.find('@'); at != std::string::npos) {
        piece.replace(at, 1, std::to_string(left));
      }
      page += piece;
    }
    page.append(80, ' ');
  }
  return pages;
}

TEST(TagSoup, HasExactlyGumbosLinksWhereNoTreeIsNeeded) {
  const Tally tally = expect_no_link_missed(tag_soup(syntax_pieces, 10'000, 1));
  EXPECT_GT(tally.links, 20'000U);
  EXPECT_EQ(tally.extra, 0U);
}

TEST(TagSoup, LosesNoLinkWhereOnlyATreeCouldTell) {
  EXPECT_GT(expect_no_link_missed(tag_soup(tree_pieces, 10'000, 2)).links, 20'000U);
}

TEST(TagSoup, ScansAlikeUnderAnyChunkingAndInstructionSet) {
  std::mt19937 random(3);
  for (const TagIndex::Finder finder : TagIndex::usable_finders()) {
    TagIndex::finder = finder;
    for (const Pieces* pieces : {&syntax_pieces, &tree_pieces}) {
      for (std::string& page : tag_soup(*pieces, 200, random())) {
        // Past the bytes that are buffered for sniffing, and across the end of an index window.
        page.insert(0, 1024 + random() % 1024, ' ');
        const tests::Scan whole = scan(page);
        ASSERT_EQ(scan(page, "text/html", 1), whole) << trim(page);
        ASSERT_EQ(scan(page, "text/html", 2 + random() % 200), whole) << trim(page);
      }
    }
  }
  TagIndex::finder = TagIndex::usable_finders().front();
}

TEST_F(Suites, TreeConstructionInputsLoseNoLink) {
  Pages pages;
  for (const auto& [input, rest] : dat_cases("tree-construction", "\n#errors")) {
    add_with_probes(pages, input);
  }
  const Tally tally = expect_no_link_missed(pages);
  EXPECT_GT(tally.pages, 4'500U);
  EXPECT_GT(tally.links, 5'000U);
}

TEST_F(Suites, TokenizerInputsLoseNoLink) {
  Pages pages;
  for (const char* name : {"test1", "test2", "test3", "test4", "contentModelFlags", "domjs",
                           "escapeFlag", "pendingSpecChanges", "unicodeChars"}) {
    const json suite = read_json("tokenizer/" + std::string(name) + ".test");
    for (const json& test : suite["tests"]) {
      const std::string input = test["input"];
      add_with_probes(pages, input);
      if (test.contains("lastStartTag")) {
        add_with_probes(pages, "<" + test["lastStartTag"].get<std::string>() + ">" + input);
      }
    }
  }
  EXPECT_GT(expect_no_link_missed(pages).pages, 6'000U);
}

bool contains(std::string_view text, bool (*kind)(char)) {
  return std::any_of(text.begin(), text.end(), kind);
}

TEST_F(Suites, CharacterReferencesDecodeInAttributesAndTitles) {
  std::size_t checked = 0;
  for (const char* name : {"entities", "namedEntities", "numericEntities"}) {
    const json suite = read_json("tokenizer/" + std::string(name) + ".test");
    for (const json& test : suite["tests"]) {
      std::string input = test["input"];
      const json& token = test["output"][0];
      if (token[0] == "StartTag") {
        input.replace(0, std::string_view("<h a").size(), "<a href");
        EXPECT_EQ(scan(input, utf8_html).hrefs, tests::Hrefs{token[2]["a"]}) << input;
      } else if (const std::string text = token[1]; contains(text, is_ascii_space)) {
        EXPECT_EQ(scan("<a href='" + input + "'>", utf8_html).hrefs, tests::Hrefs{text}) << input;
      } else {
        EXPECT_EQ(scan("<title>" + input, utf8_html).title, text) << input;
        // An attribute leaves alone a name that only begins with a reference.
        const tests::Hrefs hrefs = scan("<a href='" + input + "'>", utf8_html).hrefs;
        const bool whole = input.starts_with("&#") || !contains(text, is_ascii_alpha);
        EXPECT_TRUE(hrefs.at(0) == text || (!whole && hrefs.at(0) == input)) << input;
      }
      ++checked;
    }
  }
  EXPECT_GT(checked, 4'500U);
}

TEST_F(Suites, CharsetsAreSniffedAsTheStandardSays) {
  const auto cases = dat_cases("encoding", "\n#encoding\n");
  EXPECT_GT(cases.size(), 80U);
  for (const auto& [input, charset] : cases) {
    EXPECT_EQ(ascii_lower(scan(input).charset), ascii_lower(trim(charset))) << input;
    EXPECT_EQ(scan(input, "", 1), scan(input)) << input;
  }
}

TEST_F(Suites, EveryLabelNamesACharsetThatConverts) {
  std::size_t labels = 0;
  for (const json& group : read_json("encodings.json")) {
    for (const json& encoding : group["encodings"]) {
      for (const json& label : encoding["labels"]) {
        const auto found =
            scan("<a href='\xE4\xE4?&eacute;'>", "text/html;charset=" + label.get<std::string>());
        EXPECT_EQ(found.charset, encoding["name"].get<std::string>());
        EXPECT_EQ(found.hrefs.size(), found.charset.starts_with("UTF-16") ? 0U : 1U) << label;
        ++labels;
      }
    }
  }
  EXPECT_EQ(labels, 228U);
}

std::string collapse_spaces(const std::string& text) {
  std::istringstream words(text);
  std::string collapsed;
  for (std::string word; words >> word;) collapsed += (collapsed.empty() ? "" : " ") + word;
  return collapsed;
}

// The standard keeps the controls U+0080 to U+009F, and Gumbo replaces them.
std::string without_c1_controls(std::string text) {
  for (std::size_t at = 0; (at = text.find('\xC2', at)) != std::string::npos; ++at) {
    if (static_cast<unsigned char>(text[at + 1]) < 0xA0) text.replace(at, 2, "\uFFFD");
  }
  return text;
}

TEST_F(Suites, RealPagesHaveGumbosLinksBaseAndTitle) {
  Pages pages;
  for (const fs::path& path : tests::saved_pages(pages_)) {
    const std::string page = tests::read_saved_page(path);
    const tests::Scan whole = scan(page);
    EXPECT_EQ(scan(page, "text/html", 1400), whole) << path;
    // Gumbo reads only UTF-8.
    Transcoder().append_utf8(pages.emplace_back(), page, *find_charset(whole.charset));
  }
  const auto references = tests::parse_with_gumbo(pages);
  Tally tally;
  for (std::size_t i = 0; i < pages.size(); ++i) {
    const tests::GumboPage reference = references[i].value_or(tests::GumboPage());
    expect_no_link_missed(pages[i], reference, tally);
    const tests::Scan found = scan(pages[i], utf8_html);
    EXPECT_EQ(found.base.value_or(""), reference.base);
    EXPECT_EQ(without_c1_controls(found.title), collapse_spaces(reference.title));
  }
  EXPECT_GT(tally.links, 10'000U);
  EXPECT_LT(tally.extra, tally.links / 1000) << "of " << tally.links;
}

}  // namespace
}  // namespace crawler
