// The fingerprints met lately. Nine links in ten are repeats, and this answers them with no lock.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>

#include "dedup/fingerprint.h"
#include "dedup/zeroed_array.h"

namespace dedup {

// It may forget, and never invents: a slot torn between two writers matches a third key no more
// often than two fingerprints collide. Any thread may call anything.
class RecentCache {
 public:
  explicit RecentCache(size_t bytes)
      : slots_(std::max<size_t>(bytes / sizeof(Fingerprint), 1)),
        ways_(std::bit_floor(std::min<size_t>(slots_.size(), 4))),
        in_use_(std::min<size_t>(slots_.size(), 1 << 14)) {}

  void prefetch(Fingerprint key) const { slots_.prefetch(first_way(key)); }

  bool contains(Fingerprint key) const {
    const size_t first = first_way(key);
    for (size_t i = first; i < first + ways_; ++i) {
      if (std::atomic_ref(slots_[i].low).load(std::memory_order_acquire) == key.low &&
          std::atomic_ref(slots_[i].high).load(std::memory_order_relaxed) == key.high) {
        return true;
      }
    }
    return false;
  }

  // All that the caller did before is visible to a thread that then finds the key.
  void add(Fingerprint key) {
    const size_t first = first_way(key);
    size_t chosen = first + (key.low & (ways_ - 1));
    for (size_t i = first; i < first + ways_; ++i) {
      if (std::atomic_ref(slots_[i].low).load(std::memory_order_relaxed) == 0) chosen = i;
    }
    std::atomic_ref(slots_[chosen].high).store(key.high, std::memory_order_relaxed);
    std::atomic_ref(slots_[chosen].low).store(key.low, std::memory_order_release);
  }

  // Spreads over more of the slots as the set grows, so that a small job touches little memory.
  void fit(uint64_t keys) {
    const size_t wanted = std::min<size_t>(std::bit_ceil(4 * keys), slots_.size());
    if (wanted > in_use_.load(std::memory_order_relaxed)) {
      in_use_.store(wanted, std::memory_order_relaxed);
    }
  }

 private:
  size_t first_way(Fingerprint key) const {
    return scale(key.high, in_use_.load(std::memory_order_relaxed) - ways_ + 1) & -ways_;
  }

  ZeroedArray<Fingerprint> slots_;
  size_t ways_;  // one cache line
  std::atomic<size_t> in_use_;
};

}  // namespace dedup
