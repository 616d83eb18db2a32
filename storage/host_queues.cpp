#include "storage/host_queues.h"

#include <algorithm>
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
  arrivals_.reserve(room);
  most_arrivals_ = room / 4 * 3;  // The rest is for the commit that crosses the line.
}

QueueKey HostQueues::key_of(const Arrival& arrival) const {
  return {arrival.host, arrival.rank, filed_through_ + arrival.rows_past_filed};
}

HostQueues::Arrival HostQueues::arrival_of(const QueueKey& key) const {
  return {key.host, key.rank, static_cast<uint32_t>(key.row - filed_through_), false};
}

HostQueues::Arrivals::iterator HostQueues::arrival_from(const QueueKey& key) {
  return std::partition_point(arrivals_.begin(), arrivals_.begin() + sorted_,
                              [&](const Arrival& arrival) { return key_of(arrival) < key; });
}

bool HostQueues::is_filed(const QueueKey& key) const {
  return key.row <= (key.host < filing_host_ ? filing_through_ : filed_through_);
}

void HostQueues::load() {
  if (is_loaded_) return;
  const auto mark = [&](std::string_view name) {
    return connection_.number("SELECT value FROM properties WHERE name = ?", name);
  };
  filed_through_ = mark("filed_through");
  filing_through_ = mark("filing_through");
  filing_host_ = mark("filing_host");
  arrivals_.clear();
  sorted_ = 0;
  for (Query found = connection_.query("SELECT host, rank, url FROM arrivals"); found.next();) {
    arrivals_.push_back(arrival_of(found.read_row<QueueKey>()));
  }
  is_loaded_ = true;
}

void HostQueues::sort() {
  load();
  if (sorted_ == std::ssize(arrivals_)) return;
  const auto has_left = [](const Arrival& arrival) { return arrival.has_left; };
  const auto in_order = [&](const Arrival& a, const Arrival& b) { return key_of(a) < key_of(b); };
  sorted_ -= std::count_if(arrivals_.begin(), arrivals_.begin() + sorted_, has_left);
  std::erase_if(arrivals_, has_left);
  std::sort(arrivals_.begin() + sorted_, arrivals_.end(), in_order);
  std::inplace_merge(arrivals_.begin(), arrivals_.begin() + sorted_, arrivals_.end(), in_order);
  sorted_ = std::ssize(arrivals_);
}

void HostQueues::add(const QueueKey& key) {
  load();
  if (!is_filed(key)) return arrivals_.push_back(arrival_of(key));
  insert<QueueKey>(connection_, {&key, 1});
}

bool HostQueues::remove(const QueueKey& key) {
  load();
  if (is_filed(key)) {
    return connection_.run("DELETE FROM queue WHERE host = ? AND rank = ? AND url = ?", key.host,
                           key.rank, key.row) != 0;
  }
  constexpr ptrdiff_t most_searched_one_by_one = 1000;
  if (std::ssize(arrivals_) - sorted_ > most_searched_one_by_one) sort();
  const auto is_it = [&](const Arrival& next) { return !next.has_left && key_of(next) == key; };
  auto found = arrival_from(key);
  if (found == arrivals_.end() || !is_it(*found)) {
    found = std::find_if(arrivals_.begin() + sorted_, arrivals_.end(), is_it);
    if (found == arrivals_.end()) return false;
  }
  found->has_left = true;
  return true;
}

void HostQueues::add_every_url() {
  connection_.run(
      "INSERT OR IGNORE INTO queue SELECT host, $rank, id FROM urls u ORDER BY 1, 2, 3");
  filed_through_ = filing_through_ = connection_.number(last_row);
  save_marks();
  forget();
}

void HostQueues::keep_up(size_t new_urls) {
  load();
  const auto unfiled = static_cast<size_t>(connection_.number(last_row) - filed_through_);
  if (new_urls > 0 && unfiled >= most_arrivals_) file(new_urls + new_urls / 4);
}

void HostQueues::file_all() {
  load();
  while (filed_through_ < connection_.number(last_row)) file(SIZE_MAX);
}

void HostQueues::file(size_t at_least) {
  sort();
  if (filing_through_ == filed_through_) {
    filing_through_ = connection_.number(last_row);
    filing_host_ = std::numeric_limits<HostId>::min();
  }
  std::vector<QueueKey> keys;
  const auto insert_keys = [&] {
    insert<QueueKey>(connection_, keys);
    keys.clear();
  };
  auto next = arrival_from({filing_host_});
  for (size_t filed = 0; next != arrivals_.end(); ++next) {
    if (std::exchange(filing_host_, next->host) != next->host && filed >= at_least) break;
    if (next->has_left || key_of(*next).row > filing_through_) continue;
    next->has_left = true;
    ++filed;
    keys.push_back(key_of(*next));
    if (keys.size() == 1024) insert_keys();
  }
  insert_keys();
  if (next == arrivals_.end()) {
    std::erase_if(arrivals_, [](const Arrival& arrival) { return arrival.has_left; });
    sorted_ = std::ssize(arrivals_);
    for (Arrival& arrival : arrivals_) arrival.rows_past_filed -= filing_through_ - filed_through_;
    filed_through_ = filing_through_;
  }
  save_marks();
}

void HostQueues::save_marks() {
  connection_.run(
      "REPLACE INTO properties VALUES ('filed_through', ?), ('filing_through', ?), ('filing_host', "
      "?)",
      filed_through_, filing_through_, filing_host_);
}

std::optional<QueueKey> HostQueues::first_from(HostId host, Rank rank) {
  sort();
  std::optional<QueueKey> head;
  Query found = connection_.query(
      "SELECT host, rank, url FROM queue WHERE (host, rank) >= (?, ?) ORDER BY host, rank, url",
      host, rank);
  if (found.next()) head = found.read_row<QueueKey>();
  const auto arrival = std::find_if(
      arrival_from({host, rank}), arrivals_.end(),
      [&](const Arrival& next) { return !next.has_left || (head && *head < key_of(next)); });
  if (arrival != arrivals_.end() && (!head || key_of(*arrival) < *head)) head = key_of(*arrival);
  return head;
}

std::vector<QueueKey> HostQueues::front(HostId host, uint32_t max_depth, size_t limit) {
  sort();
  constexpr Rank last_rank = std::numeric_limits<Rank>::max();
  std::vector<QueueKey> keys;
  if (max_depth >= ranks_of_a_priority) {
    append(host, QueueKey().rank, last_rank, limit, keys);
    return keys;
  }
  // One priority after another, with a leap over the URLs of each that are too deep.
  for (auto next = first_from(host); next && next->host == host;) {
    const Rank top = next->rank - static_cast<Rank>(next->depth());
    append(host, top, top + static_cast<Rank>(max_depth), limit, keys);
    if (keys.size() == limit || top > last_rank - ranks_of_a_priority) break;
    next = first_from(host, top + ranks_of_a_priority);
  }
  return keys;
}

void HostQueues::append(HostId host, Rank first, Rank last, size_t limit,
                        std::vector<QueueKey>& keys) {
  const auto start = std::ssize(keys);
  Query found = connection_.query(
      "SELECT host, rank, url FROM queue WHERE host = ? AND rank BETWEEN ? AND ? ORDER BY rank, "
      "url",
      host, first, last);
  while (keys.size() < limit && found.next()) keys.push_back(found.read_row<QueueKey>());
  const size_t filed = keys.size();
  for (auto arrival = arrival_from({host, first});
       arrival != arrivals_.end() && arrival->host == host && arrival->rank <= last &&
       keys.size() < filed + limit;
       ++arrival) {
    if (!arrival->has_left) keys.push_back(key_of(*arrival));
  }
  std::inplace_merge(keys.begin() + start, keys.begin() + static_cast<ptrdiff_t>(filed),
                     keys.end());
  keys.resize(std::min(keys.size(), limit));
}

}  // namespace storage
