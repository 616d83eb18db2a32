#include "storage/gzip_writer.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include <array>
#include <numeric>
#include <span>
#include <stdexcept>
#include <utility>

#include "storage/file.h"

namespace storage {
namespace {

constexpr size_t sample_bytes = 32 << 10;
constexpr int64_t text_between_samples = 2 << 20;

uint8_t* input(std::string_view bytes) {
  return reinterpret_cast<uint8_t*>(const_cast<char*>(bytes.data()));
}

}  // namespace

struct GzipWriter::State {
  isal_zstream stream;
  isal_huff_histogram text_symbols;
  isal_hufftables text_code;
  std::array<uint8_t, ISAL_DEF_LVL1_DEFAULT> level_buffer;
  std::array<char, 64 << 10> output;
};

GzipWriter::GzipWriter() : state_(std::make_unique_for_overwrite<State>()) {
  isal_deflate_init(&state_->stream);
  state_->text_symbols = {};
}

GzipWriter::~GzipWriter() = default;

// Level 1 builds a Huffman code for each member, in a second pass. Level 0 takes a ready one. With
// a code learnt from recent pages it is a third faster on HTML, and its output 2% longer.
void GzipWriter::start(uint64_t length, std::string_view sample) {
  isal_zstream& stream = state_->stream;
  isal_deflate_reset(&stream);
  stream.level = 0;
  if (length < 1024) {  // too short to repay the writing of a code
    isal_deflate_set_hufftables(&stream, nullptr, IGZIP_HUFFTABLE_STATIC);
  } else if (!sample.empty()) {
    if (text_until_next_sample_ <= 0) learn(sample.substr(0, sample_bytes));
    text_until_next_sample_ -= static_cast<int64_t>(length);
    isal_deflate_set_hufftables(&stream, &state_->text_code, IGZIP_HUFFTABLE_CUSTOM);
  } else {
    stream.level = 1;
  }
  stream.level_buf = state_->level_buffer.data();
  stream.level_buf_size = static_cast<uint32_t>(state_->level_buffer.size());
  stream.flush = NO_FLUSH;
  stream.end_of_stream = 0;
  has_header_ = false;
  is_compressing_ = true;
  trailer_ = {};
}

void GzipWriter::learn(std::string_view sample) {
  isal_huff_histogram& symbols = state_->text_symbols;
  const std::span literals(symbols.lit_len_histogram);
  for (uint64_t& count : literals) count -= count / 4;
  for (uint64_t& count : symbols.dist_histogram) count -= count / 4;
  isal_update_histogram(input(sample), static_cast<int>(sample.size()), &symbols);
  // A page in another script must not find all its bytes among the longest codes.
  const uint64_t least = std::accumulate(literals.begin(), literals.end(), uint64_t{}) / 4096;
  for (uint64_t& count : literals) count = std::max(count, least);
  isal_create_hufftables(&state_->text_code, &symbols);
  text_until_next_sample_ =
      static_cast<int64_t>(text_between_samples / sample_bytes * sample.size());
}

void GzipWriter::deflate(std::string_view bytes, Spool& out) {
  isal_zstream& stream = state_->stream;
  const std::span output(state_->output);
  stream.next_in = input(bytes);
  stream.avail_in = static_cast<uint32_t>(bytes.size());
  do {
    stream.next_out = reinterpret_cast<uint8_t*>(output.data());
    stream.avail_out = static_cast<uint32_t>(output.size());
    if (isal_deflate(&stream) != COMP_OK) throw std::runtime_error("cannot compress a record");
    out.append({output.data(), output.size() - stream.avail_out});
  } while (stream.end_of_stream != 0 ? stream.internal_state.state != ZSTATE_END
                                     : stream.avail_in > 0 || stream.avail_out == 0);
}

void GzipWriter::add(std::string_view bytes, Spool& out) {
  if (!std::exchange(has_header_, true)) out.append({"\x1f\x8b\x08\0\0\0\0\0\0\xff", 10});
  trailer_.checksum = crc32_gzip_refl(trailer_.checksum, input(bytes), bytes.size());
  trailer_.length += static_cast<uint32_t>(bytes.size());
  if (is_compressing_) return deflate(bytes, out);
  const bool ends_member = state_->stream.end_of_stream != 0;
  do {  // Deflate's stored blocks: whether it is the last, its length, and the length's complement.
    const std::string_view block = bytes.substr(0, UINT16_MAX);
    bytes.remove_prefix(block.size());
    const uint64_t head =
        (ends_member && bytes.empty() ? 1 : 0) | block.size() << 8 | ~block.size() << 24;
    out.append(bytes_of(&head).substr(0, 5));
    out.append(block);
  } while (!bytes.empty());
}

void GzipWriter::stop_compressing(Spool& out) {
  state_->stream.flush = SYNC_FLUSH;  // It ends on a whole byte.
  add({}, out);
  is_compressing_ = false;
}

void GzipWriter::finish(std::string_view bytes, Spool& out) {
  state_->stream.end_of_stream = 1;
  add(bytes, out);
  out.append(bytes_of(&trailer_));
}

}  // namespace storage
