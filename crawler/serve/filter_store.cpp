#include "crawler/serve/filter_store.h"

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>

#include "dedup/damage.h"
#include "storage/folder.h"
#include "storage/sha1.h"

namespace crawler::inline serve {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view lock_name = "serve.lock";
constexpr auto save_interval = std::chrono::seconds(2);
constexpr size_t longest_name = 16 << 10;
constexpr const char* out_of_memory = "OOM the filters have used their share of --memory";
constexpr const char* not_saving =
    "MISCONF filters cannot be saved, so none may change: see the server's messages";

// Beyond the bits: the bookkeeping of a filter, and of each layer.
uint64_t overhead(std::string_view name, uint64_t layers) {
  return 512 + name.size() + 512 * layers;
}

}  // namespace

FilterStore::FilterStore(fs::path folder, uint64_t most_bytes,
                         std::function<void(std::string_view)> report)
    : folder_(std::move(folder)),
      most_bytes_(most_bytes),
      report_(std::move(report)),
      lock_(storage::claim_folder(folder_, lock_name, "a folder of `bloomcrawl filter serve`",
                                  ".filter")) {
  for (const fs::path& path : std::vector<fs::path>(fs::directory_iterator(folder_), {})) {
    if (path.string().ends_with(".filter.saving")) fs::remove(path);
    if (path.extension() != ".filter") continue;
    try {
      // A filter's overhead here is more than its file's, so what was saved fits again.
      const Item& item = insert(dedup::ScalableFilter::read(storage::File::open_to_read(path),
                                                            spare_bytes() + (1 << 20)));
      if (path != path_of(item.name))
        throw dedup::Damage(path, "is not a file that the server wrote under that name");
    } catch (const dedup::ScalableFilter::TooLarge& error) {
      throw std::runtime_error(fmt::format("{} more: raise --memory", error.what()));
    } catch (const dedup::Damage& damage) {
      throw std::runtime_error(
          fmt::format("{}: restore it, or move it out of the folder", damage.what()));
    }
  }
  saver_ = std::jthread([this](const std::stop_token& stop) { save_now_and_then(stop); });
}

bool FilterStore::is_served(const fs::path& folder) {
  return storage::is_folder_locked(folder, lock_name);
}

fs::path FilterStore::path_of(std::string_view name) const {
  storage::Sha1 digest;
  digest.add(name);
  return folder_ / (digest.finish().substr(std::string_view("sha1:").size()) + ".filter");
}

uint64_t FilterStore::spare_bytes() const {
  return most_bytes_ - std::min<uint64_t>(most_bytes_, used_bytes_);
}

void FilterStore::recount(Item& item) {
  const dedup::FilterFacts facts = item.filter->facts();
  const uint64_t bytes = facts.bytes + overhead(item.name, facts.layers);
  if (bytes != item.bytes) used_bytes_ += bytes - std::exchange(item.bytes, bytes);
}

FilterStore::Item& FilterStore::insert(dedup::ScalableFilter::Stored stored) {
  // A save may hold a filter that was removed, and its memory counts until then.
  const std::shared_ptr<Item> item(new Item{std::move(stored.filter), std::move(stored.label)},
                                   [this](const Item* gone) {
                                     used_bytes_ -= gone->bytes;
                                     delete gone;
                                   });
  recount(*item);
  const std::lock_guard lock(mutex_);
  return *items_.emplace(item->name, item).first->second;
}

FilterStore::Item* FilterStore::find(std::string_view name) {
  const auto found = items_.find(name);
  return found == items_.end() ? nullptr : found->second.get();
}

FilterStore::Item& FilterStore::create(std::string_view name, const dedup::FilterSpec& spec) {
  if (cannot_save_) throw Declined(not_saving);
  if (name.size() > longest_name) throw Declined("ERR a key may have 16 KiB at most");
  if (dedup::plan_layer(spec, 0).bytes() + overhead(name, 1) > spare_bytes())
    throw Declined(out_of_memory);
  Item& item = insert(
      {std::make_unique<dedup::ScalableFilter>(spec, dedup::random_key()), std::string(name)});
  item.is_changed = true;
  return item;
}

bool FilterStore::remove(std::string_view name) {
  const std::lock_guard lock(mutex_);
  const Item* item = find(name);
  if (item == nullptr) return false;
  removed_.insert(path_of(name));
  freed_since_trim_ += item->bytes;
  items_.erase(name);
  // Small filters live in the heap, which keeps what they free. A large one could not use that.
  if (freed_since_trim_ > most_bytes_ / 32) {
    ::malloc_trim(0);
    freed_since_trim_ = 0;
  }
  return true;
}

std::vector<std::string> FilterStore::names() const {
  std::vector<std::string> names;
  names.reserve(items_.size());
  for (const auto& [name, item] : items_) names.emplace_back(name);
  return names;
}

std::string FilterStore::add(Item& item, std::span<const dedup::Fingerprint> keys,
                             std::vector<uint8_t>& answers) {
  answers.resize(cannot_save_ ? 0 : keys.size());
  if (answers.size() < keys.size()) return not_saving;
  answers.resize(item.filter->add(keys, answers, item.bytes + spare_bytes()));
  if (std::ranges::contains(answers, 1)) {
    item.is_changed = true;
    recount(item);
  }
  if (answers.size() == keys.size()) return "";
  if (item.filter->spec().expansion == 0) return "ERR non scaling filter is full";
  return item.filter->facts().layers == dedup::most_layers ? "ERR Maximum expansions reached"
                                                           : out_of_memory;
}

void FilterStore::write(std::span<const std::weak_ptr<Item>> items) const {
  try {
    std::list<storage::Replacement> files;
    for (const auto& still_there : items) {
      const auto item = still_there.lock();
      // Cleared first: what is added during the write sets it again.
      if (!item || !item->is_changed.exchange(false)) continue;
      item->filter->write(files.emplace_back(path_of(item->name)).draft(), item->name);
    }
    storage::Replacement::publish_all(files);
  } catch (const std::system_error&) {
    for (const auto& still_there : items) {
      if (const auto item = still_there.lock()) item->is_changed = true;
    }
    throw;
  }
}

void FilterStore::save() {
  const std::lock_guard saving(saving_);
  std::vector<std::weak_ptr<Item>> changed;
  std::set<std::string> removed;
  {
    const std::lock_guard lock(mutex_);
    removed.swap(removed_);
    for (const auto& [name, item] : items_) {
      if (item->is_changed) changed.push_back(item);
    }
  }
  try {
    // First, since a name may have been removed and made again.
    for (const std::string& path : removed) fs::remove(path);
    if (!removed.empty()) storage::sync_folder(folder_);
    removed.clear();
    for (size_t done = 0; done < changed.size(); done += files_at_a_time) {
      write(std::span(changed).subspan(done, std::min(files_at_a_time, changed.size() - done)));
    }
  } catch (const std::system_error& error) {
    if (!cannot_save_.exchange(true))
      report_(fmt::format("{}. Filters are read-only until a save works.", error.what()));
    const std::lock_guard lock(mutex_);
    removed_.merge(removed);
    throw;
  }
  if (cannot_save_.exchange(false)) report_("Saving works again.");
}

void FilterStore::save_now_and_then(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  while (!never.wait_for(lock, stop, save_interval, [&] { return stop.stop_requested(); })) {
    try {
      save();
    } catch (const std::system_error&) {
      continue;  // It was reported, and the next round tries again.
    }
  }
}

}  // namespace crawler::inline serve
