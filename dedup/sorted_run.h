// A run: an immutable file of entries, sorted by fingerprint.
//
// Fingerprints are uniform, so each entry sits in the block that its value points at or, when that
// is full, in the next with room. A look-up is then one small read and needs no index in memory,
// which would grow with the crawl. Each block has a checksum, which covers the job's key, the run's
// id and the block's place, so a block from anywhere else is noticed as damage too.
#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "dedup/damage.h"
#include "dedup/fingerprint.h"
#include "storage/file.h"

namespace dedup {

struct RunInfo {
  uint64_t id = 0;
  uint64_t entries = 0;
  uint64_t has_rows = 1;  // if not, an entry is its fingerprint alone, and its row reads as 0
  uint64_t blocks = 0;
};

struct RunBlock {
  uint64_t checksum = 0;
  uint64_t count = 0;
  std::array<uint64_t, 126> words{};  // two or three to an entry
};
static_assert(sizeof(RunBlock) == 1024);

std::filesystem::path run_path(const std::filesystem::path& folder, uint64_t id);

// Any thread may read. Every read may throw Damage.
class SortedRun {
 public:
  SortedRun(const std::filesystem::path& folder, uint64_t key, RunInfo info);
  SortedRun(storage::File file, uint64_t key, RunInfo info);

  std::optional<int64_t> find(Fingerprint key) const;
  // Removes the entries whose keys the run holds. They are sorted, so neighbours share a read.
  void remove_present(std::vector<Entry>& sorted) const;

  const RunInfo& info() const { return info_; }
  const std::filesystem::path& path() const { return file_.path(); }

  // Reads, in order, the entries whose `high` is at least `from`.
  class Cursor {
   public:
    explicit Cursor(const SortedRun& run, uint64_t from = 0);
    std::optional<Entry> next();

   private:
    const SortedRun* run_;
    uint64_t from_;
    uint64_t next_block_;
    std::vector<RunBlock> blocks_;
    size_t block_ = 0;
    size_t entry_ = 0;
  };

 private:
  void read(uint64_t first, std::span<RunBlock> into) const;

  storage::File file_;
  uint64_t key_;
  RunInfo info_;
};

using Runs = std::vector<std::shared_ptr<const SortedRun>>;

class RunWriter {
 public:
  // Exactly `info.entries` must be added, in order. A temporary run has no name and is not synced.
  RunWriter(const std::filesystem::path& folder, uint64_t key, RunInfo info, bool is_temporary);

  void add(const Entry& entry);
  // Syncs the file. Its name becomes durable with the snapshot that lists it.
  std::shared_ptr<const SortedRun> finish();

 private:
  void close_block();
  void write_blocks();

  bool is_temporary_;
  uint64_t key_;
  RunInfo info_;  // counts the closed blocks
  storage::File file_;
  RunBlock open_;
  std::vector<RunBlock> closed_;
};

}  // namespace dedup
