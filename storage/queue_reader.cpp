#include "storage/queue_reader.h"

#include <algorithm>

namespace storage {
namespace {

constexpr Rank last_rank = std::numeric_limits<Rank>::max();
constexpr int64_t highest = std::numeric_limits<int64_t>::max();

}  // namespace

QueueReader::QueueReader(const std::filesystem::path& path, HostQueues& queues)
    : CrawlReader(path), queues_(queues) {
  queues_.load();
  const std::lock_guard lock(queues_.mutex_);
  queues_.has_reader_ = true;
}

QueueReader::~QueueReader() {
  const std::lock_guard lock(queues_.mutex_);
  queues_.has_reader_ = false;
}

void QueueReader::snapshot(Row last_row, const std::function<void()>& read) {
  {
    const std::lock_guard lock(queues_.mutex_);
    queues_.catch_up();
    queues_.sort();
  }
  last_row_ = last_row;
  connection_.run("BEGIN");
  try {
    read();
  } catch (...) {
    connection_.roll_back();
    throw;
  }
  connection_.run("END");
}

std::optional<QueueKey> QueueReader::first_from(HostId host, Rank rank) {
  std::optional<QueueKey> head;
  Query found = connection_.query(
      "SELECT host, rank, url FROM queue WHERE (host, rank) >= (?, ?) ORDER BY host, rank, url",
      host, rank);
  if (found.next()) head = found.read_row<QueueKey>();
  const std::vector<QueueKey> arrived =
      queues_.arrivals({host, rank}, head.value_or({highest, last_rank, highest}), last_row_, 1);
  return arrived.empty() ? head : arrived[0];
}

std::vector<QueueKey> QueueReader::front(HostId host, uint32_t max_depth, size_t limit) {
  if (max_depth >= ranks_of_a_priority) return range(host, QueueKey().rank, last_rank, limit);
  // One priority after another, with a leap over the URLs of each that are too deep.
  std::vector<QueueKey> keys;
  for (auto next = first_from(host); next && next->host == host;) {
    const Rank top = next->rank - static_cast<Rank>(next->depth());
    keys.append_range(range(host, top, top + static_cast<Rank>(max_depth), limit - keys.size()));
    if (keys.size() == limit || top > last_rank - ranks_of_a_priority) break;
    next = first_from(host, top + ranks_of_a_priority);
  }
  return keys;
}

std::vector<QueueKey> QueueReader::range(HostId host, Rank first, Rank last, size_t limit) {
  std::vector<QueueKey> filed;
  Query found = connection_.query(
      "SELECT host, rank, url FROM queue WHERE host = ? AND rank BETWEEN ? AND ? "
      "ORDER BY rank, url",
      host, first, last);
  while (filed.size() < limit && found.next()) filed.push_back(found.read_row<QueueKey>());
  // While it is being filed, a key is in both places.
  std::vector<QueueKey> keys;
  const QueueKey end = filed.size() == limit ? filed.back() : QueueKey{host, last, highest};
  std::ranges::set_union(filed, queues_.arrivals({host, first}, end, last_row_, limit),
                         std::back_inserter(keys));
  keys.resize(std::min(keys.size(), limit));
  return keys;
}

}  // namespace storage
