#include "crawler/web/html/tag_index.h"

#include <algorithm>
#include <bit>

#include "crawler/web/html/name_filter.h"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "crawler/web/html/tag_index.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace crawler::inline web::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Bytes = hn::CappedTag<std::uint8_t, TagIndex::block_bytes>;
using Bits = std::uint64_t;  // one for each byte of a block

template <class Test>
HWY_INLINE Bits bits_where(const std::uint8_t* block, Test test) {
  Bits bits = 0;
  for (std::size_t i = 0; i < TagIndex::block_bytes; i += hn::Lanes(Bytes())) {
    Bits part = 0;
    hn::StoreMaskBits(Bytes(), test(block + i), reinterpret_cast<std::uint8_t*>(&part));
    bits |= part << i;
  }
  return bits;
}

struct IsByte {
  std::uint8_t byte;
  HWY_INLINE auto operator()(const std::uint8_t* at) const {
    return hn::Eq(hn::LoadU(Bytes(), at), hn::Set(Bytes(), byte));
  }
};

struct IsSpaceOrControl {
  HWY_INLINE auto operator()(const std::uint8_t* at) const {
    return hn::Lt(hn::LoadU(Bytes(), at), hn::Set(Bytes(), ' ' + 1));
  }
};

struct PrecedesUnwantedName {
  alignas(16) static constexpr NameFilter::Tables filter = NameFilter::of_vocabulary().tables();

  static HWY_INLINE auto groups(const std::uint8_t* at, std::size_t place) {
    const auto halves = hn::And(hn::LoadU(Bytes(), at + 1 + place), hn::Set(Bytes(), 15));
#if HWY_TARGET == HWY_SCALAR
    return hn::Set(Bytes(), filter[place][hn::GetLane(halves)]);
#else
    return hn::TableLookupBytes(hn::LoadDup128(Bytes(), filter[place].data()), halves);
#endif
  }
  HWY_INLINE auto operator()(const std::uint8_t* at) const {
    return hn::Eq(hn::And(hn::And(groups(at, 0), groups(at, 1)), groups(at, 2)), hn::Zero(Bytes()));
  }
};

// Marks the bytes after an opener, up to and including the next closer, from block to block. An
// opener starts a carry in an addition, and the carry runs on until a closer absorbs it.
class Spans {
 public:
  HWY_INLINE Bits advance(Bits openers, Bits closers) {
    const Bits passing = ~closers | openers;
    const Bits marked = (passing + openers + open_) ^ passing ^ openers;
    open_ = (openers | (marked & ~closers)) >> 63;
    return marked;
  }
  HWY_INLINE bool open() const { return open_ != 0; }

 private:
  Bits open_ = 0;
};

}  // namespace

void find_stops(const std::uint8_t* bytes, std::size_t size, TagIndex::Stop* out) {
  Spans tags;
  Spans double_quoted;
  Spans single_quoted;
  Bits last_equals = 0;
  for (std::size_t offset = 0; offset < size; offset += TagIndex::block_bytes) {
    const std::uint8_t* const block = bytes + offset;
    const Bits less = bits_where(block, IsByte{'<'});
    const Bits greater = bits_where(block, IsByte{'>'});
    const Bits quotes = bits_where(block, IsByte{'"'});
    const Bits equals = bits_where(block, IsByte{'='});
    const Bits wanted = less & ~bits_where(block, PrecedesUnwantedName());

    const Bits in_tag = tags.advance(less, greater);
    const Bits values = (equals << 1 | last_equals) & in_tag;
    last_equals = equals >> 63;
    Bits doubts = greater & double_quoted.advance(values & quotes, quotes | greater);
    if (HWY_UNLIKELY((values & ~quotes) != 0 || single_quoted.open())) {
      const Bits apostrophes = bits_where(block, IsByte{'\''});
      doubts |= greater & single_quoted.advance(values & apostrophes, apostrophes | greater);
      doubts |= values & bits_where(block, IsSpaceOrControl());  // a quote may follow
    }
    doubts |= wanted & in_tag;

    if (HWY_LIKELY((doubts | (wanted & (wanted - 1))) == 0)) {
      // The stop is written whether or not there is one, to spare a branch that nothing predicts.
      *out = {offset + std::countr_zero(wanted | Bits{1} << 63), true};
      out += hwy::PopCount(wanted);
      continue;
    }
    for (Bits stops = wanted | doubts; stops != 0; stops &= stops - 1) {
      const int place = std::countr_zero(stops);
      *out++ = {offset + place, (doubts >> place & 1) == 0};
    }
  }
  *out = {size, false};
}

}  // namespace crawler::inline web::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace crawler::inline web {

// Highway's own dispatch needs its shared library, which spends 4 ms of every start on calibrating
// a timer.
std::vector<TagIndex::Finder> TagIndex::usable_finders() {
  std::vector<Finder> finders;
#if HWY_ARCH_X86
  __builtin_cpu_init();
#endif
#if HWY_TARGETS & HWY_AVX3
  if (__builtin_cpu_supports("x86-64-v4")) finders.push_back(&N_AVX3::find_stops);
#endif
#if HWY_TARGETS & HWY_AVX2
  if (__builtin_cpu_supports("x86-64-v3")) finders.push_back(&N_AVX2::find_stops);
#endif
#if HWY_TARGETS & HWY_SSSE3
  if (__builtin_cpu_supports("ssse3")) finders.push_back(&N_SSSE3::find_stops);
#endif
  finders.push_back(&HWY_STATIC_DISPATCH(find_stops));
  return finders;
}

TagIndex::Finder TagIndex::finder = usable_finders().front();

void TagIndex::build(std::string_view bytes) {
  const std::size_t usable = bytes.size() - (least_bytes - block_bytes);
  size = std::min(window_bytes, usable - usable % block_bytes);
  const auto* const first = reinterpret_cast<const std::uint8_t*>(bytes.data());
  finder(first, size, stops.data());
}

}  // namespace crawler::inline web
#endif
