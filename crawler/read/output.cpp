#include "crawler/read/output.h"

#include <zstd.h>

#include <stdexcept>

#include "crawler/web/ascii.h"
#include "storage/folder.h"
#include "storage/gzip_writer.h"

namespace crawler::inline read {
namespace {

constexpr size_t piece_bytes = 64 << 10;

}  // namespace

class Output::Compressor {
 public:
  enum class Format { gzip, zstd };

  explicit Compressor(Format format) {
    if (format == Format::gzip) {
      gzip_.emplace().start_small();
    } else {
      zstd_.reset(ZSTD_createCCtx());
      if (!zstd_) throw std::bad_alloc();
      ZSTD_CCtx_setParameter(zstd_.get(), ZSTD_c_checksumFlag, 1);
    }
  }

  storage::Spool compress(std::string_view bytes, bool is_last) {
    storage::Spool packed(space_);
    if (gzip_) {
      is_last ? gzip_->finish(bytes, packed) : gzip_->add(bytes, packed);
      return packed;
    }
    std::string piece(piece_bytes, '\0');
    ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
    for (size_t left = 1; in.pos < in.size || (is_last && left > 0);) {
      ZSTD_outBuffer out{piece.data(), piece.size(), 0};
      left = ZSTD_compressStream2(zstd_.get(), &out, &in, is_last ? ZSTD_e_end : ZSTD_e_continue);
      if (ZSTD_isError(left) != 0) throw std::runtime_error(ZSTD_getErrorName(left));
      packed.append({piece.data(), out.pos});
    }
    return packed;
  }

 private:
  storage::SpoolSpace space_{storage::temporary_folder(), 2 << 20};
  std::optional<storage::GzipWriter> gzip_;
  std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> zstd_{nullptr, ZSTD_freeCCtx};
};

Output::Output(const std::string& path) {
  if (is_stream(path)) {
    stream_.emplace(path);
  } else {
    draft_.emplace(path);
  }
  const std::string lower = ascii_lower(path);
  if (lower.ends_with(".gz")) compressor_ = std::make_unique<Compressor>(Compressor::Format::gzip);
  if (lower.ends_with(".zst")) compressor_ = std::make_unique<Compressor>(Compressor::Format::zstd);
}

Output::~Output() = default;

void Output::write(std::string_view bytes) {
  if (buffer_.size() + bytes.size() < piece_bytes) {
    buffer_ += bytes;
    return;
  }
  drain(buffer_, false);
  buffer_.clear();
  drain(bytes, false);
}

void Output::write(const storage::Spool& bytes) {
  bytes.read([this](std::string_view piece) {
    write(piece);
    return true;
  });
}

void Output::finish() {
  drain(buffer_, true);
  if (stream_) stream_->finish();
  if (draft_) draft_->publish();
}

void Output::drain(std::string_view bytes, bool is_last) {
  if (!compressor_) return put(bytes);
  compressor_->compress(bytes, is_last).read([this](std::string_view piece) {
    put(piece);
    return true;
  });
}

void Output::put(std::string_view bytes) {
  if (stream_) stream_->write(bytes);
  if (draft_) draft_->file().write_at(written_, bytes);
  written_ += bytes.size();
}

}  // namespace crawler::inline read
