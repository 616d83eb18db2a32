// Buffers of a page's bytes, which the collectors keep undecoded until its charset is known.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "crawler/web/ascii.h"

namespace crawler::inline web {

// A buffer that one page made larger than this is given back before the next.
inline constexpr std::size_t max_idle_buffer_bytes = std::size_t{512} << 10;

template <class Buffer>
void clear_and_trim(Buffer& buffer) {
  if (buffer.capacity() * sizeof(buffer[0]) > max_idle_buffer_bytes) Buffer().swap(buffer);
  buffer.clear();
}

constexpr bool may_need_decoding(char c) {
  return static_cast<signed char>(c) < ' ' || c == '&';
}

// The offset of the first byte that decoding might change, from `from` on, or else the size.
inline std::size_t plain_until(std::string_view bytes, std::size_t from = 0) {
  constexpr std::size_t stride = 64;
  for (; bytes.size() - from >= stride; from += stride) {
    std::uint8_t found = 0;  // with no early exit, the compiler vectorises the loop
    for (std::size_t i = 0; i < stride; ++i) found |= may_need_decoding(bytes[from + i]) ? 0xFF : 0;
    if (found != 0) break;
  }
  while (from < bytes.size() && !may_need_decoding(bytes[from])) ++from;
  return from;
}

inline void append_collapsing_spaces(std::string& out, std::string_view text, std::size_t limit) {
  for (const char c : text) {
    if (out.size() >= limit) return;
    if (!is_ascii_space(c)) {
      out += c;
    } else if (!out.empty() && out.back() != ' ') {
      out += ' ';
    }
  }
}

}  // namespace crawler::inline web
