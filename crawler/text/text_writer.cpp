#include "crawler/text/text_writer.h"

#include <unicode/uchar.h>

#include <utility>

#include "crawler/web/ascii.h"
#include "crawler/web/html/utf8.h"
#include "crawler/web/url.h"

namespace crawler::inline text {
namespace {

// Deeper lists and quotations are not indented further.
constexpr size_t most_indents = 16;

// The bytes of the space that the text starts with, if it does. A no-break space is one too.
size_t space_at(std::string_view text) {
  return is_ascii_space(text[0]) ? 1 : text.starts_with("\u00A0") ? 2 : 0;
}

// More backticks than the code has in a row.
std::string fence_for(std::string_view code, size_t least) {
  size_t run = 0;
  for (const char c : code) least = std::max(least, (run = c == '`' ? run + 1 : 0) + 1);
  std::string fence(least, '`');
  return fence;
}

std::string destination(std::string_view url) {
  std::string text = "](";
  for (const char c : url) {
    if (static_cast<unsigned char>(c) <= ' ' || c == '<' || c == '>' || c == '`') {
      append_percent_escape(c, text);
    } else {
      if (c == '(' || c == ')' || c == '\\') text += '\\';
      text += c;
    }
  }
  return text + ")";
}

// Of the first character.
bool is_in_a_word(std::string_view text) {
  if (text.empty()) return false;
  const auto character = static_cast<UChar32>(take_code_point(text));
  return character < 0x80 ? is_ascii_alphanumeric(static_cast<char>(character))
                          : u_ispunct(character) == 0;
}

std::string_view last_character(std::string_view text) {
  size_t start = text.size();
  while (start > 0 && (text[--start] & 0xC0) == 0x80) {
  }
  return text.substr(start);
}

bool is_emphasis(std::string_view marker) {
  return marker.starts_with('*') || marker.starts_with('~');
}

// A marker of emphasis does not count between a letter and a punctuation mark, unless this parts
// them.
constexpr std::string_view nothing = "<!---->";

}  // namespace

void TextWriter::add_words(std::string_view text, bool is_code) {
  is_code = is_code && style_ == Style::markdown;
  while (!text.empty()) {
    if (const size_t space = space_at(text); space > 0) {
      break_ = std::max(break_, Break::space);
      text.remove_prefix(space);
      continue;
    }
    size_t size = 1;
    while (size < text.size() && space_at(text.substr(size)) == 0) ++size;
    const std::string_view word = text.substr(0, size);
    text.remove_prefix(size);

    if (is_code && !code_.empty() && break_ <= Break::space && spans_written_ == spans_.size()) {
      if (std::exchange(break_, Break::none) == Break::space) code_ += ' ';
    } else {
      begin_content(is_code ? "`" : word);
    }
    if (is_code) {
      code_ += word;
    } else if (style_ == Style::markdown) {
      write_escaped(word, text.empty());
    } else {
      text_ += word;
    }
  }
}

void TextWriter::write_escaped(std::string_view word, bool may_go_on) {
  for (size_t i = 0; i < word.size(); ++i) {
    const char c = word[i];
    const char next = i + 1 < word.size() ? word[i + 1] : ' ';
    const std::string_view line = std::string_view(text_).substr(line_start_);
    bool is_markup = false;
    switch (c) {
      case '\\':
      case '`':
      case '*':
      case '[':
      case ']':
      case '<':
      case '~':
        is_markup = true;
        break;
      case '_':
        is_markup = i == 0 || !is_ascii_alphanumeric(word[i - 1]) || !is_ascii_alphanumeric(next);
        break;
      case '&':
        is_markup = next == '#' || word.substr(i, 34).find(';') != std::string_view::npos ||
                    (may_go_on && !is_ascii_alphanumeric(i > 0 ? word[i - 1] : ' '));
        break;
      case '#':
        is_markup =
            line.empty() || (i == 0 && !is_ascii_alphanumeric(next));  // It may close a heading.
        break;
      case '>':
      case '-':
      case '+':
      case '=':
      case '|':
      case ':':
        is_markup = line.empty();
        break;
      case '.':
      case ')':
        is_markup = next == ' ' && !line.empty() && line.size() < 10 &&
                    std::ranges::all_of(line, is_ascii_digit);
        break;
      default:
        break;
    }
    if (is_markup) text_ += '\\';
    text_ += c;
  }
}

void TextWriter::add_verbatim(std::string_view lines) {
  if (lines.empty()) return;
  close_spans_down_to(0);
  end_code();
  write_break();
  text_ += take_until(lines, '\n');
  while (!lines.empty()) {
    const std::string_view line = take_until(lines, '\n');
    text_ += line_break_.empty() ? "\n" : line_break_;
    write_indents(line.empty());
    text_ += line;
  }
}

void TextWriter::add_code_block(std::string lines, std::string_view language) {
  // A carriage return would end a line without its indent, and so end the block.
  std::ranges::replace(lines, '\r', '\n');
  std::string_view code = lines;
  while (!code.empty() && is_ascii_space(code.back())) code.remove_suffix(1);
  code.remove_prefix(code.substr(0, code.find_first_not_of(" \t\n")).rfind('\n') + 1);
  if (code.empty()) return;
  end_paragraph();
  if (!line_break_.empty()) {
    for (; !code.empty(); end_line()) add_words(take_until(code, '\n'), true);
  } else if (style_ == Style::plain) {
    add_verbatim(code);
  } else {
    const std::string fence = fence_for(code, 3);
    add_verbatim(
        std::string(fence).append(language).append("\n").append(code).append("\n" + fence));
  }
  end_paragraph();
}

void TextWriter::add_image(std::string_view description, std::string_view url) {
  if (style_ == Style::plain) return;
  TextWriter words(style_, " ");
  words.add_words(description);
  begin_content("!");
  text_.append("![").append(words.finish()).append(destination(url));
}

void TextWriter::force_line() {
  break_ = break_ == Break::forced_line ? Break::paragraph : std::max(break_, Break::forced_line);
}

void TextWriter::indent(std::string first, std::string rest) {
  if (indents_.size() >= most_indents || !line_break_.empty()) {
    first.clear();
    rest.clear();
  }
  indents_.push_back({std::move(first), std::move(rest)});
}

void TextWriter::outdent() {
  indents_.pop_back();
}

void TextWriter::open_span(std::string opening, std::string closing) {
  const bool is_open =
      std::ranges::any_of(spans_, [&](const Span& span) { return span.opening == opening; });
  if (style_ == Style::plain || is_open) {
    opening.clear();
    closing.clear();
  }
  spans_.push_back({std::move(opening), std::move(closing)});
}

void TextWriter::open_link(std::string_view url) {
  open_span("[", destination(url));
}

void TextWriter::close_span() {
  close_spans_down_to(spans_.size() - 1);
  spans_.pop_back();
}

void TextWriter::close_spans_down_to(size_t count) {
  for (; spans_written_ > count; --spans_written_) {
    const std::string& closing = spans_[spans_written_ - 1].closing;
    if (closing.empty()) continue;
    end_code();
    closed_ = {closing, text_.size() + closing.size(),
               is_emphasis(closing) && !is_in_a_word(last_character(text_))};
    text_ += closing;
  }
}

void TextWriter::end_code() {
  if (code_.empty()) return;
  const std::string fence = fence_for(code_, 1);
  const std::string_view padding = fence.size() > 1 ? " " : "";
  text_.append(fence).append(padding).append(code_).append(padding).append(fence);
  code_.clear();
}

void TextWriter::begin_content(std::string_view content) {
  end_code();
  write_break();
  for (; spans_written_ < spans_.size(); ++spans_written_) {
    const std::string& opening = spans_[spans_written_].opening;
    if (opening == "[" && text_.ends_with('!')) text_.insert(text_.end() - 1, '\\');
    if (is_emphasis(opening) && closed_.end == text_.size()) {
      if (closed_.marker == opening) {  // The two spans become one.
        text_.resize(std::exchange(closed_, {}).end - opening.size());
        continue;
      }
      if (is_emphasis(closed_.marker)) text_ += nothing;
    } else if (is_emphasis(opening) && is_in_a_word(last_character(text_)) &&
               (!is_in_a_word(content) || spans_written_ + 1 < spans_.size())) {
      text_ += nothing;
    }
    text_ += opening;
  }
  if (closed_.follows_punctuation && closed_.end == text_.size() && is_in_a_word(content))
    text_ += nothing;
}

void TextWriter::write_break() {
  const Break due = std::exchange(break_, Break::none);
  if (!text_.empty()) {
    if (due == Break::none) return;
    if (due == Break::space || !line_break_.empty()) {
      text_ += due == Break::space ? " " : line_break_;
      return;
    }
    close_spans_down_to(0);
    text_ += due == Break::forced_line && style_ == Style::markdown ? "  \n" : "\n";
    if (due == Break::paragraph) {
      write_indents(true);
      text_ += '\n';
    }
  }
  write_indents(false);
}

void TextWriter::write_indents(bool for_empty_line) {
  const size_t start = text_.size();
  for (Indent& indent : indents_) {
    if (for_empty_line && !indent.has_begun) break;
    text_ += std::exchange(indent.has_begun, true) ? indent.rest : indent.first;
  }
  while (for_empty_line && text_.size() > start && text_.back() == ' ') text_.pop_back();
  line_start_ = text_.size();
}

bool TextWriter::follows_a_digit() const {
  return break_ == Break::none && !text_.empty() && is_ascii_digit(text_.back());
}

std::string TextWriter::finish() {
  end_code();
  return std::move(text_);
}

}  // namespace crawler::inline text
