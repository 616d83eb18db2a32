// The file from which a seen set starts again: its runs, their watermark, and its filters' words.
#pragma once

#include <filesystem>
#include <vector>

#include "dedup/bloom_filter.h"
#include "dedup/checksummed.h"
#include "dedup/sorted_run.h"

namespace dedup {

struct ShardImage {
  uint64_t keys_in_runs = 0;
  // Holds every key of the runs, and perhaps more. Without blocks if it was left out.
  BloomFilter filter;
};

struct Snapshot {
  // Every URL up to this row is in one of the runs.
  int64_t watermark = 0;
  std::vector<RunInfo> runs;
  std::vector<ShardImage> shards;
};

// By its first bytes.
bool is_snapshot(const std::filesystem::path& path);

// Throws Damage unless the file is whole and was written with `key`, if one is given. A filter of
// more than `most_blocks` is left out, as after a resume with less memory.
Snapshot read_snapshot(const std::filesystem::path& path, std::optional<uint64_t> key,
                       uint64_t most_blocks);

// Writes shard by shard, so that only one need be locked at a time.
class SnapshotWriter {
 public:
  SnapshotWriter(const std::filesystem::path& path, uint64_t key, int64_t watermark,
                 const Runs& runs, size_t shards);

  void add_shard(uint64_t keys_in_runs, const BloomFilter& filter);
  // Replaces the last snapshot, durably and in one step.
  void finish();

 private:
  storage::Replacement replacement_;
  ChecksummedOutput output_;
};

}  // namespace dedup
