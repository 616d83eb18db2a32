// From the bytes of a text file to lines of UTF-8, piece by piece.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace crawler::inline web {

// Decodes by the byte order mark, and drops the mark. Text without one passes through unchanged.
class BomDecoder {
 public:
  BomDecoder();
  ~BomDecoder();

  // The result lasts until the next call, or as long as `bytes`, whichever is shorter.
  std::string_view decode(std::string_view bytes, bool is_last);
  bool found_mark() const { return found_mark_; }

 private:
  class Converter;

  std::string head_;  // the first bytes, until there are enough to tell
  bool decided_ = false;
  bool found_mark_ = false;
  std::unique_ptr<Converter> converter_;
};

inline constexpr size_t max_line_size = 256 * 1024;

// Lines end in LF, CRLF or CR.
class LineSplitter {
 public:
  // A line longer than max_line_size arrives cut to one byte more than that.
  using Sink = std::function<void(std::string_view line)>;

  explicit LineSplitter(Sink sink) : sink_(std::move(sink)) {}

  void feed(std::string_view text);
  // Delivers a last line that has no ending.
  void finish();

 private:
  void hold(std::string_view text);

  Sink sink_;
  std::string partial_;
  bool after_cr_ = false;
};

}  // namespace crawler::inline web
