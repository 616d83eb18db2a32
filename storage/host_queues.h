// The URLs that have no result yet, by host, rank and arrival.
//
// New URLs fall all over that order, so putting each into the `queue` table would rewrite a page
// of the table for each. The table therefore covers the URLs up to a row, `filed_through`. Later
// ones, the arrivals, are kept in order in memory, and filed together. They need no record of
// their own: the view `arrivals` finds them again among the last URLs.
//
// A filing takes those up to `filing_through`, and is spread over many commits so that none is
// long. It is done with the hosts below `filing_host`.
#pragma once

#include <limits>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "storage/rows.h"
#include "storage/sqlite.h"

namespace storage {

// A URL's place in the queues.
struct QueueKey {
  HostId host = 0;
  Rank rank = std::numeric_limits<Rank>::min();
  Row row = 0;

  uint32_t depth() const { return static_cast<uint32_t>(rank) % ranks_of_a_priority; }
  auto operator<=>(const QueueKey&) const = default;

  static constexpr std::string_view table = "queue";
  void columns(this auto& self, auto column) {
    column("host", self.host), column("rank", self.rank), column("url", self.row);
  }
};

inline QueueKey queue_key(const UrlRow& url) {
  return {url.host, url.rank(), url.row};
}

// For the thread that writes the database, unless noted. Changes belong in a transaction, and come
// before the change to the URL's other rows.
//
// One QueueReader may read the queues from another thread meanwhile. It sees an older state of the
// table, so an arrival that has been filed stays in memory until that reader has caught up.
class HostQueues {
 public:
  explicit HostQueues(Connection& connection) : connection_(connection) {}

  void set_memory(size_t bytes);

  void add(std::span<const UrlRow> new_urls);
  // For a URL that the job knew already.
  void add_again(const QueueKey& key);
  // False if it was not queued.
  bool remove(const QueueKey& key);
  void add_every_url();

  // Files as many arrivals as keeps pace with this many new URLs.
  void keep_up(size_t new_urls);
  void file_all();
  // One of the two follows each transaction.
  void committed();
  void rolled_back();

 private:
  friend class QueueReader;

  // A QueueKey in less room. One that leaves is only marked, until the next sort.
  struct Arrival {
    HostId host;
    Rank rank;
    uint32_t rows_past_base : 31;
    uint32_t has_left : 1;
  };
  using Arrivals = std::vector<Arrival>;

  // How far the filing has come.
  struct Marks {
    Row filed_through = 0;
    Row filing_through = 0;
    HostId filing_host = 0;

    bool cover(const QueueKey& key) const {
      return key.row <= (key.host < filing_host ? filing_through : filed_through);
    }
  };

  void load();
  void file(size_t at_least);
  void save_marks();

  // These need the lock.
  void sort();
  void catch_up();
  QueueKey key_of(const Arrival& arrival) const;
  Arrival arrival_of(const QueueKey& key) const;
  Arrivals::iterator arrival_from(const QueueKey& key);

  // For the reader: the first `limit` arrivals from one key to another, of rows up to `last_seen`.
  std::vector<QueueKey> arrivals(const QueueKey& first, const QueueKey& last, Row last_seen,
                                 size_t limit);

  Connection& connection_;
  size_t most_arrivals_ = 1 << 16;
  bool is_loaded_ = false;
  Marks marks_;

  std::mutex mutex_;
  bool has_reader_ = false;
  Marks committed_marks_;
  Marks readers_marks_;  // the arrivals that they cover are needed no more
  // Rows that were added again, which the reader must not see before it has caught up with their
  // transaction, and whether that is committed.
  std::map<Row, bool> hidden_;
  Row base_ = 0;
  Arrivals arrivals_;
  ptrdiff_t sorted_ = 0;  // how many of the first are in order
};

}  // namespace storage
