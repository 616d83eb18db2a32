#include "crawler/web/content_coding.h"

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "crawler/web/ascii.h"
#include "crawler/web/decompressor.h"

namespace crawler::inline web {
namespace {

constexpr size_t magic_size = 4;

// An outer coding can expand into an inner stream that decodes to nothing, and the sink would never
// get to say stop. Honest data between two stages is hardly larger than what it decodes to.
constexpr uint64_t max_surplus_between_stages = uint64_t{16} << 20;

std::optional<Compression> compression_named(std::string_view name) {
  if (equals_ignoring_case(name, "gzip") || equals_ignoring_case(name, "x-gzip")) {
    return Compression::gzip;
  }
  if (equals_ignoring_case(name, "deflate")) return Compression::zlib;
  if (equals_ignoring_case(name, "br")) return Compression::brotli;
  if (equals_ignoring_case(name, "zstd")) return Compression::zstd;
  return std::nullopt;
}

bool has_zlib_header(std::string_view head) {
  if (head.size() < 2) return false;
  const unsigned header = static_cast<uint8_t>(head[0]) << 8 | static_cast<uint8_t>(head[1]);
  return (header & 0x8F00) == 0x0800 && header % 31 == 0;
}

bool has_zstd_magic(std::string_view head) {
  const bool skippable =
      head.size() >= 4 && (head[0] & 0xF0) == 0x50 && head.substr(1).starts_with("\x2A\x4D\x18");
  return skippable || head.starts_with("\x28\xB5\x2F\xFD");
}

// What a stream that starts with `head` really is, or nothing if it is not compressed.
std::optional<Compression> actual_compression(Compression declared, std::string_view head) {
  if (declared == Compression::brotli) return declared;
  if (declared == Compression::zstd) {
    return has_zstd_magic(head) ? std::optional(declared) : std::nullopt;
  }
  if (head.starts_with("\x1F\x8B")) return Compression::gzip;
  if (declared == Compression::gzip) return std::nullopt;
  return has_zlib_header(head) ? Compression::zlib : Compression::raw_deflate;
}

}  // namespace

// Undoes one coding. Its functions return false if the data is bad or `emit` returned false.
class ContentDecoder::Stage {
 public:
  explicit Stage(Compression declared) : compression_(declared) {}

  bool feed(std::string_view bytes, const Sink& emit) {
    while (!bytes.empty()) {
      switch (mode_) {
        case Mode::sniffing: {
          const std::string_view taken = bytes.substr(0, magic_size - head_.size());
          head_ += taken;
          bytes.remove_prefix(taken.size());
          if (head_.size() == magic_size && !start(emit)) return false;
          break;
        }
        case Mode::decoding:
          if (!decode(bytes, emit)) return false;
          break;
        case Mode::plain:
          return emit(bytes);
        case Mode::discarding:
          return true;
      }
    }
    return true;
  }

  bool finish(const Sink& emit) {
    if (!head_.empty() && !start(emit)) return false;
    return mode_ != Mode::decoding;
  }

 private:
  enum class Mode { sniffing, decoding, plain, discarding };

  // Decides what the bytes in head_ begin, and passes them on.
  bool start(const Sink& emit) {
    const std::string head = std::exchange(head_, {});
    if (const std::optional<Compression> actual = actual_compression(compression_, head)) {
      compression_ = *actual;
      decompressor_ = Decompressor::create(compression_);
      if (!buffer_) buffer_ = std::make_unique_for_overwrite<Buffer>();
      mode_ = Mode::decoding;
    } else {
      mode_ = decompressor_ ? Mode::discarding : Mode::plain;
    }
    return feed(head, emit);
  }

  // Goes on until the bytes or the stream end.
  bool decode(std::string_view& bytes, const Sink& emit) {
    for (;;) {
      const auto [status, written] = decompressor_->step(bytes, *buffer_);
      if (written > 0 && !emit({buffer_->data(), written})) return false;
      if (status == Decompressor::Status::corrupt) return false;
      if (status == Decompressor::Status::ended) {
        const bool may_repeat =
            compression_ == Compression::gzip || compression_ == Compression::zstd;
        mode_ = may_repeat ? Mode::sniffing : Mode::discarding;
        return true;
      }
      if (bytes.empty() && written < buffer_->size()) return true;
    }
  }

  using Buffer = std::array<char, max_decoded_chunk>;

  Compression compression_;
  Mode mode_ = Mode::sniffing;
  std::string head_;
  std::unique_ptr<Decompressor> decompressor_;
  std::unique_ptr<Buffer> buffer_;
};

ContentDecoder::ContentDecoder(std::string_view content_encoding_header, Sink sink)
    : sink_(std::move(sink)) {
  while (!content_encoding_header.empty()) {
    const auto compression = compression_named(trim(take_until(content_encoding_header, ',')));
    if (!compression) continue;
    if (stages_.size() == max_stacked_codings) {
      state_ = State::failed;
      return;
    }
    stages_.emplace(stages_.begin(), *compression);
  }
}

ContentDecoder::~ContentDecoder() = default;

bool ContentDecoder::feed(std::string_view bytes) {
  if (state_ == State::open && !push(0, bytes) && state_ == State::open) state_ = State::failed;
  return state_ == State::open;
}

void ContentDecoder::finish() {
  for (size_t stage = 0; stage < stages_.size() && state_ == State::open; ++stage) {
    if (!stages_[stage].finish(sink_after(stage)) && state_ == State::open) state_ = State::failed;
  }
  if (state_ == State::open) state_ = State::closed;
}

ContentDecoder::Sink ContentDecoder::sink_after(size_t stage) {
  return [this, stage](std::string_view bytes) { return push(stage + 1, bytes); };
}

bool ContentDecoder::push(size_t stage, std::string_view bytes) {
  while (!bytes.empty()) {
    const std::string_view chunk = bytes.substr(0, max_decoded_chunk);
    bytes.remove_prefix(chunk.size());
    if (stage == stages_.size()) {
      decoded_size_ += chunk.size();
      if (sink_(chunk)) continue;
      state_ = State::closed;
      return false;
    }
    if (stage > 0) size_between_stages_ += chunk.size();
    if (size_between_stages_ > max_stacked_codings * decoded_size_ + max_surplus_between_stages ||
        !stages_[stage].feed(chunk, sink_after(stage))) {
      return false;
    }
  }
  return true;
}

}  // namespace crawler::inline web
