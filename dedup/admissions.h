// What a crawl asks of the keys that it has admitted. SeenSet is exact, and ApproximateSet is a
// filter alone. Any thread may call anything, unless noted.
#pragma once

#include <functional>
#include <optional>

#include "dedup/recent_cache.h"

namespace dedup {

// A filter's size, and how much of it is used up.
struct FilterFill {
  uint64_t bits = 0;
  uint64_t bits_set = 0;
};

class Admissions {
 public:
  // After a start from a snapshot, the caller restores the rows past watermark().
  enum class Start { empty, from_snapshot };

  explicit Admissions(size_t cache_bytes, size_t most_borrowed = 0)
      : cache_(cache_bytes, most_borrowed) {}
  virtual ~Admissions() = default;

  void prefetch(Fingerprint key) const { cache_.prefetch(key); }
  // True only for a key that admit() would refuse, and for most of those that came up lately.
  bool is_recent(Fingerprint key) const { return cache_.contains(key); }

  // True for the one caller that wins a new key. Its `record` runs before any other thread can tell
  // that the key is there, and returns the key's row: 1, 2, 3... in the order of the calls.
  virtual bool admit(Fingerprint key, const std::function<int64_t()>& record) = 0;
  // Adds a key that was admitted by an earlier run, with a row above all the others.
  virtual void restore(const Entry& entry) = 0;

  // The key's row, if the set knows it.
  virtual std::optional<int64_t> find(Fingerprint key) = 0;
  // Says that find() may soon be asked for an admitted key.
  virtual void remember(const Entry&) {}

  // Says that every row up to this one is durable. One thread at a time.
  virtual void commit(int64_t row) = 0;
  // Rethrows whatever the set's own threads met.
  virtual void check() const {}

  // Writes a snapshot, which holds committed rows only.
  virtual void save_snapshot() = 0;
  // Ends the work in the background and all waiting. The set still answers.
  virtual void stop() {}
  // Writes the remaining keys and a snapshot. Every row must be committed, and admissions over.
  virtual void save() = 0;
  // The snapshot holds every row up to this one.
  virtual int64_t watermark() const = 0;

  // Offers memory that nothing else needs now, which the set takes if it has had to read the disk
  // for many keys since the last offer.  One thread at a
  // time.
  virtual void offer_memory(size_t /*bytes*/) {}
  virtual bool has_borrowed_memory() const { return false; }
  virtual void give_back_memory() {}

  // May read the whole filter.
  virtual FilterFill filter_fill() = 0;
  // New keys that the filter was caught taking for old, since the last call.
  virtual int64_t take_false_positives() { return 0; }

 protected:
  RecentCache cache_;
};

}  // namespace dedup
