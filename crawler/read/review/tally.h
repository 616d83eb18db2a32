// Sums by key, for any number of keys, in bounded memory.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "storage/sqlite.h"

namespace crawler::inline read {

class Tally {
 public:
  struct Sum {
    int64_t count = 0;
    int64_t total = 0;
    int64_t least = INT64_MAX;
    int64_t most = INT64_MIN;
    std::string example;  // the first

    int64_t mean() const { return total / count; }
  };
  using Entry = std::pair<std::string, Sum>;
  enum class Order { count, total, mean, spread };

  explicit Tally(size_t memory);

  void add(const std::string& key, int64_t value, std::string_view example = {});
  int64_t keys();
  // The greatest first, among the keys with a count of `least_count` or more.
  std::vector<Entry> top(Order order, int64_t limit, int64_t least_count = 1);

 private:
  void flush();

  const size_t memory_;
  size_t recent_bytes_ = 0;
  std::unordered_map<std::string, Sum> recent_;
  storage::Connection table_;
};

}  // namespace crawler::inline read
