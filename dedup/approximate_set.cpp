#include "dedup/approximate_set.h"

#include <fmt/core.h>

#include <cstring>

#include "dedup/damage.h"

namespace dedup {
namespace {

constexpr size_t rows_remembered = Memtable::capacity(1 << 20);

std::runtime_error outgrown(size_t share) {
  return std::runtime_error(
      fmt::format("the filter of --dedup approximate has outgrown its share of --memory ({} MiB): "
                  "resume the job "
                  "with a larger --memory",
                  share >> 20));
}

}  // namespace

std::filesystem::path approximate_snapshot_path(const std::filesystem::path& folder) {
  return folder / "filter";
}

FilterSpec approximate_spec(double error_rate) {
  return {.capacity = 100'000, .error_rate = error_rate};
}

ApproximateSnapshot read_approximate_snapshot(const std::filesystem::path& folder, uint64_t key,
                                              uint64_t most_bytes) {
  const std::filesystem::path path = approximate_snapshot_path(folder);
  if (!std::filesystem::exists(path)) throw Damage(path, "is missing");
  ScalableFilter::Stored stored =
      ScalableFilter::read(storage::File::open_to_read(path), most_bytes);
  ApproximateSnapshot snapshot{std::move(stored.filter)};
  if (snapshot.filter->key() != key || stored.label.size() != sizeof(snapshot.watermark)) {
    throw Damage(path, "belongs to another job");
  }
  std::memcpy(&snapshot.watermark, stored.label.data(), sizeof(snapshot.watermark));
  return snapshot;
}

ApproximateSet::ApproximateSet(ApproximateSetOptions options, Start start)
    : Admissions(options.cache_bytes), options_(std::move(options)) {
  if (start == Start::empty) {
    filter_ = std::make_unique<ScalableFilter>(approximate_spec(options_.error_rate), options_.key);
    return;
  }
  try {
    // The file is a little larger than the filter.
    ApproximateSnapshot snapshot = read_approximate_snapshot(
        options_.folder, options_.key,
        std::max<uint64_t>(options_.filter_bytes,
                           plan_layer(approximate_spec(options_.error_rate), 0).bytes()) +
            (64 << 10));
    filter_ = std::move(snapshot.filter);
    last_row_ = watermark_ = snapshot.watermark;
  } catch (const ScalableFilter::TooLarge&) {
    throw outgrown(options_.filter_bytes);
  }
}

bool ApproximateSet::add(Fingerprint key) {
  uint8_t is_new = 0;
  if (filter_->add({&key, 1}, {&is_new, 1}, options_.filter_bytes) == 0) {
    throw outgrown(options_.filter_bytes);
  }
  return is_new != 0;
}

bool ApproximateSet::admit(Fingerprint key, const std::function<int64_t()>& record) {
  if (cache_.contains(key)) return false;
  const std::lock_guard lock(mutex_);
  const bool is_new = add(key);
  if (is_new) last_row_ = record();
  cache_.fit(static_cast<uint64_t>(last_row_));
  cache_.add(key);
  return is_new;
}

void ApproximateSet::restore(const Entry& entry) {
  const std::lock_guard lock(mutex_);
  add(entry.fingerprint);
  last_row_ = entry.row;
}

std::optional<int64_t> ApproximateSet::find(Fingerprint key) {
  const std::lock_guard lock(mutex_);
  const auto row = recent_rows_.find(key);
  return row ? row : older_rows_.find(key);
}

void ApproximateSet::remember(const Entry& entry) {
  const std::lock_guard lock(mutex_);
  if (recent_rows_.find(entry.fingerprint)) return;
  if (recent_rows_.size() == rows_remembered) older_rows_ = std::exchange(recent_rows_, {});
  recent_rows_.add(entry);
}

int64_t ApproximateSet::last_row() {
  const std::lock_guard lock(mutex_);
  return last_row_;
}

FilterFill ApproximateSet::filter_fill() {
  const std::lock_guard lock(mutex_);
  const uint64_t bits = filter_->facts().bytes * 8;
  return {bits, static_cast<uint64_t>(filter_->fill() * static_cast<double>(bits))};
}

void ApproximateSet::commit(int64_t row) {
  committed_ = row;
  // A snapshot costs in step with the filter's size, so they grow rarer in step with it.
  const int64_t gap = std::max(options_.least_rows_between_snapshots, watermark_ / 16);
  if (!draft_ && last_row() - watermark_ >= gap) write_draft();
  publish_draft_if_committed();
}

void ApproximateSet::save_snapshot() {
  write_draft();
  publish_draft_if_committed();
}

void ApproximateSet::write_draft() {
  draft_.reset();
  const storage::File& file = draft_.emplace(approximate_snapshot_path(options_.folder)).draft();
  draft_holds_all_to_ = last_row();
  filter_->write(file, storage::bytes_of(&draft_holds_all_to_));
  draft_holds_none_past_ = last_row();
}

void ApproximateSet::publish_draft_if_committed() {
  if (!draft_ || committed_ < draft_holds_none_past_) return;
  draft_->publish();
  draft_.reset();
  watermark_ = draft_holds_all_to_;
}

}  // namespace dedup
