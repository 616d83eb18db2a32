#include "crawler/web/chunked.h"

#include <charconv>

#include "crawler/web/ascii.h"

namespace crawler::inline web {

void Dechunker::feed(std::string_view bytes, const std::function<void(std::string_view)>& take) {
  constexpr size_t longest_line = 4096;
  while (!bytes.empty() && state_ != State::ended) {
    if (state_ == State::plain) return take(bytes);
    const std::string_view piece =
        bytes.substr(0, left_ > 0 ? left_ : std::min(bytes.find('\n'), longest_line) + 1);
    bytes.remove_prefix(piece.size());
    if (left_ > 0) {
      left_ -= piece.size();
      take(piece);
    } else if (line_.append(piece).ends_with('\n') || line_.size() > longest_line) {
      read_size_line();
      if (state_ == State::plain) take(line_);
      line_.clear();
    }
  }
}

void Dechunker::read_size_line() {
  std::string_view line = line_;
  const std::string_view size = trim(take_until(line, ';'));
  if (size.empty() && state_ == State::size) return;  // the end of the chunk before
  const auto [end, error] = std::from_chars(size.begin(), size.end(), left_, 16);
  if (error == std::errc() && end == size.end()) {
    state_ = left_ == 0 ? State::ended : State::size;
  } else {
    state_ = state_ == State::first_size ? State::plain : State::ended;
  }
}

}  // namespace crawler::inline web
