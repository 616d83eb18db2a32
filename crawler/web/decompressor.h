// ISA-L, brotli and zstd behind one interface. Each object decodes one stream or frame.
#pragma once

#include <memory>
#include <span>
#include <string_view>

namespace crawler::inline web {

enum class Compression { gzip, zlib, raw_deflate, brotli, zstd };

class Decompressor {
 public:
  enum class Status { unfinished, ended, corrupt };
  struct Step {
    Status status;
    size_t written;  // counts even if the data then proves corrupt
  };

  static std::unique_ptr<Decompressor> create(Compression compression);

  Decompressor() = default;
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;
  virtual ~Decompressor() = default;

  // Removes what it reads from `input`. If `output` comes back full, more may be waiting.
  virtual Step step(std::string_view& input, std::span<char> output) = 0;
};

}  // namespace crawler::inline web
