// All that the next commit must write, in the order in which it happened.
//
// One lock covers it, and a commit takes it whole. So a page is never committed before the links
// that were added for it, whichever thread won them. Any thread may call anything.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include "crawler/commit/doorbell.h"
#include "frontier/frontier.h"

namespace crawler::inline commit {

class Journal {
 public:
  // `counters` are those of the last commit. The bell is rung at half of `capacity` bytes.
  Journal(frontier::Frontier& frontier, Doorbell& bell, const storage::Counters& counters,
          size_t capacity)
      : frontier_(frontier), bell_(bell), capacity_(capacity), counters_(counters) {}

  // Waits while the journal is full, or half full for seeds, which must leave room for the pages.
  // Call it before adding links, with no lock held. False once the journal is closed.
  enum class Source { links, seeds };
  bool wait_for_room(Source source);
  // For those who must not wait: they begin no page meanwhile, and finish the one in hand.
  bool is_full() const { return is_full_; }
  // Numbers a URL that has just won in the seen set, and offers it to the frontier.
  storage::Row add_url(storage::UrlRow url, std::string_view referrer = {});
  void add_shortcut(storage::UrlRow known);
  void add_left_out(storage::LeftOut link);
  void add_fact(std::shared_ptr<const storage::Fact> fact);
  // Call it before the lease goes back to the frontier, so that it comes before any later result.
  void add_failed_try(storage::Row row, storage::FailedTry failed);
  // WARC records that are no page's.
  void add_records(storage::Spool records);
  // Adds a line to the parcel for another worker.
  void post(const std::string& worker, std::string_view line);
  void count(const storage::Counters& more);
  // How far the seeds have been admitted, and the links that earlier rules left out judged again.
  void seeds_admitted(int64_t chunks);
  void left_out_judged(int64_t id, const storage::Counters& more);

  // Adds a page with its counts, and gives its lease back to the frontier.
  void finish(frontier::Lease lease, storage::Page page, const storage::Counters& more,
              frontier::Time now);

  // Whether a commit should not wait for its time.
  bool wants_commit() const;
  storage::Batch take();
  // Why the run is over, once everything is committed.
  frontier::Ending ending();
  storage::Counters counters() const;
  // Ends all waiting.
  void close();

 private:
  // `bytes` are those that the entry has on the heap.
  template <class T>
  void append(std::vector<T>& entries, T entry, size_t bytes);
  void grow(size_t bytes);

  frontier::Frontier& frontier_;
  Doorbell& bell_;
  const size_t capacity_;

  mutable std::mutex mutex_;
  std::condition_variable has_room_;
  storage::Counters counters_;
  storage::Batch batch_;
  size_t bytes_ = 0;
  std::atomic<bool> is_full_ = false;
  bool is_closed_ = false;
};

}  // namespace crawler::inline commit
