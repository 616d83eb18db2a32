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
  // It can borrow up to `most_borrowed` bytes more.
  explicit RecentCache(size_t bytes, size_t most_borrowed = 0)
      : own_(std::max<size_t>(bytes / sizeof(Fingerprint), 1)),
        slots_(own_ + most_borrowed / sizeof(Fingerprint)),
        ways_(std::bit_floor(std::min<size_t>(own_, 4))),
        in_use_(std::min<size_t>(own_, 1 << 14)) {}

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
    const size_t wanted = std::min<size_t>(std::bit_ceil(4 * keys), own_);
    if (wanted > in_use_.load(std::memory_order_relaxed)) {
      in_use_.store(wanted, std::memory_order_relaxed);
    }
  }

  // Takes up to `spare` more bytes, if this many keys need them. Each change of size makes it
  // forget all, so it grows by half or not at all. One thread at a time, as for give_back().
  void borrow(size_t spare, uint64_t keys) {
    const size_t now = in_use_.load(std::memory_order_relaxed);
    const size_t wanted = std::min({now + spare / sizeof(Fingerprint), 4 * keys, slots_.size()});
    if (wanted <= own_ || wanted < now + now / 2) return;
    slots_.prefer_huge_pages();
    in_use_.store(wanted, std::memory_order_relaxed);
  }
  bool has_borrowed() const { return in_use_.load(std::memory_order_relaxed) > own_; }
  void give_back() {
    if (!has_borrowed()) return;
    in_use_.store(own_, std::memory_order_relaxed);
    slots_.release_from(own_);
  }

 private:
  size_t first_way(Fingerprint key) const {
    return scale(key.high, in_use_.load(std::memory_order_relaxed) - ways_ + 1) & -ways_;
  }

  size_t own_;  // slots
  ZeroedArray<Fingerprint> slots_;
  size_t ways_;  // one cache line
  std::atomic<size_t> in_use_;
};

}  // namespace dedup
