#include "crawler/web/html/charset_sniffing.h"

#include <algorithm>

#include "crawler/web/ascii.h"

namespace crawler::inline web {
namespace {

using namespace std::string_view_literals;

// The label in `keyword = label` or `keyword = "label"`, wherever that first stands in the text.
std::string_view label_after(std::string_view keyword, std::string_view text) {
  do {
    const auto* const found = std::search(text.begin(), text.end(), keyword.begin(), keyword.end(),
                                          [](char a, char b) { return ascii_lower(a) == b; });
    if (found == text.end()) return {};
    text = trim({found + keyword.size(), text.end()});
  } while (!text.starts_with('='));

  text = trim(text.substr(1));
  if (!text.starts_with('"') && !text.starts_with('\'')) {
    return text.substr(0, text.find_first_of("; \t\n\f\r"));
  }
  const std::size_t close = text.find(text.front(), 1);
  return close == std::string_view::npos ? std::string_view() : text.substr(1, close - 1);
}

// A label that could be read as ASCII is not in UTF-16, whatever it says.
const Charset* charset_declared_in_page(std::string_view label) {
  const Charset* const charset = find_charset(label);
  if (charset == nullptr) return nullptr;
  if (charset->name.starts_with("UTF-16")) return &utf8_charset();
  return charset->name == "x-user-defined" ? &default_charset() : charset;
}

const Charset* charset_of_xml_declaration(std::string_view head) {
  if (!head.starts_with("<?xml")) return nullptr;
  return charset_declared_in_page(label_after("encoding", take_until(head, '>')));
}

// Unlike the scan proper, this knows no text elements, and so sees a meta inside a script.
const Charset* prescan(std::string_view head, Tokenizer& tokenizer) {
  tokenizer.reset();
  while (!head.empty()) {
    if (tokenizer.next(head) == Token::start_tag && tokenizer.tag().element() == Element::meta) {
      if (const Charset* charset = charset_of_meta(tokenizer.tag())) return charset;
    }
  }
  return nullptr;
}

}  // namespace

CharsetGuess sniff_charset(std::string_view head, const ContentType& type, Tokenizer& tokenizer) {
  if (head.starts_with("\xEF\xBB\xBF")) return {&utf8_charset(), true, 3};
  if (head.starts_with("\xFF\xFE")) return {find_charset("UTF-16LE"), true, 2};
  if (head.starts_with("\xFE\xFF")) return {find_charset("UTF-16BE"), true, 2};
  if (type.charset != nullptr) return {type.charset, true};
  if (head.starts_with("<\0?\0x\0"sv)) return {find_charset("UTF-16LE"), true};
  if (head.starts_with("\0<\0?\0x"sv)) return {find_charset("UTF-16BE"), true};

  const Charset* const declared = charset_of_xml_declaration(head);
  if (type.syntax == Syntax::xml) return {declared != nullptr ? declared : &utf8_charset(), true};
  const Charset* const meta = prescan(head, tokenizer);
  return {meta != nullptr ? meta : declared, false};
}

const Charset* charset_of_meta(const Tag& meta) {
  if (const auto label = meta[Attribute::charset]) {
    if (const Charset* charset = charset_declared_in_page(*label)) return charset;
  }
  if (!equals_ignoring_case(meta[Attribute::http_equiv].value_or(""), "content-type")) {
    return nullptr;
  }
  return charset_declared_in_page(label_after("charset", meta[Attribute::content].value_or("")));
}

}  // namespace crawler::inline web
