// A server's filters by name, within a memory limit, each saved to a file of a folder. A file is
// named by a digest, and the filter's name is inside it, so no name ever becomes a path.
#pragma once

#include <condition_variable>
#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <thread>

#include "dedup/scalable_filter.h"

namespace crawler::inline serve {

// A request that cannot be met. The text is the error reply.
class Declined : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// For one thread, beside its own, which saves.
class FilterStore {
 public:
  // That a save has open.
  static constexpr size_t files_at_a_time = 128;

  struct Item {
    std::unique_ptr<dedup::ScalableFilter> filter;
    std::string name;
    uint64_t bytes = 0;  // that count against the limit
    std::atomic<bool> is_changed = false;
  };

  // Takes the folder for this process, and reads every filter in it.
  FilterStore(std::filesystem::path folder, uint64_t most_bytes,
              std::function<void(std::string_view)> report);
  static bool is_served(const std::filesystem::path& folder);

  // Null if there is none. It lasts until remove().
  Item* find(std::string_view name);
  // The name must be free. Throws Declined.
  Item& create(std::string_view name, const dedup::FilterSpec& spec);
  bool remove(std::string_view name);
  std::vector<std::string> names() const;
  uint64_t used_bytes() const { return used_bytes_; }

  // Answers as many keys as it can, and returns the error for the next one, if any is left.
  std::string add(Item& item, std::span<const dedup::Fingerprint> keys,
                  std::vector<uint8_t>& answers);

  // Makes every change so far durable.
  void save();

 private:
  std::filesystem::path path_of(std::string_view name) const;
  Item& insert(dedup::ScalableFilter::Stored stored);
  void recount(Item& item);
  uint64_t spare_bytes() const;
  void write(std::span<const std::weak_ptr<Item>> items) const;
  void save_now_and_then(const std::stop_token& stop);

  const std::filesystem::path folder_;
  const uint64_t most_bytes_;
  const std::function<void(std::string_view)> report_;
  const storage::File lock_;
  std::atomic<uint64_t> used_bytes_ = 0;
  uint64_t freed_since_trim_ = 0;
  std::atomic<bool> cannot_save_ = false;

  std::mutex saving_;         // held for the whole of a save
  mutable std::mutex mutex_;  // guards what follows, which the one thread may read without it
  std::map<std::string_view, std::shared_ptr<Item>> items_;
  std::set<std::string> removed_;  // whose files may still be there

  std::jthread saver_;
};

}  // namespace crawler::inline serve
