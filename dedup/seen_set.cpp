#include "dedup/seen_set.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <numeric>

#include "dedup/merge.h"
#include "dedup/snapshot.h"

namespace dedup {
namespace fs = std::filesystem;
namespace {

// Filters larger than this stay out of a snapshot, and are rebuilt from the runs in the background
// at the next start. They would dwarf each run while crawling, and delay the exit at the end.
constexpr size_t most_filter_bytes_while_running = 4 << 20;
constexpr size_t most_filter_bytes_at_the_end = 192 << 20;
// Runs are checked whole at the start up to this total. The rest are checked as they are read.
constexpr uint64_t most_blocks_checked_at_start = 128 << 10;

}  // namespace

fs::path snapshot_path(const fs::path& folder) {
  return folder / "snapshot";
}

SeenSet::SeenSet(SeenSetOptions options, Start start)
    : Admissions(options.cache_bytes, options.most_borrowed_bytes),
      options_(std::move(options)),
      most_blocks_(
          std::max<uint64_t>(options_.filter_bytes / BloomFilter::block_bytes / shard_count, 1)),
      // The active tables and the frozen ones share the budget.
      flush_entries_(static_cast<int64_t>(std::max<size_t>(
          shard_count * Memtable::capacity(options_.memtable_bytes / 2 / shard_count),
          shard_count))) {
  if (start == Start::from_snapshot) {
    load_snapshot();
  } else {
    if (!options_.is_temporary) fs::remove(snapshot_path(options_.folder));
    for (Shard& shard : shards_) shard.filter = shard.new_filter(most_blocks_);
  }
  if (!options_.is_temporary) remove_unused_files();
  flusher_ = std::thread(&SeenSet::work, this, &SeenSet::flush_when_full);
  merger_ = std::thread(&SeenSet::work, this, &SeenSet::merge_when_due);
}

SeenSet::~SeenSet() {
  stop();
  if (flusher_.joinable()) flusher_.join();
  if (merger_.joinable()) merger_.join();
}

void SeenSet::load_snapshot() {
  const fs::path path = snapshot_path(options_.folder);
  Snapshot snapshot = read_snapshot(path, options_.key, most_blocks_);
  if (snapshot.shards.size() != shard_count) throw Damage(path, "has the wrong number of shards");
  for (const RunInfo& info : snapshot.runs) {
    runs_.push_back(std::make_shared<const SortedRun>(options_.folder, options_.key, info));
    next_run_ = std::max<uint64_t>(next_run_, info.id + 1);
  }
  uint64_t blocks = 0;
  for (auto run = runs_.rbegin(); run != runs_.rend(); ++run) {
    blocks += (*run)->info().blocks;
    if (blocks > most_blocks_checked_at_start) break;
    for (SortedRun::Cursor cursor(**run); cursor.next();) {
    }
  }
  for (size_t i = 0; i < shard_count; ++i) {
    shards_[i].runs = runs_;
    shards_[i].keys_in_runs = snapshot.shards[i].keys_in_runs;
    shards_[i].filter = std::move(snapshot.shards[i].filter);
  }
  watermark_ = snapshot.watermark;
  cache_.fit(static_cast<uint64_t>(snapshot.watermark));
}

void SeenSet::remove_unused_files() const {
  for (const fs::directory_entry& entry : fs::directory_iterator(options_.folder)) {
    const auto is_this = [&](const auto& run) { return run->path() == entry.path(); };
    if (entry.path().extension() == ".run" && std::ranges::none_of(runs_, is_this)) {
      fs::remove(entry.path());
    }
  }
}

bool SeenSet::admit(Fingerprint key, const std::function<int64_t()>& record) {
  if (cache_.contains(key)) return false;
  wait_for_room();

  Shard& shard = shards_[shard_of(key)];
  const std::lock_guard lock(shard.mutex);
  if (shard.filter.may_contain(key)) {
    if (shard.find(key)) {
      cache_misses_.fetch_add(1, std::memory_order_relaxed);
      cache_.add(key);
      return false;
    }
    if (shard.filter.blocks() > 0) {
      false_positives_.fetch_add(1, std::memory_order_relaxed);
      filter_misses_.fetch_add(1, std::memory_order_relaxed);
    }
  }
  insert(shard, {key, record()});
  cache_.add(key);
  return true;
}

void SeenSet::restore(const Entry& entry) {
  wait_for_room();
  Shard& shard = shards_[shard_of(entry.fingerprint)];
  const std::lock_guard lock(shard.mutex);
  insert(shard, entry);
}

void SeenSet::insert(Shard& shard, const Entry& entry) {
  shard.active.add(entry);
  shard.last_active_row = entry.row;
  shard.filter.add(entry.fingerprint);
  cache_.fit(static_cast<uint64_t>(entry.row));
  active_entries_.fetch_add(1, std::memory_order_relaxed);
  grow_filter_if_due(shard_of(entry.fingerprint));
}

void SeenSet::grow_filter_if_due(size_t shard) {
  const uint64_t most_blocks = most_blocks_ + borrowed_blocks_.load(std::memory_order_relaxed);
  if (shards_[shard].has_outgrown_filter(most_blocks)) {
    shards_[shard].adopt_filter(shards_[shard].new_filter(most_blocks), shard);
  }
}

void SeenSet::admit_all(std::span<const Fingerprint> keys, std::vector<uint8_t>& is_new) {
  wait_for_room(static_cast<int64_t>(keys.size()));
  // A shard's keys are taken together, while its tables are in the cache.
  std::array<size_t, shard_count + 1> ends{};
  for (const Fingerprint key : keys) ++ends[shard_of(key) + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  const auto starts = ends;
  batch_.resize(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    batch_[ends[shard_of(keys[i])]++] = {keys[i], static_cast<int64_t>(i)};
  }
  std::array<size_t, shard_count> added{};
  const auto admit_to_shard = [&](size_t index) {
    const std::lock_guard lock(shards_[index].mutex);
    added[index] =
        shards_[index].add_absent(std::span(batch_).first(ends[index]).subspan(starts[index]));
    active_entries_ += static_cast<int64_t>(added[index]);
    grow_filter_if_due(index);
  };
#ifdef __SANITIZE_THREAD__  // It cannot see how a prebuilt TBB hands work over.
  for (size_t index = 0; index < shard_count; ++index) admit_to_shard(index);
#else
  tbb::parallel_for(size_t{0}, shard_count, admit_to_shard);
#endif

  is_new.assign(keys.size(), 0);
  for (size_t index = 0; index < shard_count; ++index) {
    for (const Entry& entry : std::span(batch_).subspan(starts[index], added[index])) {
      is_new[static_cast<size_t>(entry.row)] = 1;
    }
  }
}

std::optional<int64_t> SeenSet::find(Fingerprint key) {
  Shard& shard = shards_[shard_of(key)];
  const std::lock_guard lock(shard.mutex);
  if (!shard.filter.may_contain(key)) return std::nullopt;
  const auto row = shard.find(key);
  if (row && !cache_.contains(key)) cache_.add(key);
  return row;
}

void SeenSet::wait_for_room(int64_t entries) {
  const auto has_room = [&] { return active_entries_ + entries <= flush_entries_; };
  if (has_room()) return;
  std::unique_lock lock(mutex_);
  while (!stopping_ && !has_room()) {
    if (!std::exchange(flush_is_wanted_, true)) changed_.notify_all();
    changed_.wait(lock);
  }
  if (failure_) std::rethrow_exception(failure_);
}

void SeenSet::flush_soon() {
  const std::lock_guard lock(mutex_);
  flush_is_wanted_ = true;
  changed_.notify_all();
}

void SeenSet::settle() {
  flush_soon();
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] {
    return stopping_ || (!flush_is_wanted_ && !is_flushing_ && choose_merge(runs_).empty());
  });
}

void SeenSet::commit(int64_t row) {
  const std::lock_guard lock(mutex_);
  committed_ = row;
  changed_.notify_all();
}

void SeenSet::offer_memory(size_t bytes) {
  // Each takes microseconds of reading, and a new key must be looked for in every run.
  constexpr int64_t misses_worth_more_memory = 100'000;
  const int64_t of_cache = cache_misses_.exchange(0);
  const int64_t of_filter = 4 * filter_misses_.exchange(0);
  if (std::max(of_cache, of_filter) < misses_worth_more_memory) return;
  uint64_t keys = 0;
  uint64_t blocks = 0;
  for (Shard& shard : shards_) {
    const std::lock_guard lock(shard.mutex);
    keys += shard.keys();
    blocks = std::max(blocks, shard.filter.blocks());
  }
  if (of_cache > of_filter) return cache_.borrow(bytes, keys);
  // The filters are built anew as keys come, which is worth it only for half as much again.
  constexpr size_t bytes_of_a_block_in_each = shard_count * BloomFilter::block_bytes;
  const uint64_t wanted =
      std::min(blocks + bytes / bytes_of_a_block_in_each,
               most_blocks_ + options_.most_borrowed_bytes / bytes_of_a_block_in_each);
  if (wanted >= (most_blocks_ + borrowed_blocks_) * 3 / 2) borrowed_blocks_ = wanted - most_blocks_;
}

void SeenSet::give_back_memory() {
  cache_.give_back();
  if (borrowed_blocks_.exchange(0) == 0) return;
  for (Shard& shard : shards_) {
    const std::lock_guard lock(shard.mutex);
    if (shard.filter.blocks() > most_blocks_) shard.filter = {};
  }
  const std::lock_guard lock(mutex_);
  lacks_filters_ = true;
  changed_.notify_all();
}

FilterFill SeenSet::filter_fill() {
  FilterFill fill;
  for (Shard& shard : shards_) {
    const std::lock_guard lock(shard.mutex);
    fill.bits += shard.filter.blocks() * BloomFilter::block_bytes * 8;
    fill.bits_set += shard.filter.expected_bits_set(shard.keys());
  }
  return fill;
}

void SeenSet::check() const {
  const std::lock_guard lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
}

void SeenSet::stop() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
}

void SeenSet::save() {
  stop();
  flusher_.join();
  merger_.join();
  check();
  std::unique_lock lock(mutex_);
  flush(lock);  // What the stop left frozen, if anything.
  flush(lock);
  lock.unlock();
  save_snapshot();
  remove_unused_files();
}

void SeenSet::save_snapshot() {
  const std::lock_guard files(files_mutex_);
  write_snapshot(most_filter_bytes_at_the_end);
}

void SeenSet::work(void (SeenSet::*loop)()) {
  try {
    (this->*loop)();
  } catch (...) {
    const std::lock_guard lock(mutex_);
    failure_ = std::current_exception();
    stopping_ = true;
    changed_.notify_all();
  }
}

void SeenSet::flush_when_full() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return stopping_ || flush_is_wanted_; });
    if (stopping_) return;
    is_flushing_ = true;
    flush(lock);
    is_flushing_ = false;
    changed_.notify_all();
  }
}

// Freezes the active tables, waits for their rows to be committed, and writes them as a run.
void SeenSet::flush(std::unique_lock<std::mutex>& lock) {
  lock.unlock();
  uint64_t entries = 0;
  int64_t highest = 0;
  {
    // With all shards held, the frozen tables and the runs are exactly the rows up to `highest`.
    std::array<std::unique_lock<std::mutex>, shard_count> held;
    for (size_t i = 0; i < shard_count; ++i) held[i] = std::unique_lock(shards_[i].mutex);
    const auto has_frozen = [](const Shard& shard) { return shard.frozen.size() > 0; };
    if (std::ranges::none_of(shards_, has_frozen)) {
      for (Shard& shard : shards_) {
        std::swap(shard.active, shard.frozen);
        shard.last_frozen_row = shard.last_active_row;
        if (!stopping_) shard.active.reserve(shard.frozen.size());  // Spares it the growing.
      }
      active_entries_ = 0;
    }
    for (const Shard& shard : shards_) {
      entries += shard.frozen.size();
      highest = std::max(highest, shard.last_frozen_row);
    }
    if (!options_.keeps_rows) highest = watermark_ + static_cast<int64_t>(entries);
  }
  lock.lock();
  flush_is_wanted_ = false;
  changed_.notify_all();
  changed_.wait(lock, [&] { return stopping_ || committed_ >= highest; });
  if (entries == 0 || committed_ < highest) return;
  lock.unlock();

  RunWriter writer = start_run(entries);
  for (const Shard& shard : shards_) {
    for (const Entry& entry : sorted_in_shard(shard.frozen.entries())) writer.add(entry);
  }
  replace_runs({}, writer.finish(), highest);
  lock.lock();
}

RunWriter SeenSet::start_run(uint64_t entries) {
  const RunInfo info{.id = next_run_++, .entries = entries, .has_rows = options_.keeps_rows};
  return {options_.folder, options_.key, info, options_.is_temporary};
}

// The runs are read with the shard unlocked: until its filter is back, it answers from disk.
void SeenSet::rebuild_missing_filters() {
  for (size_t i = 0; i < shard_count && !stopping_; ++i) {
    Shard& shard = shards_[i];
    std::unique_lock lock(shard.mutex);
    if (shard.filter.blocks() > 0) continue;
    BloomFilter filter = shard.new_filter(most_blocks_);
    const Runs runs = shard.runs;
    lock.unlock();
    for (const auto& run : runs) add_to_filter(filter, *run, i);
    lock.lock();
    shard.adopt_filter(std::move(filter), i, runs);
  }
}

void SeenSet::merge_when_due() {
  while (true) {
    Runs chosen;
    {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] {
        return stopping_ || lacks_filters_ || !(chosen = choose_merge(runs_)).empty();
      });
      if (stopping_) return;
      if (std::exchange(lacks_filters_, false)) {
        lock.unlock();
        rebuild_missing_filters();
        continue;
      }
    }
    uint64_t entries = 0;
    for (const auto& run : chosen) entries += run->info().entries;
    RunWriter writer = start_run(entries);
    if (!merge(chosen, writer, stopping_)) return;
    replace_runs(chosen, writer.finish(), std::nullopt);
  }
}

// Puts a new run in the place of those that it was merged from, or of the frozen tables.
void SeenSet::replace_runs(const Runs& old_runs, const std::shared_ptr<const SortedRun>& new_run,
                           std::optional<int64_t> flushed_through) {
  const std::lock_guard files(files_mutex_);
  Runs runs = runs_;
  for (const auto& run : old_runs) std::erase(runs, run);
  runs.push_back(new_run);
  std::sort(runs.begin(), runs.end(),
            [](const auto& a, const auto& b) { return a->info().entries > b->info().entries; });
  for (Shard& shard : shards_) {
    const std::lock_guard lock(shard.mutex);
    shard.runs = runs;
    if (!flushed_through) continue;
    shard.keys_in_runs += shard.frozen.size();
    shard.frozen.clear();
  }
  if (flushed_through) watermark_ = *flushed_through;
  {
    const std::lock_guard lock(mutex_);
    runs_ = std::move(runs);
    changed_.notify_all();
  }
  // After a stop, save() writes the last snapshot and removes what that does not list.
  if (stopping_ || options_.is_temporary) return;
  write_snapshot(most_filter_bytes_while_running);
  for (const auto& run : old_runs) fs::remove(run->path());
}

void SeenSet::write_snapshot(size_t most_filter_bytes) {
  // The runs' names must be durable before a snapshot that lists them.
  storage::sync_folder(options_.folder);
  SnapshotWriter writer(snapshot_path(options_.folder), options_.key, watermark_, runs_,
                        shard_count);
  const BloomFilter left_out;
  for (Shard& shard : shards_) {
    const std::lock_guard lock(shard.mutex);
    const bool fits = shard.filter.words().size_bytes() * shard_count <= most_filter_bytes;
    writer.add_shard(shard.keys_in_runs, fits ? shard.filter : left_out);
  }
  writer.finish();
}

}  // namespace dedup
