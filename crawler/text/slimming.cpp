#include "crawler/text/slimming.h"

#include <charconv>
#include <cstring>
#include <utility>

#include "crawler/web/ascii.h"
#include "crawler/web/html/tokenizer.h"
#include "crawler/web/html/tree_context.h"

namespace crawler::inline text {
namespace {

// A stand-in is this character of a private area, a number, and a full stop.
constexpr std::string_view mark = "\uF8EF";
constexpr size_t shortest_original = 14;

bool holds(std::string_view text, std::string_view piece) {
  return ::memmem(text.data(), text.size(), piece.data(), piece.size()) != nullptr;
}

// Gumbo replaces them, so they must pass through it.
bool has_controls(std::string_view text) {
  uint8_t found = 0;
  for (size_t i = 1; i < text.size(); ++i) {
    const auto c = static_cast<uint8_t>(text[i]);
    found |= ((c < ' ') & (c != '\n') & (c != '\t') & (c != '\r')) | (c == 0x7f) |
             ((text[i - 1] == '\xC2') & (c < 0xA0));
  }
  return found != 0 || static_cast<uint8_t>(text[0]) < ' ';
}

}  // namespace

SlimPage::SlimPage(std::string_view utf8, Syntax syntax) : has_stand_ins_(!holds(utf8, mark)) {
  markup_.reserve(utf8.size() / 2);
  Tokenizer tokenizer;
  tokenizer.report_text(true);
  TreeContext context;
  while (!utf8.empty()) {
    const char* const from = utf8.data();
    const Token token = tokenizer.next(utf8);
    const std::string_view read(from, utf8.data());
    const Tag& tag = tokenizer.tag();
    const std::string_view name = facts_of(tag.element()).name;
    if (token == Token::text_end &&
        (tag.element() == Element::script || tag.element() == Element::style)) {
      add(read.substr(0, read.size() - name.size() - 2), Place::script);
      markup_.append("</").append(name);
    } else if (token == Token::start_tag) {
      add_tag(read);
    } else if (token == Token::text && context.surely_html()) {
      add(read, Place::text);
    } else {
      markup_ += token == Token::comment && read.starts_with("<!--") && context.surely_html()
                     ? "<!---->"
                     : read;
    }
    if (token == Token::end_tag) context.end_tag(tag.element());
    if (token != Token::start_tag) continue;

    if (has_trait(tag.element(), holds_text) && context.surely_html()) {
      if (syntax == Syntax::xml && tag.self_closing()) {
        markup_.append("</").append(name).append(">");
      } else {
        tokenizer.begin_text(tag.element());
      }
    }
    context.start_tag(tag);
  }
}

void SlimPage::add_tag(std::string_view tag) {
  for (size_t equals = 0; (equals = tag.find('=')) != std::string_view::npos;) {
    const size_t start = tag.find_first_not_of(" \t\n\f\r", equals + 1);
    const bool is_quoted = tag[start] == '"' || tag[start] == '\'';
    const size_t end =
        is_quoted ? tag.find(tag[start], start + 1) : tag.find_first_of(" \t\n\f\r>", start);
    if (end == std::string_view::npos) break;
    markup_ += tag.substr(0, is_quoted ? start + 1 : end);
    if (is_quoted) add(tag.substr(start + 1, end - start - 1), Place::value);
    markup_ += tag[end];
    tag.remove_prefix(end + 1);
  }
  markup_ += tag;
}

void SlimPage::add(std::string_view bytes, Place place) {
  // The tree builder treats white space apart from other text, so the first of it stays.
  const size_t spaces = std::ranges::find_if_not(bytes, is_ascii_space) - bytes.begin();
  const std::string_view rest = bytes.substr(spaces);
  if (!has_stand_ins_ || rest.size() < shortest_original || has_controls(rest) ||
      rest.starts_with("&#")) {
    markup_ += bytes;
    return;
  }
  markup_.append(bytes.substr(0, spaces)).append(mark).append(std::to_string(originals_.size())) +=
      '.';
  originals_.push_back({rest, place});
}

std::string_view SlimPage::restored(std::string_view text, std::string& scratch) const {
  if (!has_stand_ins_ || !text.contains(mark)) return text;
  scratch.clear();
  for (size_t start = 0; (start = text.find(mark)) != std::string_view::npos;) {
    size_t number = 0;
    const auto [end, error] =
        std::from_chars(text.data() + start + mark.size(), text.end(), number);
    // A character reference may have made the mark.
    const bool is_ours =
        error == std::errc() && number < originals_.size() && end != text.end() && *end == '.';
    scratch += text.substr(0, is_ours ? start : start + mark.size());
    text = {is_ours ? end + 1 : text.data() + start + mark.size(), text.end()};
    if (!is_ours) continue;
    const auto [bytes, place] = originals_[number];
    if (place != Place::script && (holds(bytes, "&") || holds(bytes, "\r"))) {
      append_unescaped(scratch, bytes,
                       place == Place::value ? TextPlace::attribute : TextPlace::content);
    } else if (scratch.empty() && text.empty()) {
      return bytes;
    } else {
      scratch += bytes;
    }
  }
  return scratch += text;
}

}  // namespace crawler::inline text
