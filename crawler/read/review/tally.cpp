#include "crawler/read/review/tally.h"

#include <algorithm>

// Rows are appended, and added up by a sort: updates in place would seek.
#define SUMS                                                                                  \
  "(SELECT key, sum(count) AS count, sum(total) AS total, min(least) AS least, max(most) AS " \
  "most, "                                                                                    \
  "min(example) FROM parts GROUP BY key)"

namespace crawler::inline read {

Tally::Tally(size_t memory)
    : memory_(memory),
      table_(memory / 2, "CREATE TABLE parts(key, count, total, least, most, example)") {}

void Tally::add(const std::string& key, int64_t value, std::string_view example) {
  Sum& sum = recent_[key];
  if (sum.count++ == 0) {
    sum.example = example;
    recent_bytes_ += sizeof(Entry) + 64 + key.size() + example.size();
  }
  sum.total += value;
  sum.least = std::min(sum.least, value);
  sum.most = std::max(sum.most, value);
  if (recent_bytes_ > memory_ / 2) flush();
}

void Tally::flush() {
  for (const auto& [key, sum] : recent_) {
    table_.run("INSERT INTO parts VALUES (?, ?, ?, ?, ?, ?)", key, sum.count, sum.total, sum.least,
               sum.most, sum.example);
  }
  recent_.clear();
  recent_bytes_ = 0;
}

int64_t Tally::keys() {
  flush();
  return table_.number("SELECT count(*) FROM (SELECT 1 FROM parts GROUP BY key)");
}

std::vector<Tally::Entry> Tally::top(Order order, int64_t limit, int64_t least_count) {
  flush();
  std::vector<Entry> entries;
  storage::Query found =
      table_.query("SELECT * FROM " SUMS
                   " WHERE count >= ? ORDER BY CASE ? WHEN 0 THEN count WHEN 1 THEN total "
                   "WHEN 2 THEN total / count ELSE most - least END DESC, key LIMIT ?",
                   least_count, order, limit);
  while (found.next()) {
    entries.emplace_back(found.text(0), Sum{found.number(1), found.number(2), found.number(3),
                                            found.number(4), std::string(found.text(5))});
  }
  return entries;
}

}  // namespace crawler::inline read
