// Lines from files or a pipe, in batches that are large when the input is fast and prompt when it
// is slow; and standard output. Every failure throws, naming the file.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "crawler/web/text_lines.h"

namespace crawler::inline cli {

class LineStream {
 public:
  enum class Kind {
    bytes,  // a line ends in LF
    text,   // or in CRLF or CR, and a byte order mark is heeded and dropped
  };

  // "-", or no file at all, is standard input. `advice` ends the message about too long a line.
  LineStream(std::vector<std::string> files, Kind kind, size_t longest_line, std::string advice);
  LineStream(const LineStream&) = delete;
  LineStream& operator=(const LineStream&) = delete;
  ~LineStream() { close(); }

  // Gives lines to `take`, each with its ending, until that returns false, the input pauses, or a
  // tenth of a second is over. There may be none. False at the end of the input.
  template <class Take>
  bool read_batch(Take take) {
    using namespace std::chrono_literals;
    const auto deadline = std::chrono::steady_clock::now() + 100ms;
    for (bool has_lines = false;;) {
      for (std::string_view line; !(line = next_line()).empty(); has_lines = true) {
        if (!take(line)) return true;
      }
      if (has_ended()) return false;
      if (std::chrono::steady_clock::now() >= deadline || !fill(has_lines ? 2ms : 100ms))
        return true;
    }
  }

 private:
  bool has_ended() const { return descriptor_ < 0 && next_file_ == files_.size(); }
  // Empty if the buffer holds no whole line.
  std::string_view next_line();
  // False if nothing came in that time.
  bool fill(std::chrono::milliseconds patience);
  void open_next();
  void close();
  [[noreturn]] void fail(std::string_view cause) const;

  const std::vector<std::string> files_;
  const Kind kind_;
  const size_t longest_line_;
  const std::string advice_;

  size_t next_file_ = 0;
  int descriptor_ = -1;
  std::optional<BomDecoder> decoder_;
  uint64_t lines_in_file_ = 0;
  std::vector<char> chunk_;
  std::string buffer_;
  size_t start_ = 0;
  // From start_ up to these, the buffer has no such character.
  size_t next_lf_ = 0;
  size_t next_cr_ = 0;
};

// A line of text without its ending.
inline std::string_view without_ending(std::string_view line) {
  if (line.ends_with('\n')) line.remove_suffix(1);
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

void write_output(std::string_view bytes);
// Makes what was written durable, if it went to a file.
void sync_output();

}  // namespace crawler::inline cli
