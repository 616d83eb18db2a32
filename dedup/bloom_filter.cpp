#include "dedup/bloom_filter.h"

#include <array>
#include <bit>
#include <cmath>
#include <numbers>

namespace dedup {
namespace {

constexpr double block_bits = BloomFilter::block_bytes * 8;

}  // namespace

BloomFilter::BloomFilter(uint64_t blocks, int probes)
    : words_(blocks * block_words), probes_(probes) {
  words_.prefer_huge_pages();
}

BloomFilter BloomFilter::for_keys(uint64_t keys, uint64_t blocks) {
  const double bits_per_key =
      static_cast<double>(blocks) * block_bits / static_cast<double>(std::max<uint64_t>(keys, 1));
  const double probes = std::round(bits_per_key * std::numbers::ln2);
  return {blocks, static_cast<int>(std::clamp<double>(probes, 1, most_probes))};
}

// Exact for this layout. The textbook's fill^probes is too hopeful: keys fall on blocks by a
// Poisson law, and the crowded blocks cause most of the errors.
double BloomFilter::expected_error(double keys_per_block, int probes) {
  // all_set[n] starts as the chance that n given bits of a block are all clear. Taking differences
  // j times over, which is inclusion and exclusion, leaves in all_set[0] that j bits are all set.
  std::array<long double, most_probes + 1> all_set{};
  // distinct[j] is the chance that a key's probes fall on exactly j bits.
  std::array<long double, most_probes + 1> distinct{1};
  for (int n = 0; n <= probes; ++n) {
    all_set[n] = std::exp(-keys_per_block * (1 - std::pow(1.0L - n / block_bits, probes)));
  }
  for (int probe = 0; probe < probes; ++probe) {
    for (int j = probes; j > 0; --j) {
      distinct[j] = (distinct[j] * j + distinct[j - 1] * (block_bits - j + 1)) / block_bits;
    }
    distinct[0] = 0;
  }
  long double error = 0;
  for (int j = 1; j <= probes; ++j) {
    for (int n = 0; n + j <= probes; ++n) all_set[n] -= all_set[n + 1];
    error += distinct[j] * all_set[0];
  }
  return std::max(static_cast<double>(error), 0.0);
}

uint64_t BloomFilter::expected_bits_set(uint64_t keys) const {
  const auto bits = static_cast<double>(blocks() * block_bytes * 8);
  if (bits == 0) return 0;
  return static_cast<uint64_t>(-bits * std::expm1(-probes_ * static_cast<double>(keys) / bits));
}

uint64_t BloomFilter::bits_set() const {
  uint64_t count = 0;
  for (const uint64_t word : words()) count += std::popcount(word);
  return count;
}

}  // namespace dedup
