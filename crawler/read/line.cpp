#include "crawler/read/line.h"

#include <utility>

#include "crawler/read/json_line.h"
#include "crawler/web/printable.h"

namespace crawler::inline read {
namespace {

bool begins_a_formula(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \"")));
  for (const std::string_view sign : {"=", "+", "-", "@", "＝", "＋", "－", "＠"}) {
    if (text.starts_with(sign)) return true;
  }
  return false;
}

void append_cell(std::string& out, std::string_view value) {
  uint8_t needs_care = 0;
  for (const unsigned char c : value)
    needs_care |= (c < ' ') | (c >= 0x7f) | (c == '"') | (c == ',') | (c == ';');
  if (needs_care == 0) {
    out.append(begins_a_formula(value) ? "'" : "").append(value);
    return;
  }
  const std::string text = printable(value);
  out += '"';
  for (size_t i = 0; i < text.size(); ++i) {
    // Where the list separator is a semicolon, a spreadsheet begins a cell after each.
    if ((i == 0 || text[i - 1] == ';') && begins_a_formula(std::string_view(text).substr(i)))
      out += '\'';
    out.append(text[i] == '"' ? 2 : 1, text[i]);
  }
  out += '"';
}

}  // namespace

bool Line::begin(std::string_view name) {
  const bool is_first = std::exchange(is_first_, false);
  if (dialect_ == Dialect::json) {
    out_.append(is_first ? "{\"" : ",\"").append(name).append("\":");
  } else {
    out_.append(is_first ? "" : ",").append(dialect_ == Dialect::csv_header ? name : "");
  }
  return dialect_ != Dialect::csv_header;
}

Line& Line::null(std::string_view name) {
  if (begin(name) && dialect_ == Dialect::json) out_ += "null";
  return *this;
}

Line& Line::text(std::string_view name, std::string_view value) {
  if (begin(name)) (dialect_ == Dialect::json ? append_json_string : append_cell)(out_, value);
  return *this;
}

Line& Line::text_or_null(std::string_view name, std::string_view value) {
  return value.empty() ? null(name) : text(name, value);
}

Line& Line::number(std::string_view name, std::optional<int64_t> value) {
  if (!value) return null(name);
  if (begin(name)) out_ += std::to_string(*value);
  return *this;
}

Line& Line::flag(std::string_view name, bool value) {
  if (begin(name)) out_ += value ? "true" : "false";
  return *this;
}

Line& Line::texts(std::string_view name, std::span<const std::string> values) {
  begin(name);
  out_ += '[';
  for (const std::string& value : values) {
    if (&value != values.data()) out_ += ',';
    append_json_string(out_, value);
  }
  out_ += ']';
  return *this;
}

void Line::end() {
  out_ += dialect_ == Dialect::json ? "}\n" : "\n";
}

}  // namespace crawler::inline read
