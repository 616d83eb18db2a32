#include "crawler/web/html/character_references.h"

#include <algorithm>
#include <unordered_map>

#include "crawler/web/ascii.h"
#include "crawler/web/html/utf8.h"

namespace crawler::inline web {
namespace {

constexpr std::size_t longest_name = 31;
constexpr std::size_t longest_bare_name = 6;
constexpr char32_t past_unicode = 0x110000;

// Numbers from 128 to 159 mean what those bytes mean in windows-1252.
constexpr std::u16string_view windows_1252_controls =
    u"\u20AC\x81\u201A\u0192\u201E\u2026\u2020\u2021\u02C6\u2030\u0160\u2039"
    u"\u0152\x8D\u017D\x8F\x90\u2018\u2019\u201C\u201D\u2022\u2013\u2014"
    u"\u02DC\u2122\u0161\u203A\u0153\x9D\u017E\u0178";

// Removes leading digits. The value stops growing once it is past Unicode.
char32_t take_number(std::string_view& text, int radix) {
  char32_t number = 0;
  for (; !text.empty(); text.remove_prefix(1)) {
    const int digit = hex_value(text.front());
    if (digit < 0 || digit >= radix) break;
    number = std::min<char32_t>(number * radix + digit, past_unicode);
  }
  return number;
}

struct NamedReference {
  std::string text;
  bool may_be_bare = false;
};

auto read_named_references() {
  std::string_view table =
#include "crawler/web/html/named_references.inc"
      ;
  std::unordered_map<std::string_view, NamedReference> references;
  while (!table.empty()) {
    std::string_view entry = take_until(table, ' ');
    const std::size_t mark = entry.find_first_of(";=");
    NamedReference& reference = references[entry.substr(0, mark)];
    reference.may_be_bare = entry[mark] == '=';
    for (entry.remove_prefix(mark); !entry.empty();) {
      entry.remove_prefix(1);
      append_code_point(reference.text, take_number(entry, 16));
    }
  }
  return references;
}

const NamedReference* find_reference(std::string_view name) {
  static const auto references = read_named_references();
  const auto found = references.find(name);
  return found != references.end() ? &found->second : nullptr;
}

// These two take what follows an "&", and return how much of it was a reference.
std::size_t append_named(std::string& out, std::string_view text, TextPlace place) {
  const std::string_view head = text.substr(0, longest_name);
  const std::size_t run = std::ranges::find_if_not(head, is_ascii_alphanumeric) - head.begin();
  if (text.substr(run).starts_with(';')) {
    if (const NamedReference* reference = find_reference(text.substr(0, run))) {
      out += reference->text;
      return run + 1;
    }
  }
  for (std::size_t size = std::min(run, longest_bare_name); size > 0; --size) {
    if (place == TextPlace::attribute && (size < run || text.substr(size).starts_with('='))) break;
    const NamedReference* reference = find_reference(text.substr(0, size));
    if (reference != nullptr && reference->may_be_bare) {
      out += reference->text;
      return size;
    }
  }
  return 0;
}

std::size_t append_numeric(std::string& out, std::string_view text) {
  const bool hexadecimal = starts_with_ignoring_case(text, "#x");
  const std::string_view digits = text.substr(hexadecimal ? 2 : 1);
  std::string_view rest = digits;
  char32_t number = take_number(rest, hexadecimal ? 16 : 10);
  if (rest.size() == digits.size()) return 0;

  if (number == 0 || number == past_unicode || (number >= 0xD800 && number <= 0xDFFF)) {
    number = replacement_character;
  } else if (number >= 0x80 && number <= 0x9F) {
    number = windows_1252_controls[number - 0x80];
  }
  append_code_point(out, number);
  return text.size() - rest.size() + (rest.starts_with(';') ? 1 : 0);
}

}  // namespace

void append_unescaped(std::string& out, std::string_view text, TextPlace place) {
  while (true) {
    const auto* const special =
        std::ranges::find_if(text, [](char c) { return c == '&' || c == '\r' || c == '\0'; });
    out.append(text.data(), special - text.begin());
    if (special == text.end()) return;
    text = {special + 1, text.end()};

    if (*special == '\0') {
      append_code_point(out, replacement_character);
    } else if (*special == '\r') {
      if (!text.starts_with('\n')) out += '\n';
    } else {
      const std::size_t size =
          text.starts_with('#') ? append_numeric(out, text) : append_named(out, text, place);
      if (size == 0) out += '&';
      text.remove_prefix(size);
    }
  }
}

}  // namespace crawler::inline web
