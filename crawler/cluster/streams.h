// Moves one worker's parcels through Redis Streams: one stream for each sender and receiver, whose
// entries have the parcels' numbers for ids.
//
// A parcel is sent once it is committed in the sender's database, where it stays. It is
// acknowledged, and leaves Redis, once it is committed in the receiver's. Whatever Redis loses is
// sent again.
#pragma once

#include "crawler/cluster/board.h"

namespace crawler::inline cluster {

struct Delivery {
  std::string sender;
  int64_t epoch = 0;
  std::string lines;
  storage::Receipt receipt;  // to commit with it
};

// It lasts as long as one connection. One thread at a time.
class Streams {
 public:
  // `collected` outlasts it, as the parcels do that were collected and are not committed yet.
  Streams(Board& board, storage::CrawlReader& database, std::string worker, const Names& peers,
          std::map<std::string, storage::Receipt>& collected);

  // Returns how many parcels went.
  size_t send();
  // The links that their owners have not committed, as of the last send().
  int64_t backlog() const { return backlog_; }
  bool has_delivered(const Cursors& sent) const;

  // The next few parcels, each sender's in order.
  std::vector<Delivery> collect();
  // What was collected and is not committed will be collected again.
  void rewind();
  // `received` is what the database has.
  void acknowledge(const Cursors& received, bool even_if_known);

 private:
  struct Peer {
    int64_t delivered = 0;  // of ours
    int64_t posted = -1;    // -1 until the stream is in a known state

    int64_t acknowledged = -1;
  };

  std::string stream(const std::string& from, const std::string& to) const {
    return board_.key("links:" + from + ":" + to);
  }
  void learn_what_was_delivered();
  void read_on_from_collected();

  Board& board_;
  storage::CrawlReader& database_;
  const std::string worker_;
  std::map<std::string, Peer> peers_;
  std::map<std::string, storage::Receipt>& collected_;
  int64_t backlog_ = 0;
};

}  // namespace crawler::inline cluster
