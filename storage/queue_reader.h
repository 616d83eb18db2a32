// Reads the hosts' queues beside the thread that writes them, so that no sync holds a reading up.
#pragma once

#include "storage/crawl_reader.h"
#include "storage/host_queues.h"

namespace storage {

// Made and destroyed on the writer's thread, between two transactions. Otherwise any one thread at
// a time may use it.
//
// A URL that a later commit has finished may still show, and so may one that a later commit has
// queued again.
class QueueReader : public CrawlReader {
 public:
  QueueReader(const std::filesystem::path& path, HostQueues& queues);
  QueueReader(const QueueReader&) = delete;
  QueueReader& operator=(const QueueReader&) = delete;
  ~QueueReader();

  // All that `read` asks sees one state of the tables, which spares a lock for each question. It
  // has every commit so far, and may show no URL past `last_row`. Keep it short, since the log
  // cannot be emptied meanwhile.
  void snapshot(Row last_row, const std::function<void()>& read);

  // These belong in a snapshot.
  // The first URL at or past a rank of a host, whichever host it is of.
  std::optional<QueueKey> first_from(HostId host, Rank rank = QueueKey().rank);
  // The front of a host's queue, less the URLs that are deeper than `max_depth`.
  std::vector<QueueKey> front(HostId host, uint32_t max_depth, size_t limit);

 private:
  // The first `limit` of the host's URLs that have these ranks.
  std::vector<QueueKey> range(HostId host, Rank first, Rank last, size_t limit);

  HostQueues& queues_;
  Row last_row_ = 0;
};

}  // namespace storage
