// A blocked Bloom filter of atomic words: all the bits of a key lie in one cache line.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <span>

#include "dedup/fingerprint.h"
#include "dedup/zeroed_array.h"

namespace dedup {

// Any thread may read at any time. Writers take turns, as under a shard's lock: a load and a store
// are over twice as fast as an atomic OR, and OR-ing several words would not pick one winner
// anyway.
class BloomFilter {
 public:
  static constexpr size_t block_bytes = 64;
  static constexpr int most_probes = 7;     // of 9 bits each, from one 64-bit hash
  static constexpr size_t look_ahead = 32;  // keys, in a batch

  // With no blocks, every key may be present.
  BloomFilter() = default;
  BloomFilter(uint64_t blocks, int probes);
  // The filter of this size that errs least when it holds `keys`.
  static BloomFilter for_keys(uint64_t keys, uint64_t blocks);

  bool may_contain(Fingerprint key) const { return view().may_contain(key); }
  void add(Fingerprint key) { add_if_new(key); }
  // Whether a bit was clear, so that the key is certain to be new.
  bool add_if_new(Fingerprint key) { return view().add_if_new(key); }
  void prefetch(Fingerprint key) const { view().prefetch(key); }

  // Calls `visit` with the index of each key that may be present.
  template <class Visit>
  void for_each_possible(std::span<const Fingerprint> keys, Visit visit) const {
    const View bits = view();
    for (size_t i = 0; i < std::min(look_ahead, keys.size()); ++i) bits.prefetch(keys[i]);
    for (size_t i = 0; i < keys.size(); ++i) {
      if (i + look_ahead < keys.size()) bits.prefetch(keys[i + look_ahead]);
      if (bits.may_contain(keys[i])) visit(i);
    }
  }

  // Adds the first `count` keys, as `vary` changes them, and sets the answer of each new one to 1.
  template <class Vary>
  void add_all(std::span<const Fingerprint> keys, size_t count, std::span<uint8_t> answers,
               Vary vary) {
    const View bits = view();
    for (size_t i = 0; i < count; ++i) {
      if (i + look_ahead < keys.size()) bits.prefetch(vary(keys[i + look_ahead]));
      answers[i] |= bits.add_if_new(vary(keys[i]));
    }
  }

  // The share of absent keys that pass, in any filter with this many keys to a block.
  static double expected_error(double keys_per_block, int probes);
  uint64_t bits_set() const;
  // The same without reading them, for a filter that holds this many keys.
  uint64_t expected_bits_set(uint64_t keys) const;

  uint64_t blocks() const { return words_.size() / block_words; }
  int probes() const { return probes_; }
  // For saving and loading.
  std::span<uint64_t> words() const { return words_.span(); }

 private:
  static constexpr size_t block_words = block_bytes / sizeof(uint64_t);

  // A loop keeps this in registers, where it would read the members again after each atomic step.
  struct View {
    uint64_t* words;
    uint64_t blocks;
    int probes;

    uint64_t* block_of(Fingerprint key) const {
      return words + scale(key.low, blocks) * block_words;
    }
    void prefetch(Fingerprint key) const { prefetch_line(block_of(key)); }

    bool may_contain(Fingerprint key) const {
      uint64_t all_set = 1;
      for_each_bit(key, [&](std::atomic_ref<uint64_t> word, unsigned bit) {
        all_set &= word.load(std::memory_order_relaxed) >> bit;
      });
      return all_set != 0;
    }

    bool add_if_new(Fingerprint key) const {
      uint64_t changed = 0;
      for_each_bit(key, [&](std::atomic_ref<uint64_t> word, unsigned bit) {
        const uint64_t before = word.load(std::memory_order_relaxed);
        const uint64_t after = before | uint64_t{1} << bit;
        word.store(after, std::memory_order_relaxed);
        changed |= before ^ after;
      });
      return changed != 0;
    }

    template <class Visit>
    void for_each_bit(Fingerprint key, Visit visit) const {
      uint64_t* const block = block_of(key);
      // Keys in one block share the top of `low`, and keys in one shard the top of `high`.
      uint64_t bits = key.high ^ key.low << 32;
      const auto probe = [&] {
        visit(std::atomic_ref(block[bits >> 6 & 7]), bits & 63);
        bits >>= 9;
      };
      if (probes == most_probes) {  // Nearly every filter, and a constant count is unrolled.
        for (int i = 0; i < most_probes; ++i) probe();
      } else {
        for (int i = 0; i < probes; ++i) probe();
      }
    }
  };
  View view() const { return {words_.span().data(), blocks(), probes_}; }

  ZeroedArray<uint64_t> words_;
  int probes_ = 0;
};

}  // namespace dedup
