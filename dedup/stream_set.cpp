#include "dedup/stream_set.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <sstream>
#include "storage/folder.h"

namespace dedup {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view state_name = "dedup.state";
constexpr std::string_view lock_name = "dedup.lock";
constexpr std::string_view magic = "bloomcrawl-dedup";
constexpr int version = 1;
constexpr auto flush_interval = std::chrono::seconds(5);

// The tables, two to a shard, each have a power of two of slots. The filter gets what they leave.
size_t memtable_share(size_t memory) {
  constexpr size_t slot_in_each = 2 * shard_count * sizeof(Entry);
  return std::bit_floor(std::min<size_t>(memory * 7 / 10, 256 << 20) / slot_in_each) * slot_in_each;
}

}  // namespace

StreamSet::StreamSet(const std::optional<fs::path>& state, std::string_view kind, size_t memory) {
  const bool goes_on = state && open_state(*state, kind);
  set_ = std::make_unique<SeenSet>(
      SeenSetOptions{.folder = state.value_or(storage::temporary_folder()),
                     .key = key_,
                     .filter_bytes = memory - memtable_share(memory),
                     .memtable_bytes = memtable_share(memory),
                     .keeps_rows = false,
                     .is_temporary = !state},
      goes_on ? SeenSet::Start::from_snapshot : SeenSet::Start::empty);
  size_ = set_->watermark();
  if (state && !goes_on) {
    // In this order, a state without a snapshot is a damaged one.
    set_->save_snapshot();
    storage::Replacement file(*state / state_name);
    file.draft().write_at(0, fmt::format("{} {} {} {}\n", magic, version, kind, key_));
    file.publish();
  }
}

bool StreamSet::open_state(const fs::path& folder, std::string_view kind) {
  const fs::path path = folder / state_name;
  lock_ = storage::claim_folder(folder, lock_name, "a state of `bloomcrawl dedup`", state_name);
  if (!fs::exists(path)) {
    const auto is_run = [](const fs::path& file) { return file.extension() == ".run"; };
    if (std::any_of(fs::directory_iterator(folder), {}, is_run)) throw Damage(path, "is missing");
    return false;
  }
  std::string text(256, '\0');
  text.resize(storage::File::open_to_read(path).read_at(0, text));
  std::istringstream words(text);
  std::string stored_magic;
  int stored_version = 0;
  std::string stored_kind;
  if (words >> stored_magic >> stored_version && stored_version != version) {
    throw std::runtime_error(
        fmt::format("{} has format version {}, and this bloomcrawl reads version {}",
                    folder.string(), stored_version, version));
  }
  if (!(words >> stored_kind >> key_) || stored_magic != magic) throw Damage(path, "is damaged");
  if (stored_kind != kind) {
    throw std::invalid_argument(
        fmt::format("{} remembers lines as {}, and not as {}", folder.string(), stored_kind, kind));
  }
  return true;
}

void StreamSet::admit(std::span<const Fingerprint> keys, std::vector<uint8_t>& is_new) {
  set_->admit_all(keys, is_new);
  size_ += std::ranges::count(is_new, 1);
}

void StreamSet::commit() {
  set_->commit(size_);
  set_->check();
  const auto now = std::chrono::steady_clock::now();
  if (lock_ && size_ > set_->watermark() && now >= last_flush_ + flush_interval) {
    last_flush_ = now;
    set_->flush_soon();
  }
}

void StreamSet::save() {
  if (!lock_) return;
  // Without the wait for merges, many short uses would pile up runs.
  set_->settle();
  set_->save();
}

}  // namespace dedup
