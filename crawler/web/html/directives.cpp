#include "crawler/web/html/directives.h"

#include <utility>

#include "crawler/web/ascii.h"

namespace crawler::inline web {
namespace {

constexpr std::string_view separators = ",;: \t\n\f\r";

bool addresses_us(std::string_view name) {
  return equals_ignoring_case(name, "bloomcrawl") || equals_ignoring_case(name, "robots") ||
         name == "*";
}

bool takes_value(std::string_view word) {
  return starts_with_ignoring_case(word, "max-") || equals_ignoring_case(word, "unavailable_after");
}

void add_word(RobotsDirectives& directives, std::string_view word) {
  const auto is = [word](std::string_view keyword) { return equals_ignoring_case(word, keyword); };
  directives.nofollow |= is("nofollow") || is("none");
  directives.noindex |= is("noindex") || is("none");
  directives.noarchive |= is("noarchive") || is("nocache");
  directives.noai |= is("noai");
}

enum class Source { meta, header };

// A word before a colon is a directive with a value, part of a time of day, or, in a header, the
// crawler that the words after it are meant for.
void add_words(RobotsDirectives& directives, std::string_view text, Source source) {
  bool for_us = true;
  bool value_is_next = false;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find_first_of(separators));
    if (word.empty()) {
      if (text.front() == ',') value_is_next = false;
      text.remove_prefix(1);
      continue;
    }
    text = trim(text.substr(word.size()));
    if (std::exchange(value_is_next, false)) continue;
    if (!text.starts_with(':')) {
      if (for_us) add_word(directives, word);
    } else if (takes_value(word)) {
      value_is_next = true;
    } else if (source == Source::header && !is_ascii_digit(text.size() > 1 ? text[1] : ' ')) {
      for_us = addresses_us(word);
    }
  }
}

}  // namespace

void add_robots_header(RobotsDirectives& directives, std::string_view x_robots_tag_value) {
  add_words(directives, x_robots_tag_value, Source::header);
}

void add_content_signal(RobotsDirectives& directives, std::string_view value) {
  while (!value.empty()) {
    std::string_view signal = take_until(value, ',');
    const std::string_view use = trim(take_until(signal, '='));
    directives.noai |=
        equals_ignoring_case(use, "ai-train") && equals_ignoring_case(trim(signal), "no");
  }
}

void add_tdm_reservation(RobotsDirectives& directives, std::string_view value) {
  directives.tdm_reserved |= trim(value) == "1";
}

void add_robots_meta(RobotsDirectives& directives, std::string_view name,
                     std::string_view content) {
  name = trim(name);
  if (addresses_us(name)) add_words(directives, content, Source::meta);
  if (equals_ignoring_case(name, "tdm-reservation")) add_tdm_reservation(directives, content);
}

}  // namespace crawler::inline web
