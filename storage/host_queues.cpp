#include "storage/host_queues.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "storage/insert.h"

namespace storage {
namespace {

constexpr const char* last_row = "SELECT max(id) FROM urls";

}  // namespace

void HostQueues::set_memory(size_t bytes) {
  // After a crash they are read again before the first request, at about a million a second.
  constexpr size_t most = 768 << 10;
  const size_t room = std::min(bytes / sizeof(Arrival), most);
  const std::lock_guard lock(mutex_);
  arrivals_.reserve(room);
  most_arrivals_ = room / 3 * 2;  // The rest is for the commits that cross the line.
}

QueueKey HostQueues::key_of(const Arrival& arrival) const {
  return {arrival.host, arrival.rank, base_ + arrival.rows_past_base};
}

HostQueues::Arrival HostQueues::arrival_of(const QueueKey& key) const {
  return {key.host, key.rank, static_cast<uint32_t>(key.row - base_), false};
}

HostQueues::Arrivals::iterator HostQueues::arrival_from(const QueueKey& key) {
  return std::partition_point(arrivals_.begin(), arrivals_.begin() + sorted_,
                              [&](const Arrival& arrival) { return key_of(arrival) < key; });
}

void HostQueues::load() {
  if (is_loaded_) return;
  const auto mark = [&](std::string_view name) {
    return connection_.number("SELECT value FROM properties WHERE name = ?", name);
  };
  marks_ = {mark("filed_through"), mark("filing_through"), mark("filing_host")};
  const std::lock_guard lock(mutex_);
  committed_marks_ = readers_marks_ = marks_;
  base_ = marks_.filed_through;
  arrivals_.clear();
  sorted_ = 0;
  for (Query found = connection_.query("SELECT host, rank, url FROM arrivals"); found.next();) {
    arrivals_.push_back(arrival_of(found.read_row<QueueKey>()));
  }
  is_loaded_ = true;
}

void HostQueues::sort() {
  if (sorted_ == std::ssize(arrivals_)) return;
  const auto is_gone = [&](const Arrival& arrival) {
    return arrival.has_left || readers_marks_.cover(key_of(arrival));
  };
  const auto in_order = [&](const Arrival& a, const Arrival& b) { return key_of(a) < key_of(b); };
  const auto unsorted = arrivals_.begin() + sorted_;
  const auto middle = std::remove_if(arrivals_.begin(), unsorted, is_gone);
  const auto kept = std::remove_if(unsorted, arrivals_.end(), is_gone);
  const auto end = std::shift_left(middle, kept, unsorted - middle);
  std::sort(middle, end, in_order);
  std::inplace_merge(arrivals_.begin(), middle, end, in_order);
  arrivals_.erase(end, arrivals_.end());
  sorted_ = std::ssize(arrivals_);
  if (const Row rise = readers_marks_.filed_through - base_; rise > 0) {
    for (Arrival& arrival : arrivals_) arrival.rows_past_base -= rise;
    base_ += rise;
  }
}

void HostQueues::add(std::span<const UrlRow> new_urls) {
  load();
  const std::lock_guard lock(mutex_);
  for (const UrlRow& url : new_urls) arrivals_.push_back(arrival_of(queue_key(url)));
}

void HostQueues::add_again(const QueueKey& key) {
  load();
  if (marks_.cover(key)) return insert<QueueKey>(connection_, {&key, 1});
  const std::lock_guard lock(mutex_);
  arrivals_.push_back(arrival_of(key));
  if (has_reader_) hidden_[key.row] = false;
}

bool HostQueues::remove(const QueueKey& key) {
  load();
  if (marks_.cover(key)) {
    return connection_.run("DELETE FROM queue WHERE host = ? AND rank = ? AND url = ?", key.host,
                           key.rank, key.row) != 0;
  }
  const std::lock_guard lock(mutex_);
  const auto is_it = [&](const Arrival& next) { return !next.has_left && key_of(next) == key; };
  const auto is_at = [&](Arrivals::iterator place) {
    return place != arrivals_.end() && is_it(*place);
  };
  // The latest are still in the order of their rows.
  const Row from_the_end = arrivals_.empty() ? 0 : key_of(arrivals_.back()).row - key.row + 1;
  auto found = arrivals_.end() - std::clamp<Row>(from_the_end, 0, std::ssize(arrivals_) - sorted_);
  if (!is_at(found)) found = arrival_from(key);
  if (!is_at(found)) {
    constexpr ptrdiff_t most_searched_one_by_one = 1000;
    const bool sorts = std::ssize(arrivals_) - sorted_ > most_searched_one_by_one;
    if (sorts) sort();
    found = sorts ? arrival_from(key)
                  : std::find_if(arrivals_.begin() + sorted_, arrivals_.end(), is_it);
    if (!is_at(found)) return false;
  }
  found->has_left = true;
  return true;
}

void HostQueues::add_every_url() {
  connection_.run(
      "INSERT OR IGNORE INTO queue SELECT host, $rank, id FROM urls u ORDER BY 1, 2, 3");
  marks_.filed_through = marks_.filing_through = connection_.number(last_row);
  save_marks();
  is_loaded_ = false;
}

void HostQueues::keep_up(size_t new_urls) {
  load();
  const auto unfiled = static_cast<size_t>(connection_.number(last_row) - marks_.filed_through);
  if (new_urls > 0 && unfiled >= most_arrivals_) file(new_urls + new_urls / 4);
}

void HostQueues::file_all() {
  load();
  while (marks_.filed_through < connection_.number(last_row)) file(SIZE_MAX);
}

void HostQueues::file(size_t at_least) {
  if (marks_.filing_through == marks_.filed_through) {
    marks_.filing_through = connection_.number(last_row);
    marks_.filing_host = std::numeric_limits<HostId>::min();
  }
  const auto is_due = [&](const Arrival& arrival) {
    const Row row = key_of(arrival).row;
    return !arrival.has_left && row > marks_.filed_through && row <= marks_.filing_through;
  };
  // A piece at a time, so that the lock is free while SQLite works.
  constexpr size_t piece = 1024;
  std::vector<QueueKey> keys;
  size_t filed = 0;
  for (std::optional<QueueKey> from = QueueKey{marks_.filing_host}; from; keys.clear()) {
    std::unique_lock lock(mutex_);
    // Otherwise the sorting is left to the reader.
    if (filed == 0 && std::any_of(arrivals_.begin() + sorted_, arrivals_.end(), is_due)) sort();
    const auto end = arrivals_.begin() + sorted_;
    auto next = arrival_from(*std::exchange(from, std::nullopt));
    for (; next != end && !from; ++next) {
      const QueueKey key = key_of(*next);
      if (std::exchange(marks_.filing_host, key.host) != key.host && filed >= at_least) break;
      if (!is_due(*next)) continue;
      ++filed;
      keys.push_back(key);
      if (keys.size() == piece) from = {key.host, key.rank, key.row + 1};
    }
    if (!from && next == end) marks_.filed_through = marks_.filing_through;
    lock.unlock();
    insert<QueueKey>(connection_, keys);
  }
  save_marks();
}

void HostQueues::save_marks() {
  connection_.run(
      "REPLACE INTO properties VALUES ('filed_through', ?), ('filing_through', ?), "
      "('filing_host', ?)",
      marks_.filed_through, marks_.filing_through, marks_.filing_host);
}

void HostQueues::committed() {
  const std::lock_guard lock(mutex_);
  committed_marks_ = marks_;
  for (auto& [row, is_committed] : hidden_) is_committed = true;
  if (!has_reader_) catch_up();
}

void HostQueues::rolled_back() {
  is_loaded_ = false;
}

void HostQueues::catch_up() {
  readers_marks_ = committed_marks_;
  std::erase_if(hidden_, [](const auto& entry) { return entry.second; });
}

std::vector<QueueKey> HostQueues::arrivals(const QueueKey& first, const QueueKey& last,
                                           Row last_seen, size_t limit) {
  const std::lock_guard lock(mutex_);
  sort();
  std::vector<QueueKey> keys;
  for (auto next = arrival_from(first); next != arrivals_.end() && keys.size() < limit; ++next) {
    const QueueKey key = key_of(*next);
    if (key > last) break;
    if (!next->has_left && key.row <= last_seen && !readers_marks_.cover(key) &&
        !hidden_.contains(key.row))
      keys.push_back(key);
  }
  return keys;
}

}  // namespace storage
