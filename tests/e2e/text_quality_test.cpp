// Main content, against pages that people labelled and against real manuals.
#include <fmt/core.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "tests/e2e/json_lines.h"
#include "tests/support/nginx.h"

namespace e2e {
namespace {

namespace fs = std::filesystem;

std::vector<json> extracted(const Arguments& arguments) {
  const Job job;
  const Outcome outcome =
      run(job.command(Arguments{"extract", "--keep-opted-out", "--keep-duplicates"} + arguments));
  EXPECT_THAT(outcome, Exits(0));
  return json_lines(outcome.out);
}

// Every run of four words, sorted.
Strings shingles(const std::string& text) {
  Strings words(1);
  for (size_t next = 0; next < text.size();) {
    const size_t start = next;
    UChar32 character = 0;
    U8_NEXT(reinterpret_cast<const uint8_t*>(text.data()), next, text.size(), character);
    if (u_isalnum(character) != 0 || character == '_') {
      words.back().append(text, start, next - start);
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  std::erase(words, "");
  Strings runs;
  for (size_t i = 3; i < words.size(); ++i)
    runs.push_back(fmt::format("{} {} {} {}", words[i - 3], words[i - 2], words[i - 1], words[i]));
  std::sort(runs.begin(), runs.end());
  return runs;
}

double share(size_t part, size_t whole) {
  return static_cast<double>(part) / static_cast<double>(std::max<size_t>(whole, 1));
}

TEST(RealPages, ArticlesScoreAnF1OfAtLeast95) {
  const auto folder = test_data("pages/articles");
  if (!folder) GTEST_SKIP() << no_test_data;
  const json truth = json::parse(read_file(*folder / "ground-truth.json"));
  Arguments files;
  for (const auto& page : truth.items())
    files.push_back(*folder / "html" / (page.key() + ".html.gz"));
  const std::vector<json> lines = extracted(files);
  ASSERT_THAT(lines, AllOf(SizeIs(files.size()), Not(IsEmpty())));
  double precision = 0;
  double recall = 0;
  for (const json& line : lines) {
    const Strings ours = shingles(line["text"]);
    const Strings theirs = shingles(
        truth[fs::path(line["url"].get<std::string>()).stem().stem().string()]["articleBody"]);
    Strings both;
    std::set_intersection(ours.begin(), ours.end(), theirs.begin(), theirs.end(),
                          std::back_inserter(both));
    precision += share(both.size(), ours.size()) * share(1, lines.size());
    recall += share(both.size(), theirs.size()) * share(1, lines.size());
  }
  const double f1 = 2 * precision * recall / (precision + recall);
  fmt::print("precision {:.3f}, recall {:.3f}, F1 {:.3f}\n", precision, recall, f1);
  EXPECT_GE(f1, 0.95);
}

TEST(RealPages, AnnotatedSnippetsFallOnTheRightSide) {
  const auto folder = test_data("pages");
  if (!folder) GTEST_SKIP() << no_test_data;
  const json notes = json::parse(read_file(*folder / "trafilatura/annotations.json"));
  Arguments files;
  for (const auto& page : notes.items()) files.push_back(*folder / page.key());
  std::map<std::string, size_t> found;
  size_t wanted = 0;
  for (const json& line : extracted(files)) {
    const json& page =
        notes[fs::path(line["url"].get<std::string>()).lexically_relative(*folder).string()];
    const std::string text = line["text"];
    wanted += page["with"].size();
    for (const char* side : {"with", "without"}) {
      for (const json& snippet : page[side])
        found[side] += text.find(snippet.get<std::string>()) != std::string::npos ? 1 : 0;
    }
  }
  const double precision = share(found["with"], found["with"] + found["without"]);
  fmt::print("precision {:.3f}, recall {:.3f}\n", precision, share(found["with"], wanted));
  EXPECT_GE(precision, 0.85);
  EXPECT_GE(share(found["with"], wanted), 0.85);
}

size_t count_of(const std::string& text, std::string_view piece) {
  size_t count = 0;
  for (size_t at = 0; (at = text.find(piece, at)) != std::string::npos; at += piece.size()) ++count;
  return count;
}

TEST(RealPages, ManualsKeepEveryTableAndCodeBlockAndLoseTheirNavigation) {
  struct Manual {
    fs::path folder;
    std::string tables;
    std::string navigation;
  };
  for (const Manual& manual :
       {Manual{fs::path(jdk_docs) / "java.base/java/util",
               ".summary-table, table.striped:not(td *)", "Skip navigation links"},
        Manual{fs::path(python_docs) / "library", "table.docutils", "Report a Bug"},
        Manual{postgresql_docs, "table.table, table.informaltable", "[Home]("}}) {
    Arguments arguments = {"--format",           "markdown", "--select",
                           "code=pre:not(td *)", "--select", "tables=" + manual.tables};
    for (const auto& file : fs::directory_iterator(manual.folder)) {
      if (file.path().extension() == ".html") arguments.push_back(file.path());
    }
    const std::vector<json> lines = extracted(arguments);
    ASSERT_GT(lines.size(), 100);
    for (const json& line : lines) {
      const std::string text = line["text"];
      EXPECT_GE(count_of(text, "```") / 2, line["code"].size()) << line["url"];
      EXPECT_GE(count_of(text, "--- |\n"), line["tables"].size()) << line["url"];
      EXPECT_EQ(count_of(text, manual.navigation), 0) << line["url"];
    }
  }
}

}  // namespace
}  // namespace e2e
