#include "storage/warc_reader.h"

#include <fmt/core.h>
#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <array>
#include <utility>

namespace storage {

using Fault = WarcParser::Fault;

struct WarcReader::Gunzip {
  inflate_state state;
  std::array<char, 256 << 10> input;
  std::array<char, 128 << 10> output;
};

WarcReader::WarcReader(const std::filesystem::path& path, uint64_t length, Check check)
    : file_(File::open_to_read(path)),
      end_(length),
      check_(check),
      gunzip_(std::make_unique<Gunzip>()) {
  isal_inflate_init(&gunzip_->state);
}

WarcReader::~WarcReader() = default;

std::string_view WarcReader::inflate() {
  auto& [state, input, output] = *gunzip_;
  state.next_out = reinterpret_cast<uint8_t*>(output.data());
  state.avail_out = static_cast<uint32_t>(output.size());
  while (state.block_state != ISAL_BLOCK_FINISH && state.avail_out == output.size()) {
    if (state.avail_in == 0) {
      const size_t wanted = std::min<uint64_t>(input.size(), end_ - read_);
      state.next_in = reinterpret_cast<uint8_t*>(input.data());
      state.avail_in = static_cast<uint32_t>(file_.read_at(read_, {input.data(), wanted}));
      read_ += state.avail_in;
    }
    const bool starved = state.avail_in == 0;
    if (isal_inflate(&state) != ISAL_DECOMP_OK) throw Fault("its gzip data is damaged");
    if (starved && state.block_state != ISAL_BLOCK_FINISH && state.avail_out == output.size()) {
      throw Fault("it is cut short");
    }
  }
  return {output.data(), output.size() - state.avail_out};
}

void WarcReader::jump_to(const WarcPlace& place) {
  gunzip_->state.avail_in = 0;
  read_ = place.offset;
  end_ = place.offset + place.length;
}

std::optional<WarcRecord> WarcReader::next(const PayloadSink& take) {
  inflate_state& state = gunzip_->state;
  const uint64_t offset = read_ - state.avail_in;
  if (offset == end_) return std::nullopt;
  isal_inflate_reset(&state);
  state.crc_flag = ISAL_GZIP;
  try {
    WarcRecord record = read_member(take);
    record.offset = offset;
    record.length = read_ - state.avail_in - offset;
    return record;
  } catch (const Fault& fault) {
    throw std::runtime_error(fmt::format("{}: the record at byte {} is bad: {}",
                                         file_.path().string(), offset, fault.what()));
  }
}

WarcRecord WarcReader::read_member(const PayloadSink& take) {
  WarcParser parser;
  WarcRecord& record = parser.record();
  bool has_begun = false;
  const PayloadSink digest_and_take = [&](std::string_view bytes) {
    if (check_ == Check::digests) {
      if (!std::exchange(has_begun, true)) block_.add(record.http_head);
      block_.add_with(payload_, bytes);
    }
    if (take) take(bytes);
  };
  bool has_ended = false;
  size_t after_block = 0;
  for (std::string_view piece; !(piece = inflate()).empty(); after_block += piece.size()) {
    has_ended = has_ended || parser.read(piece, digest_and_take);
  }
  if (after_block != std::string_view("\r\n\r\n").size())
    throw Fault("its Content-Length is wrong");
  if (check_ == Check::digests) {
    if (block_.finish() != record.field("warc-block-digest"))
      throw Fault("its block digest is wrong");
    if (payload_.finish() != record.field("warc-payload-digest") &&
        record.field("warc-type") == "response") {
      throw Fault("its payload digest is wrong");
    }
  }
  return std::move(record);
}

}  // namespace storage
