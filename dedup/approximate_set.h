// The keys that a job has admitted, in a Bloom filter alone: a false positive loses its key.
//
// So would a key that the snapshot has and the database lacks. A snapshot is therefore written as a
// draft, and published only once a commit covers every key that it may hold.
#pragma once

#include <filesystem>

#include "dedup/admissions.h"
#include "dedup/memtable.h"
#include "dedup/scalable_filter.h"

namespace dedup {

struct ApproximateSetOptions {
  std::filesystem::path folder;
  uint64_t key = 0;
  double error_rate = 0;
  size_t filter_bytes = 0;  // past which admissions throw
  size_t cache_bytes = 0;
  int64_t least_rows_between_snapshots = 200'000;
};

std::filesystem::path approximate_snapshot_path(const std::filesystem::path& folder);
FilterSpec approximate_spec(double error_rate);

struct ApproximateSnapshot {
  std::unique_ptr<ScalableFilter> filter;
  int64_t watermark = 0;
};
// Throws Damage unless the file is whole and was written with `key`.
ApproximateSnapshot read_approximate_snapshot(const std::filesystem::path& folder, uint64_t key,
                                              uint64_t most_bytes);

class ApproximateSet final : public Admissions {
 public:
  // Throws Damage.
  ApproximateSet(ApproximateSetOptions options, Start start);

  bool admit(Fingerprint key, const std::function<int64_t()>& record) override;
  void restore(const Entry& entry) override;

  // Knows only the rows that it was lately asked to remember.
  std::optional<int64_t> find(Fingerprint key) override;
  void remember(const Entry& entry) override;

  void commit(int64_t row) override;
  void save_snapshot() override;
  void save() override { save_snapshot(); }
  int64_t watermark() const override { return watermark_; }
  FilterFill filter_fill() override;

 private:
  bool add(Fingerprint key);
  int64_t last_row();
  void write_draft();
  void publish_draft_if_committed();

  const ApproximateSetOptions options_;
  std::unique_ptr<ScalableFilter> filter_;

  std::mutex mutex_;  // makes a key and its row one step, and guards what follows
  int64_t last_row_ = 0;
  Memtable recent_rows_;
  Memtable older_rows_;

  // For the thread that commits.
  int64_t committed_ = 0;
  int64_t watermark_ = 0;
  std::optional<storage::Replacement> draft_;
  int64_t draft_holds_all_to_ = 0;
  int64_t draft_holds_none_past_ = 0;
};

}  // namespace dedup
