// A vectorised first pass that lets the tokenizer pass over the tags it has no use for.
//
// Outside comments and text elements a tag ends at the next ">", unless that is in a quoted value.
// The index supposes that none is, and lists a stop wherever a tag of the vocabulary, a comment or
// a CDATA section may begin, and wherever the supposition may fail. So a tokenizer that is between
// tags is between tags again after each ">" up to the next stop. The index itself starts afresh at
// each ">", and so stays valid after whatever the tokenizer reads.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace crawler::inline web {

struct TagIndex {
  // Small, since what lies in a long script or comment is indexed for nothing.
  static constexpr std::size_t window_bytes = 2048;
  static constexpr std::size_t block_bytes = 64;
  // A block, and the name of a tag that begins in its last byte.
  static constexpr std::size_t least_bytes = block_bytes + 3;

  class Stop {
   public:
    Stop() = default;
    Stop(std::size_t offset, bool opens_tag) : bits_(offset * 2 + (opens_tag ? 1 : 0)) {}

    std::size_t offset() const { return bits_ / 2; }
    // If not, the tokenizer has to read up to here from the ">" before.
    bool opens_tag() const { return bits_ % 2 != 0; }

   private:
    std::uint32_t bits_;
  };

  // The same work in each instruction set that this processor has, the fastest first. That one is
  // used, unless a test chooses another.
  using Finder = void (*)(const std::uint8_t* bytes, std::size_t size, Stop* out);
  static std::vector<Finder> usable_finders();
  static Finder finder;

  // Indexes the start of `bytes`, which begin between tags and number at least least_bytes.
  void build(std::string_view bytes);

  std::size_t size = 0;  // bytes covered
  // In order. The last is at `size`, and opens no tag.
  std::array<Stop, window_bytes + 1> stops;
};

}  // namespace crawler::inline web
