// Writing and checking UTF-8.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace crawler::inline web {

inline constexpr char32_t replacement_character = 0xFFFD;

void append_code_point(std::string& out, char32_t code_point);

// Removes the first character of a text that is not empty. Malformed bytes give U+FFFD.
char32_t take_code_point(std::string_view& text);

// As much of valid text as fits, cut between two characters.
inline std::string_view first_bytes(std::string_view text, std::size_t size) {
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
  return text.substr(0, size);
}

// Judges a stream that comes in chunks.
class Utf8Check {
 public:
  void feed(std::string_view bytes);

  // Whether there was a character beyond ASCII and no malformed one. The last may be cut short.
  bool looks_like_utf8() const { return seen_character_ && !malformed_; }

 private:
  std::uint8_t lead_ = 0;     // the byte before, if it began a character
  std::uint8_t missing_ = 0;  // bytes that the current character still lacks
  bool seen_character_ = false;
  bool malformed_ = false;
};

}  // namespace crawler::inline web
