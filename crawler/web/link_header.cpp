#include "crawler/web/link_header.h"

#include <optional>
#include <string>

#include "crawler/web/ascii.h"

namespace crawler::inline web {
namespace {

// Removes and returns what stands before the first of `stops`, which stays.
std::string_view take_before(std::string_view& text, std::string_view stops) {
  const std::string_view taken = text.substr(0, text.find_first_of(stops));
  text.remove_prefix(taken.size());
  return taken;
}

// Removes `c` and the spaces before it, if it comes next.
bool skip(std::string_view& text, char c) {
  text = trim(text);
  if (!text.starts_with(c)) return false;
  text.remove_prefix(1);
  return true;
}

// A token, or a quoted string, in which a backslash escapes the next character.
std::string take_value(std::string_view& text) {
  if (!skip(text, '"')) return std::string(take_before(text, ";,"));
  std::string value;
  for (; !text.empty() && text.front() != '"'; text.remove_prefix(1)) {
    if (text.front() == '\\' && text.size() > 1) text.remove_prefix(1);
    value += text.front();
  }
  take_before(text, ";,");
  return value;
}

// Removes a link's parameters, and returns its first "rel": the RFC says to ignore later ones.
std::string take_relation_types(std::string_view& text) {
  std::optional<std::string> types;
  while (skip(text, ';')) {
    const std::string_view name = trim(take_before(text, "=;,"));
    const std::string value = skip(text, '=') ? take_value(text) : "";
    if (!types && equals_ignoring_case(name, "rel")) types = ascii_lower(value);
  }
  return types.value_or("");
}

}  // namespace

void for_each_header_link(
    std::string_view value,
    const std::function<void(std::string_view href, std::string_view rel)>& take) {
  for (; !value.empty(); take_until(value, ',')) {
    if (!skip(value, '<')) continue;
    const std::string_view href = trim(take_until(value, '>'));
    const std::string types = take_relation_types(value);
    for (std::string_view rest = trim(types); !rest.empty(); rest = trim(rest)) {
      take(href, take_word(rest));
    }
  }
}

}  // namespace crawler::inline web
