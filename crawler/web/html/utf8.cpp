#include "crawler/web/html/utf8.h"

#include <unicode/utf8.h>

#include <algorithm>
#include <array>

namespace crawler::inline web {
namespace {

const char* skip_ascii(const char* at, const char* end) {
  constexpr std::ptrdiff_t stride = 32;
  for (; end - at >= stride; at += stride) {
    std::array<std::uint64_t, stride / 8> words;
    std::copy_n(at, stride, reinterpret_cast<char*>(words.data()));
    if (((words[0] | words[1] | words[2] | words[3]) & 0x8080808080808080) != 0) break;
  }
  while (at != end && U8_IS_SINGLE(*at)) ++at;
  return at;
}

}  // namespace

void append_code_point(std::string& out, char32_t code_point) {
  std::array<char, U8_MAX_LENGTH> bytes;
  std::size_t size = 0;
  U8_APPEND_UNSAFE(bytes, size, code_point);
  out.append(bytes.data(), size);
}

char32_t take_code_point(std::string_view& text) {
  const auto* const bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  const int available = static_cast<int>(std::min<std::size_t>(text.size(), U8_MAX_LENGTH));
  int size = 0;
  UChar32 code_point = 0;
  U8_NEXT_OR_FFFD(bytes, size, available, code_point);
  text.remove_prefix(size);
  return code_point;
}

void Utf8Check::feed(std::string_view bytes) {
  const char* const end = bytes.data() + bytes.size();
  for (const char* at = bytes.data(); at != end && !malformed_;) {
    const auto byte = static_cast<std::uint8_t>(*at++);
    if (missing_ != 0) {
      // Overlong forms, surrogates and values past U+10FFFF all show in the second byte.
      malformed_ = lead_ >= 0xF0   ? !U8_IS_VALID_LEAD4_AND_T1(lead_, byte)
                   : lead_ >= 0xE0 ? !U8_IS_VALID_LEAD3_AND_T1(lead_, byte)
                                   : !U8_IS_TRAIL(byte);
      lead_ = 0;
      seen_character_ |= --missing_ == 0;
    } else if (U8_IS_SINGLE(byte)) {
      at = skip_ascii(at, end);
    } else {
      malformed_ = !U8_IS_LEAD(byte);
      lead_ = byte;
      missing_ = U8_COUNT_TRAIL_BYTES_UNSAFE(byte);
    }
  }
}

}  // namespace crawler::inline web
