#include "crawler/web/printable.h"

#include <unicode/utf8.h>

namespace crawler::inline web {

std::string printable(std::string_view text, bool keep_lines) {
  std::string safe;
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  for (size_t next = 0; next < text.size();) {
    const size_t start = next;
    UChar32 character = 0;
    U8_NEXT(bytes, next, text.size(), character);
    const bool is_control = character < 0x20 || (character >= 0x7f && character < 0xa0);
    const bool keep = !is_control || (keep_lines && character == '\n');
    safe += keep ? text.substr(start, next - start) : character == '\t' ? " " : "\uFFFD";
  }
  return safe;
}

std::string without_password(std::string_view text) {
  const size_t scheme_end = text.find("//");
  const size_t colon = text.find(':', scheme_end == std::string_view::npos ? 0 : scheme_end);
  const size_t at = text.rfind('@');
  if (at == std::string_view::npos || colon > at) return std::string(text);
  return std::string(text.substr(0, colon)).append(":***").append(text.substr(at));
}

}  // namespace crawler::inline web
