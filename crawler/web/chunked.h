// Undoes HTTP's chunked transfer coding, which wget and others keep in their WARCs.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace crawler::inline web {

// Some tools undo the coding and keep its header, so what does not begin as a chunk passes as it
// is.
class Dechunker {
 public:
  void feed(std::string_view bytes, const std::function<void(std::string_view)>& take);
  // What was held back in case it was a chunk's size.
  std::string_view rest() const {
    return state_ == State::first_size ? std::string_view(line_) : "";
  }

 private:
  enum class State { first_size, size, ended, plain };

  void read_size_line();

  State state_ = State::first_size;
  std::string line_;
  uint64_t left_ = 0;  // of a chunk
};

}  // namespace crawler::inline web
