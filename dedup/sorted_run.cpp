#include "dedup/sorted_run.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace dedup {
namespace {

constexpr size_t blocks_at_a_time = 64;

size_t entry_words(const RunInfo& info) {
  return info.has_rows != 0 ? 3 : 2;
}

size_t block_capacity(const RunInfo& info) {
  return info.has_rows != 0 ? 42 : 63;
}

// With blocks six sevenths full, few entries spill over into the next.
uint64_t home_blocks(const RunInfo& info) {
  return (info.has_rows != 0 ? info.entries / 36 : info.entries / 54) + 1;
}

Entry entry_at(const RunInfo& info, const RunBlock& block, size_t index) {
  const uint64_t* words = &block.words[index * entry_words(info)];
  return {{words[0], words[1]}, info.has_rows != 0 ? static_cast<int64_t>(words[2]) : 0};
}

uint64_t home_block(const RunInfo& info, uint64_t high) {
  return scale(high, home_blocks(info));
}

uint64_t block_checksum(const RunBlock& block, uint64_t key, uint64_t run, uint64_t place) {
  // Added, since a seed would cost XXH3 a set-up for each block.
  return checksum(storage::bytes_of(&block).substr(sizeof(block.checksum)), 0) + key + (run << 40) +
         place;
}

// `block_at` gives the block at a place.
template <class Blocks>
std::optional<int64_t> search(const RunInfo& info, Fingerprint key, Blocks block_at) {
  const size_t width = entry_words(info);
  for (uint64_t place = home_block(info, key.high); place < info.blocks; ++place) {
    const RunBlock& block = block_at(place);
    size_t index = 0;
    for (size_t left = block.count; left > 1; left -= left / 2) {  // a bisection without branches
      index += block.words[(index + left / 2) * width] < key.high ? left / 2 : 0;
    }
    for (; index < block.count; ++index) {
      const Entry entry = entry_at(info, block, index);
      if (entry.fingerprint == key) return entry.row;
      if (entry.fingerprint.high > key.high) return std::nullopt;
    }
    if (block.count < block_capacity(info)) break;
  }
  return std::nullopt;
}

storage::File open_run(const std::filesystem::path& path) {
  if (!std::filesystem::exists(path)) throw Damage(path, "is missing");
  return storage::File::open_to_read(path);
}

}  // namespace

std::filesystem::path run_path(const std::filesystem::path& folder, uint64_t id) {
  return folder / fmt::format("{:08}.run", id);
}

SortedRun::SortedRun(const std::filesystem::path& folder, uint64_t key, RunInfo info)
    : SortedRun(open_run(run_path(folder, info.id)), key, info) {}

SortedRun::SortedRun(storage::File file, uint64_t key, RunInfo info)
    : file_(std::move(file)), key_(key), info_(info) {
  if (file_.size() != info.blocks * sizeof(RunBlock)) throw Damage(path(), "has the wrong length");
  RunBlock first;
  read(0, {&first, 1});
}

void SortedRun::read(uint64_t first, std::span<RunBlock> into) const {
  const std::span<char> space = storage::space_of(into.data(), into.size());
  if (file_.read_at(first * sizeof(RunBlock), space) != space.size()) {
    throw Damage(path(), "is cut short");
  }
  for (const RunBlock& block : into) {
    if (block.checksum != block_checksum(block, key_, info_.id, first++) ||
        block.count > block_capacity(info_)) {
      throw Damage(path(), "is damaged, or belongs to another job");
    }
  }
}

std::optional<int64_t> SortedRun::find(Fingerprint key) const {
  RunBlock block;
  return search(info_, key, [&](uint64_t place) -> const RunBlock& {
    read(place, {&block, 1});
    return block;
  });
}

void SortedRun::remove_present(std::vector<Entry>& sorted) const {
  constexpr uint64_t widest_gap = 4;  // blocks that cost less to read than a call does
  std::vector<RunBlock> window;
  uint64_t first = 0;
  uint64_t end = 0;
  size_t kept = 0;
  for (size_t i = 0; i < sorted.size(); ++i) {
    const auto block_at = [&](uint64_t place) -> const RunBlock& {
      if (place < first || place >= end) {
        first = place;
        end = place + 1;
        for (size_t later = i + 1; later < sorted.size(); ++later) {
          const uint64_t home = home_block(info_, sorted[later].fingerprint.high);
          if (home >= std::min(end + widest_gap, first + blocks_at_a_time)) break;
          end = std::max(end, home + 1);
        }
        window.resize(std::max<size_t>(window.size(), end - first));
        read(first, std::span(window).first(end - first));
      }
      return window[place - first];
    };
    const bool is_present = search(info_, sorted[i].fingerprint, block_at).has_value();
    sorted[kept] = sorted[i];
    kept += is_present ? 0 : 1;
  }
  sorted.resize(kept);
}

SortedRun::Cursor::Cursor(const SortedRun& run, uint64_t from)
    : run_(&run), from_(from), next_block_(home_block(run.info_, from)) {}

std::optional<Entry> SortedRun::Cursor::next() {
  while (true) {
    if (block_ == blocks_.size()) {
      if (next_block_ >= run_->info_.blocks) return std::nullopt;
      blocks_.resize(std::min<uint64_t>(blocks_at_a_time, run_->info_.blocks - next_block_));
      run_->read(next_block_, blocks_);
      next_block_ += blocks_.size();
      block_ = 0;
    }
    if (entry_ == blocks_[block_].count) {
      ++block_;
      entry_ = 0;
      continue;
    }
    const Entry entry = entry_at(run_->info_, blocks_[block_], entry_++);
    if (entry.fingerprint.high >= from_) return entry;
  }
}

RunWriter::RunWriter(const std::filesystem::path& folder, uint64_t key, RunInfo info,
                     bool is_temporary)
    : is_temporary_(is_temporary),
      key_(key),
      info_(info),
      file_(is_temporary ? storage::File::temporary(folder)
                         : storage::File::create(run_path(folder, info.id))) {}

void RunWriter::add(const Entry& entry) {
  const uint64_t home = home_block(info_, entry.fingerprint.high);
  while (info_.blocks < home || open_.count == block_capacity(info_)) close_block();
  uint64_t* words = &open_.words[open_.count++ * entry_words(info_)];
  words[0] = entry.fingerprint.high;
  words[1] = entry.fingerprint.low;
  if (info_.has_rows != 0) words[2] = static_cast<uint64_t>(entry.row);
}

void RunWriter::close_block() {
  open_.checksum = block_checksum(open_, key_, info_.id, info_.blocks++);
  closed_.push_back(std::exchange(open_, {}));
  if (closed_.size() == 4 * blocks_at_a_time) write_blocks();
}

void RunWriter::write_blocks() {
  file_.write_at((info_.blocks - closed_.size()) * sizeof(RunBlock),
                 storage::bytes_of(closed_.data(), closed_.size()));
  closed_.clear();
  // Syncing as we go keeps a commit's own sync from queueing behind gigabytes of a merge.
  constexpr uint64_t blocks_between_syncs = 32 << 10;
  if (!is_temporary_ && info_.blocks % blocks_between_syncs == 0) file_.sync();
}

std::shared_ptr<const SortedRun> RunWriter::finish() {
  do {
    close_block();
  } while (info_.blocks < home_blocks(info_));
  write_blocks();
  if (!is_temporary_) file_.sync();
  return std::make_shared<const SortedRun>(std::move(file_), key_, info_);
}

}  // namespace dedup
