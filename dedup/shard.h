// The part of the seen set whose fingerprints share their top bits.
#pragma once

#include <mutex>
#include <optional>

#include "dedup/bloom_filter.h"
#include "dedup/memtable.h"
#include "dedup/sorted_run.h"

namespace dedup {

inline constexpr int shard_bits = 5;
inline constexpr size_t shard_count = size_t{1} << shard_bits;

// A filter's fill before it grows: 12 bits a key, which lets about 1 in 200 absent keys pass.
inline constexpr uint64_t keys_per_block = 42;

inline size_t shard_of(Fingerprint key) {
  return key.high >> (64 - shard_bits);
}

// Each key is in exactly one of `active`, `frozen` and `runs`, and in the filter. The mutex guards
// everything, except that the thread which froze a table may read it without.
struct alignas(64) Shard {
  std::mutex mutex;
  BloomFilter filter;
  Memtable active;
  Memtable frozen;  // on its way into a run
  Runs runs;        // shared by all shards, largest first
  uint64_t keys_in_runs = 0;
  int64_t last_active_row = 0;
  int64_t last_frozen_row = 0;

  uint64_t keys() const { return active.size() + frozen.size() + keys_in_runs; }

  // Adds the first entry for each key that is absent, moves those entries to the front, and returns
  // how many they are. The rows must ascend. It reads each run once, in order.
  size_t add_absent(std::span<Entry> entries);

  // Exact, whatever the filter says.
  std::optional<int64_t> find(Fingerprint key) const;

  // Whether the filter should be larger, and can be.
  bool has_outgrown_filter(uint64_t most_blocks) const;
  // An empty filter for the keys, with room to grow.
  BloomFilter new_filter(uint64_t most_blocks) const;
  // Makes `next` the filter, after adding the keys that it lacks: all but those of the runs
  // `already_added`. `index` is this shard's.
  void adopt_filter(BloomFilter next, size_t index, const Runs& already_added = {});
};

// Entries of one shard, by fingerprint and then by row.
std::vector<Entry> sorted_in_shard(std::span<const Entry> entries);

// Adds the keys that a run holds for one shard.
void add_to_filter(BloomFilter& filter, const SortedRun& run, size_t shard);

}  // namespace dedup
