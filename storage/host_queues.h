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
#include <optional>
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

// Changes belong in a transaction, and come before the change to the URL's other rows.
class HostQueues {
 public:
  explicit HostQueues(Connection& connection) : connection_(connection) {}

  void set_memory(size_t bytes);

  void add(const QueueKey& key);
  // False if it was not queued.
  bool remove(const QueueKey& key);
  void add_every_url();

  // Files as many arrivals as keeps pace with this many new URLs.
  void keep_up(size_t new_urls);
  void file_all();
  // Drops what is in memory, after a transaction was undone.
  void forget() { is_loaded_ = false; }

  // The first URL at or past a rank of a host, whichever host it is of.
  std::optional<QueueKey> first_from(HostId host, Rank rank = QueueKey().rank);
  // The front of a host's queue, less the URLs that are deeper than `max_depth`.
  std::vector<QueueKey> front(HostId host, uint32_t max_depth, size_t limit);

 private:
  // A QueueKey in less room. One that leaves is only marked, until the next sort.
  struct Arrival {
    HostId host;
    Rank rank;
    uint32_t rows_past_filed : 31;
    uint32_t has_left : 1;
  };
  using Arrivals = std::vector<Arrival>;

  void load();
  void sort();
  void file(size_t at_least);
  void save_marks();
  bool is_filed(const QueueKey& key) const;
  QueueKey key_of(const Arrival& arrival) const;
  Arrival arrival_of(const QueueKey& key) const;
  Arrivals::iterator arrival_from(const QueueKey& key);
  // Appends the host's URLs of these ranks, until there are `limit` keys.
  void append(HostId host, Rank first, Rank last, size_t limit, std::vector<QueueKey>& keys);

  Connection& connection_;
  size_t most_arrivals_ = 1 << 16;
  bool is_loaded_ = false;
  Row filed_through_ = 0;
  Row filing_through_ = 0;
  HostId filing_host_ = 0;
  Arrivals arrivals_;
  ptrdiff_t sorted_ = 0;  // how many of the first are in order
};

}  // namespace storage
