// Undoes HTTP content codings (gzip, deflate, br, zstd) as a body streams in.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

namespace crawler::inline web {

inline constexpr size_t max_decoded_chunk = 64 * 1024;
inline constexpr size_t max_stacked_codings = 3;

// Memory does not grow with the body: a coding takes about 150 KiB for gzip and deflate, and a
// window of at most 8 MiB for zstd and 16 MiB for br. The sink bounds the decoded size, by
// returning false. A decoder stays on one thread, since br's large windows are lent under a lock.
//
// Servers mislabel bodies, so a coding with an unknown name is skipped, as are gzip and zstd when
// the body lacks their magic number.
class ContentDecoder {
 public:
  // Receives at most max_decoded_chunk bytes at a time, and returns false to stop.
  using Sink = std::function<bool(std::string_view)>;

  ContentDecoder(std::string_view content_encoding_header, Sink sink);
  ~ContentDecoder();

  // False once stopped or failed.
  bool feed(std::string_view bytes);
  // Marks the end of the body. May still call the sink.
  void finish();
  // The body was corrupt, cut short, or under too many codings. What could be decoded has been.
  bool failed() const { return state_ == State::failed; }

 private:
  enum class State { open, closed, failed };
  class Stage;

  // The stage after the last one is the sink.
  bool push(size_t stage, std::string_view bytes);
  Sink sink_after(size_t stage);

  Sink sink_;
  std::vector<Stage> stages_;  // outermost coding first
  State state_ = State::open;
  uint64_t decoded_size_ = 0;
  uint64_t size_between_stages_ = 0;
};

}  // namespace crawler::inline web
