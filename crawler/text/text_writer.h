// Lays out words and blocks as plain text or as GitHub's Markdown, in which a page's own words
// never become markup. Nothing is written for a block or a span until it has content.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace crawler::inline text {

enum class Style { plain, markdown };

class TextWriter {
 public:
  // A heading and a table's cell must be one line: `line_break` then stands for every break.
  explicit TextWriter(Style style, std::string_view line_break = {})
      : style_(style), line_break_(line_break) {}

  // White space is collapsed.
  void add_words(std::string_view text, bool is_code = false);
  // Lines that are in the writer's style already.
  void add_verbatim(std::string_view lines);
  void add_code_block(std::string lines, std::string_view language);
  void add_image(std::string_view description, std::string_view url);

  void end_line() { break_ = std::max(break_, Break::line); }
  // A break in the middle of a paragraph. Two in a row end it.
  void force_line();
  void end_paragraph() { break_ = Break::paragraph; }

  // The first line of a list's item or a quotation begins with `first`, and the others with `rest`.
  void indent(std::string first, std::string rest);
  void outdent();

  // Emphasis and links, which are closed and opened again around a break. Not in plain text.
  void open_span(std::string opening, std::string closing);
  void open_link(std::string_view url);
  void close_span();

  size_t bytes_written() const { return text_.size(); }
  bool follows_a_digit() const;
  std::string finish();

 private:
  enum class Break { none, space, forced_line, line, paragraph };
  struct Indent {
    std::string first;
    std::string rest;
    bool has_begun = false;
  };
  struct Span {
    std::string opening;
    std::string closing;
  };

  // Writes the break, the indents and the openings that the next content needs.
  void begin_content(std::string_view content);
  void write_break();
  void write_indents(bool for_empty_line);
  // `may_go_on` in the next text.
  void write_escaped(std::string_view word, bool may_go_on);
  void end_code();
  void close_spans_down_to(size_t count);

  const Style style_;
  const std::string_view line_break_;
  std::string text_;
  size_t line_start_ = 0;  // past its indents
  Break break_ = Break::none;
  std::vector<Indent> indents_;
  std::vector<Span> spans_;
  size_t spans_written_ = 0;
  struct {
    std::string marker;
    size_t end = 0;
    bool follows_punctuation = false;
  } closed_;          // the last span to be closed
  std::string code_;  // a span of it, whose fence depends on all that it holds
};

}  // namespace crawler::inline text
