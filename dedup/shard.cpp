#include "dedup/shard.h"

#include <algorithm>
#include <numeric>

namespace dedup {
std::optional<int64_t> Shard::find(Fingerprint key) const {
  if (const auto row = active.find(key)) return row;
  if (const auto row = frozen.find(key)) return row;
  for (const auto& run : runs) {
    if (const auto row = run->find(key)) return row;
  }
  return std::nullopt;
}

size_t Shard::add_absent(std::span<Entry> entries) {
  constexpr size_t look_ahead = 8;
  size_t added = 0;
  const auto add = [&](const Entry& entry) {
    active.add(entry);
    entries[added++] = entry;
  };
  std::vector<Entry> doubtful;
  doubtful.reserve(entries.size());
  for (size_t i = 0; i < entries.size(); ++i) {
    const Fingerprint coming = entries[std::min(i + look_ahead, entries.size() - 1)].fingerprint;
    filter.prefetch(coming);
    active.prefetch(coming);
    frozen.prefetch(coming);
    if (filter.add_if_new(entries[i].fingerprint)) {
      add(entries[i]);
    } else if (!active.find(entries[i].fingerprint) && !frozen.find(entries[i].fingerprint)) {
      doubtful.push_back(entries[i]);
    }
  }
  if (doubtful.empty()) return added;
  doubtful = sorted_in_shard(doubtful);
  const auto is_repeat = [](const Entry& a, const Entry& b) {
    return a.fingerprint == b.fingerprint;
  };
  doubtful.erase(std::unique(doubtful.begin(), doubtful.end(), is_repeat), doubtful.end());
  for (const auto& run : runs) run->remove_present(doubtful);
  for (const Entry& absent : doubtful) add(absent);
  return added;
}

bool Shard::has_outgrown_filter(uint64_t most_blocks) const {
  return filter.blocks() > 0 && filter.blocks() < most_blocks &&
         keys() > filter.blocks() * keys_per_block;
}

BloomFilter Shard::new_filter(uint64_t most_blocks) const {
  const uint64_t blocks =
      std::min(std::max<uint64_t>(3 * keys() / keys_per_block, 64), most_blocks);
  return BloomFilter::for_keys(std::max(keys(), blocks * keys_per_block), blocks);
}

void Shard::adopt_filter(BloomFilter next, size_t index, const Runs& already_added) {
  filter = {};  // Frees the old words first. If a run fails below, every key "may be present".
  for (const Memtable* table : {&active, &frozen}) {
    for (const Entry& entry : table->entries()) next.add(entry.fingerprint);
  }
  for (const auto& run : runs) {
    if (!std::ranges::contains(already_added, run)) {
      add_to_filter(next, *run, index);
    }
  }
  filter = std::move(next);
}

// Fingerprints are uniform, so dealing them into as many buckets leaves next to nothing to compare.
std::vector<Entry> sorted_in_shard(std::span<const Entry> entries) {
  const auto bucket_of = [&](const Entry& entry) {
    return scale(entry.fingerprint.high << shard_bits, entries.size());
  };
  std::vector<uint32_t> ends(entries.size() + 1);
  for (const Entry& entry : entries) ++ends[bucket_of(entry) + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<Entry> sorted(entries.size());
  for (const Entry& entry : entries) sorted[ends[bucket_of(entry)]++] = entry;
  for (size_t i = 1; i < sorted.size(); ++i) {
    if (sorted[i - 1].fingerprint <= sorted[i].fingerprint) continue;
    const size_t bucket = bucket_of(sorted[i]);
    std::sort(sorted.begin() + (bucket == 0 ? 0 : ends[bucket - 1]), sorted.begin() + ends[bucket],
              [](const Entry& a, const Entry& b) {
                return std::tie(a.fingerprint, a.row) < std::tie(b.fingerprint, b.row);
              });
    i = ends[bucket];
  }
  return sorted;
}

void add_to_filter(BloomFilter& filter, const SortedRun& run, size_t shard) {
  SortedRun::Cursor cursor(run, uint64_t{shard} << (64 - shard_bits));
  for (auto entry = cursor.next(); entry && shard_of(entry->fingerprint) == shard;
       entry = cursor.next()) {
    filter.add(entry->fingerprint);
  }
}

}  // namespace dedup
