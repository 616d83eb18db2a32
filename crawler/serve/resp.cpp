#include "crawler/serve/resp.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "crawler/web/ascii.h"

namespace crawler::inline serve {
namespace {

constexpr size_t longest_inline = 64 << 10;

// Reads `mark`, a number and CRLF, and moves past them. Nothing if they are not whole yet.
std::optional<size_t> read_length(std::string_view input, size_t& at, char mark) {
  constexpr size_t most_digits = 12;
  if (at == input.size()) return std::nullopt;
  size_t length = 0;
  size_t end = at + 1;
  for (; end < input.size() && is_ascii_digit(input[end]) && end - at <= most_digits; ++end) {
    length = 10 * length + static_cast<size_t>(input[end] - '0');
  }
  if (input[at] == mark && input.size() - end < 2) return std::nullopt;
  if (input[at] != mark || end == at + 1 || input[end] != '\r' || input[end + 1] != '\n') {
    throw ProtocolError(fmt::format("expected '{}', a length and CRLF", mark));
  }
  at = end + 2;
  return length;
}

}  // namespace

size_t RequestReader::read(std::string_view input, size_t most_bytes,
                           std::vector<std::string_view>& words) {
  words.clear();
  if (input.empty()) return 0;
  return input[0] == '*' ? read_array(input, most_bytes, words) : read_inline(input, words);
}

size_t RequestReader::read_array(std::string_view input, size_t most_bytes,
                                 std::vector<std::string_view>& words) {
  size_t at = 0;
  const std::optional<size_t> count = read_length(input, at, '*');
  if (!count) return 0;
  if (*count > most_bytes / 64) {
    throw ProtocolError(fmt::format("a request may have {} words at most", most_bytes / 64));
  }
  // What earlier calls checked is skipped until the end has come, and then read again for its
  // words.
  const bool is_resumed = checked_ > 0;
  for (at = std::max(at, checked_); words_checked_ < *count; ++words_checked_) {
    checked_ = at;
    const std::optional<size_t> length = read_length(input, at, '$');
    if (!length) return 0;
    if (at + *length + 2 > most_bytes) {
      throw ProtocolError(fmt::format("a request may have {} bytes at most", most_bytes));
    }
    if (at + *length + 2 > input.size()) return 0;
    if (!is_resumed) words.emplace_back(&input[at], *length);
    at += *length + 2;
    if (input[at - 2] != '\r' || input[at - 1] != '\n')
      throw ProtocolError("a word is longer than its length says");
  }
  *this = {};
  return is_resumed ? read_array(input, most_bytes, words) : at;
}

size_t RequestReader::read_inline(std::string_view input, std::vector<std::string_view>& words) {
  const size_t end = std::min(input.find('\n', checked_), input.size());
  if (end > longest_inline) throw ProtocolError("an inline request may have 64 KiB at most");
  checked_ = end == input.size() ? end : 0;
  if (end == input.size()) return 0;
  for (std::string_view rest = trim(input.substr(0, end)); !rest.empty(); rest = trim(rest)) {
    const bool is_quoted = rest[0] == '"' || rest[0] == '\'';
    const size_t word_end =
        std::min(is_quoted ? rest.find(rest[0], 1) : rest.find_first_of(" \t"), rest.size());
    const std::string_view word = rest.substr(0, word_end).substr(is_quoted ? 1 : 0);
    if (is_quoted && (word_end == rest.size() || word.contains('\\'))) {
      throw ProtocolError("unbalanced quotes, or an escape, in an inline request");
    }
    words.push_back(word);
    rest.remove_prefix(std::min(word_end + 1, rest.size()));
  }
  return end + 1;
}

void ReplyWriter::status(std::string_view text) {
  ((out += '+') += text) += "\r\n";
}

void ReplyWriter::error(std::string_view text) {
  out += '-';
  for (const char c : text) out += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
  out += "\r\n";
}

void ReplyWriter::bulk(std::string_view bytes) {
  head('$', bytes.size());
  (out += bytes) += "\r\n";
}

void ReplyWriter::head(char kind, uint64_t number) {
  ((out += kind) += fmt::format_int(number).c_str()) += "\r\n";
}

}  // namespace crawler::inline serve
