#include "crawler/read/json_line.h"

#include <nlohmann/json.hpp>

namespace crawler::inline read {

std::string json_line(const Json& value) {
  std::string text = value.dump(-1, ' ', false, Json::error_handler_t::replace);
  // JSON escapes the C0 controls. DEL and the C1 controls are left.
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\x7f' || (text[i] == '\xc2' && static_cast<uint8_t>(text[i + 1]) < 0xa0)) {
      return value.dump(-1, ' ', true, Json::error_handler_t::replace);
    }
  }
  return text;
}

void append_json_string(std::string& out, std::string_view text) {
  uint8_t needs_care = 0;  // With no early exit, the compiler vectorises the loop.
  for (const unsigned char c : text)
    needs_care |= (c < ' ') | (c >= 0x7f) | (c == '"') | (c == '\\');
  if (needs_care != 0) {
    out += json_line(text);
  } else {
    (out += '"').append(text) += '"';
  }
}

}  // namespace crawler::inline read
