#include "crawler/web/html/css_scanner.h"

#include <unicode/unistr.h>

#include <utility>

#include "crawler/web/ascii.h"
#include "crawler/web/html/page_scanner.h"

namespace crawler::inline web {
namespace {

constexpr std::size_t longest_word = 24;

bool is_in_word(char c) {
  return is_ascii_alphanumeric(c) || c == '-' || c == '_' || c == '@' || (c & 0x80) != 0;
}

std::string unescaped(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    plain += take_until(text, '\\');
    int code = 0;
    std::size_t digits = 0;
    for (; digits < std::min<std::size_t>(text.size(), 6) && hex_value(text[digits]) >= 0;
         ++digits) {
      code = 16 * code + hex_value(text[digits]);
    }
    if (digits > 0) {
      icu::UnicodeString(code == 0 || code > 0x10FFFF ? 0xFFFD : code).toUTF8String(plain);
      text.remove_prefix(digits + (digits < text.size() && is_ascii_space(text[digits]) ? 1 : 0));
    } else if (!text.empty()) {
      if (text[0] != '\n' && text[0] != '\r') plain += text[0];
      text.remove_prefix(1);
    }
  }
  return plain;
}

}  // namespace

void CssScanner::feed(std::string_view bytes, const Sink& sink) {
  for (const char c : bytes) {
    switch (state_) {
      case State::slash:
        state_ = c == '*' ? State::comment : State::plain;
        if (c != '*') read_plain(c);
        break;
      case State::plain:
        read_plain(c);
        break;
      case State::comment:
      case State::comment_star:
        if (state_ == State::comment_star && c == '/') {
          state_ = State::plain;
        } else {
          state_ = c == '*' ? State::comment_star : State::comment;
        }
        break;
      case State::before_url:
        if (c == '"' || c == '\'') {
          begin_value(State::string, c, true);
          if (depth_in_image_set_ > 0) ++depth_in_image_set_;  // Its ")" is still to come.
        } else if (!is_ascii_space(c)) {
          begin_value(State::url, ')', true);
          read_value(c, sink);
        }
        break;
      case State::string:
      case State::url:
        read_value(c, sink);
    }
  }
}

void CssScanner::read_plain(char c) {
  if (is_in_word(c)) {
    if (word_.size() < longest_word) word_ += ascii_lower(c);
    return;
  }
  if (!word_.empty()) follows_import_ = word_ == "@import";
  in_namespace_ = (in_namespace_ || word_ == "@namespace") && c != ';';
  if (c == '(' && word_ == "url") {
    state_ = State::before_url;
  } else if (c == '(' && (depth_in_image_set_ > 0 || word_.ends_with("image-set"))) {
    depth_in_image_set_ = std::min(depth_in_image_set_ + 1, 1000);
  } else if (c == ')' && depth_in_image_set_ > 0) {
    --depth_in_image_set_;
  } else if (c == '"' || c == '\'') {
    begin_value(State::string, c,
                std::exchange(follows_import_, false) || depth_in_image_set_ == 1);
  } else if (c == '/') {
    state_ = State::slash;
  } else if (c == ';' || c == '}') {
    follows_import_ = false;
    depth_in_image_set_ = 0;
  } else if (c == '\\') {
    // An escape in a name, as in ".w-1\/2": one byte that means nothing.
    begin_value(State::string, 0, false);
  }
  word_.clear();
}

void CssScanner::begin_value(State state, char closer, bool is_url) {
  state_ = state;
  closer_ = closer;
  value_is_url_ = is_url && !in_namespace_;
  value_.clear();
}

void CssScanner::read_value(char c, const Sink& sink) {
  const bool was_escaped = std::exchange(is_escaped_, !is_escaped_ && c == '\\');
  if (was_escaped && c == '\r') is_escaped_ = true;  // so is the LF after it
  if (closer_ == 0 || (c == '\n' && !was_escaped && state_ == State::string)) {
    state_ = State::plain;
    is_escaped_ = false;
  } else if (c == closer_ && !was_escaped) {
    state_ = State::plain;
    if (value_is_url_) sink(unescaped(value_));
  } else if (value_is_url_ && value_.size() < 8 * max_href_bytes) {
    value_ += c;
  }
}

}  // namespace crawler::inline web
