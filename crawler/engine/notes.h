// What the crawl has learnt about sites and pages, kept in the database so that caches may forget
// it.
#pragma once

#include <filesystem>
#include <mutex>
#include <optional>
#include <string>

#include "frontier/frontier.h"
#include "storage/crawl_reader.h"

namespace crawler {

// Any thread may call anything.
class Notes {
 public:
  Notes(const std::filesystem::path& database, frontier::Frontier& frontier)
      : frontier_(frontier), database_(database) {}

  std::optional<std::string> get(const std::string& key) {
    if (const auto value = frontier_.uncommitted_note(key)) return *value;
    const std::lock_guard lock(mutex_);
    return database_.note(key);
  }

  std::optional<storage::Result> earlier_result(storage::Row row) {
    const std::lock_guard lock(mutex_);
    return database_.earlier_result(row);
  }

  // Empty unless the row is committed.
  std::string url(storage::Row row) {
    const std::lock_guard lock(mutex_);
    return database_.url(row).value_or(storage::UrlRow()).url;
  }

  // It is committed no later than any page that is finished afterwards.
  void put(std::string key, std::string value) {
    frontier_.put_note({std::move(key), std::make_shared<const std::string>(std::move(value))});
  }

 private:
  frontier::Frontier& frontier_;
  std::mutex mutex_;
  storage::CrawlReader database_;
};

}  // namespace crawler
