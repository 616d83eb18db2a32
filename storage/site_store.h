// The database as the threads of a running crawl see it: a fact is there from the moment when it is
// put, though only a later commit writes it. Any thread may call anything.
#pragma once

#include <map>
#include <mutex>

#include "storage/crawl_reader.h"

namespace storage {

class SiteStore {
 public:
  // `journal` takes each new fact to the next commit. It is called with the store's lock held.
  SiteStore(const std::filesystem::path& database,
            std::function<void(std::shared_ptr<const Fact>)> journal)
      : journal_(std::move(journal)), database_(database) {}

  template <class F>
  std::optional<F> find(const std::string& key) {
    const std::lock_guard lock(mutex_);
    const auto found = uncommitted_.find({F::table, key});
    return found != uncommitted_.end() ? std::get<F>(*found->second) : database_.find<F>(key);
  }

  // It is committed no later than any page that is finished afterwards.
  void put(Fact fact) {
    const std::lock_guard lock(mutex_);
    std::shared_ptr<const Fact>& place = uncommitted_[key_of(fact)];
    place = std::make_shared<const Fact>(std::move(fact));
    journal_(place);
  }

  void committed(const Batch& batch) {
    const std::lock_guard lock(mutex_);
    for (const auto& fact : batch.facts) {
      const auto found = uncommitted_.find(key_of(*fact));
      if (found != uncommitted_.end() && found->second == fact) uncommitted_.erase(found);
    }
  }

  // For any other question about what is committed.
  auto read(auto question) {
    const std::lock_guard lock(mutex_);
    return question(database_);
  }

 private:
  using Key = std::pair<std::string_view, std::string>;  // a table, and a key in it
  static Key key_of(const Fact& fact) {
    return std::visit([](const auto& row) { return Key(row.table, row.key); }, fact);
  }

  const std::function<void(std::shared_ptr<const Fact>)> journal_;
  std::mutex mutex_;
  CrawlReader database_;
  std::map<Key, std::shared_ptr<const Fact>> uncommitted_;
};

}  // namespace storage
