#include "crawler/web/decompressor.h"

#include <brotli/decode.h>
#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <mutex>
#include <new>
#include <utility>

namespace crawler::inline web {
namespace {

class Inflater final : public Decompressor {
 public:
  explicit Inflater(Compression compression) : in_gzip_header_(compression == Compression::gzip) {
    isal_inflate_init(&state_);
    isal_gzip_header_init(&header_);
    state_.crc_flag = compression == Compression::gzip   ? ISAL_GZIP_NO_HDR_VER
                      : compression == Compression::zlib ? ISAL_ZLIB
                                                         : ISAL_DEFLATE;
  }

  Step step(std::string_view& input, std::span<char> output) override {
    const auto offered = static_cast<uint32_t>(std::min<size_t>(input.size(), INT32_MAX));
    state_.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(input.data()));
    state_.avail_in = offered;
    state_.next_out = reinterpret_cast<uint8_t*>(output.data());
    state_.avail_out = static_cast<uint32_t>(output.size());
    const Status status = inflate();
    input.remove_prefix(offered - state_.avail_in);
    return {status, output.size() - state_.avail_out};
  }

 private:
  Status inflate() {
    // isal_inflate can read the header itself, but forgets its flags when it spans two calls.
    if (in_gzip_header_) {
      const int result = isal_read_gzip_header(&state_, &header_);
      if (result == ISAL_END_INPUT) return Status::unfinished;
      if (result != ISAL_DECOMP_OK) return Status::corrupt;
      in_gzip_header_ = false;
    }
    if (isal_inflate(&state_) != ISAL_DECOMP_OK) return Status::corrupt;
    return state_.block_state == ISAL_BLOCK_FINISH ? Status::ended : Status::unfinished;
  }

  inflate_state state_;
  isal_gzip_header header_;
  bool in_gzip_header_;
};

// Brotli's large windows are off by default, which leaves the 16 MiB of RFC 7932. Its window grows
// with the text, so few bodies need more than a small one. Those take turns, in the whole process.
class BrotliDecompressor final : public Decompressor {
 public:
  BrotliDecompressor()
      : state_(BrotliDecoderCreateInstance(
            [](void* self, size_t size) {
              return static_cast<BrotliDecompressor*>(self)->allocate(size);
            },
            [](void*, void* block) { std::free(block); }, this)) {
    if (!state_) throw std::bad_alloc();
  }
  ~BrotliDecompressor() override {
    BrotliDecoderDestroyInstance(state_);
    if (turn_) thread_has_the_turn = false;
  }

  Step step(std::string_view& input, std::span<char> output) override {
    size_t unread = input.size();
    size_t room = output.size();
    const auto* next_in = reinterpret_cast<const uint8_t*>(input.data());
    auto* next_out = reinterpret_cast<uint8_t*>(output.data());
    const BrotliDecoderResult result =
        BrotliDecoderDecompressStream(state_, &unread, &next_in, &room, &next_out, nullptr);
    if (result == BROTLI_DECODER_RESULT_ERROR) return {Status::corrupt, output.size() - room};
    input.remove_prefix(input.size() - unread);
    return {result == BROTLI_DECODER_RESULT_SUCCESS ? Status::ended : Status::unfinished,
            output.size() - room};
  }

 private:
  void* allocate(size_t size) {
    constexpr size_t small_window = (2 << 20) + 1024;
    if (size > small_window && !turn_) {
      // Brotli within brotli, both large, is no honest body.
      if (std::exchange(thread_has_the_turn, true)) return nullptr;
      turn_.lock();
    }
    return std::malloc(size);
  }

  static inline std::mutex large_window;
  static inline thread_local bool thread_has_the_turn = false;
  std::unique_lock<std::mutex> turn_{large_window, std::defer_lock};
  BrotliDecoderState* state_;
};

class ZstdDecompressor final : public Decompressor {
 public:
  ZstdDecompressor() : context_(ZSTD_createDCtx()) {
    if (!context_) throw std::bad_alloc();
    constexpr int window_log = 23;  // the 8 MiB of RFC 9659
    ZSTD_DCtx_setParameter(context_, ZSTD_d_windowLogMax, window_log);
  }
  ~ZstdDecompressor() override { ZSTD_freeDCtx(context_); }

  Step step(std::string_view& input, std::span<char> output) override {
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    ZSTD_outBuffer out{output.data(), output.size(), 0};
    const size_t result = ZSTD_decompressStream(context_, &out, &in);
    input.remove_prefix(in.pos);
    if (ZSTD_isError(result)) return {Status::corrupt, out.pos};
    return {result == 0 ? Status::ended : Status::unfinished, out.pos};
  }

 private:
  ZSTD_DCtx* context_;
};

}  // namespace

std::unique_ptr<Decompressor> Decompressor::create(Compression compression) {
  if (compression == Compression::brotli) return std::make_unique<BrotliDecompressor>();
  if (compression == Compression::zstd) return std::make_unique<ZstdDecompressor>();
  return std::make_unique<Inflater>(compression);
}

}  // namespace crawler::inline web
