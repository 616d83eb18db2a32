// The exact set of keys that a job has admitted, in bounded memory.
//
// A key is looked for in the recent cache, with no lock; then, under its shard's lock, in the Bloom
// filter; and only if the filter lets it pass, in the memtables and the runs on disk. A false
// positive therefore costs a few reads, and never a key.
//
// Two threads of its own write full memtables out as runs, and merge the runs. Runs hold committed
// rows only, so the set on disk is never ahead of the database that it is derived from.
//
// Any thread may call anything, unless noted. Look-ups and admissions throw Damage when they meet a
// bad block, and check() rethrows whatever the set's own threads met.
#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "dedup/admissions.h"
#include "dedup/shard.h"

namespace dedup {

struct SeenSetOptions {
  std::filesystem::path folder;
  uint64_t key = 0;  // tells this set's files from any other's
  size_t filter_bytes = 0;
  size_t cache_bytes = 0;
  size_t memtable_bytes = 0;
  bool keeps_rows = true;          // on disk; if not, find() may give 0 for a row
  bool is_temporary = false;       // its files have no names, and it writes no snapshot
  size_t most_borrowed_bytes = 0;  // see offer_memory()
};

std::filesystem::path snapshot_path(const std::filesystem::path& folder);

class SeenSet final : public Admissions {
 public:
  // Removes the runs in the folder that the set does not use. Throws Damage.
  SeenSet(SeenSetOptions options, Start start);
  ~SeenSet() override;

  // These two wait while the memtables are full, which takes a commit() by another thread.
  bool admit(Fingerprint key, const std::function<int64_t()>& record) override;
  void restore(const Entry& entry) override;
  std::optional<int64_t> find(Fingerprint key) override;

  // Admits a batch, whose new keys take the next rows, and sets `is_new` for the first occurrence
  // of each. It reads each run once, in order, and is for a set that one thread fills and that
  // keeps no rows. The batches before it must be committed.
  void admit_all(std::span<const Fingerprint> keys, std::vector<uint8_t>& is_new);
  size_t largest_batch() const { return static_cast<size_t>(flush_entries_) / 4; }

  void commit(int64_t row) override;
  void check() const override;

  // Has the memtables written out, full or not.
  void flush_soon();
  // Waits until every key is in a run and no merge is due. Every row must be committed.
  void settle();

  void save_snapshot() override;
  void stop() override;
  void save() override;

  int64_t watermark() const override { return watermark_; }
  FilterFill filter_fill() override;
  void offer_memory(size_t bytes) override;
  bool has_borrowed_memory() const override {
    return cache_.has_borrowed() || borrowed_blocks_ > 0;
  }
  void give_back_memory() override;
  int64_t take_false_positives() override { return false_positives_.exchange(0); }

 private:
  void load_snapshot();
  void remove_unused_files() const;
  void wait_for_room(int64_t entries = 1);
  RunWriter start_run(uint64_t entries);
  void grow_filter_if_due(size_t shard);
  void insert(Shard& shard, const Entry& entry);
  void rebuild_missing_filters();
  void work(void (SeenSet::*loop)());
  void flush_when_full();
  void merge_when_due();
  void flush(std::unique_lock<std::mutex>& lock);
  void replace_runs(const Runs& old_runs, const std::shared_ptr<const SortedRun>& new_run,
                    std::optional<int64_t> flushed_through);
  void write_snapshot(size_t most_filter_bytes);

  const SeenSetOptions options_;
  const uint64_t most_blocks_;   // of one shard's filter
  const int64_t flush_entries_;  // in the active memtables
  std::array<Shard, shard_count> shards_;
  std::vector<Entry> batch_;  // of admit_all(), by shard, each with its index for a row
  std::atomic<int64_t> active_entries_ = 0;
  std::atomic<int64_t> false_positives_ = 0;
  // The keys since the last offer of memory that a larger cache, or filter, would have answered.
  std::atomic<int64_t> cache_misses_ = 0;
  std::atomic<int64_t> filter_misses_ = 0;
  std::atomic<uint64_t> borrowed_blocks_ = 0;  // that each filter may have beyond its own
  bool lacks_filters_ = true;                  // under the lock
  std::atomic<int64_t> watermark_ = 0;
  std::atomic<uint64_t> next_run_ = 1;
  std::atomic<bool> stopping_ = false;

  // Orders the changes to the runs, and their snapshots. Taken before any other lock.
  std::mutex files_mutex_;

  mutable std::mutex mutex_;  // guards what follows
  std::condition_variable changed_;
  Runs runs_;  // written under both mutexes, so read under either
  int64_t committed_ = 0;
  bool flush_is_wanted_ = false;
  bool is_flushing_ = false;
  std::exception_ptr failure_;

  std::thread flusher_;
  std::thread merger_;
};

}  // namespace dedup
