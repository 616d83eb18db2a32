// Stands in front of one run's frontier in a cluster: sends on the links that are another worker's,
// admits those that come, and ends the run when the roster changes.
#pragma once

#include "crawler/cluster/courier.h"
#include "crawler/cluster/parcel.h"
#include "crawler/engine/shared.h"

namespace crawler {

// The cursors of a worker's database, toward all who take part.
Rest rest_of(storage::CrawlReader& database, const Roster& roster);
// So that the worker can give it back to Redis after a restart of both.
void keep_roster(storage::CrawlDatabase& database, const Roster& roster);

class Router {
 public:
  // From `end_of_duration` on, the worker takes links and fetches no more.
  Router(Courier& courier, Roster roster, std::string worker, size_t cache_bytes,
         frontier::Time end_of_duration);

  // ---- For any thread

  // Null for a site of our own.
  const std::string* other_owner(const Url& url) const;
  // Repeats are told by a cache, so a few get through, and their owner drops them.
  bool has_sent(dedup::Fingerprint link) const { return sent_->contains(link); }
  void send(frontier::Frontier& frontier, const std::string& owner, dedup::Fingerprint link,
            const Record& record);

  // A thread's whole work.
  void receive(const Shared& shared, const std::stop_token& stop);

  // ---- For the thread that commits

  // While it lives, changes wake that thread.
  std::shared_ptr<void> attach(frontier::Frontier& frontier);
  // Takes what the frontier has just said, and returns whether the run is to end.
  bool steer(frontier::Frontier& frontier, storage::CrawlDatabase& database,
             frontier::Ending ending);
  // What the worker last rested at.
  frontier::Ending ending() const { return ending_; }

 private:
  Courier& courier_;
  const Roster roster_;
  const Ring ring_;
  const std::string worker_;
  const frontier::Time end_of_duration_;
  const size_t cache_bytes_;
  std::optional<dedup::RecentCache> sent_;  // as old as the journal that has them
  int64_t kept_version_;
  std::atomic<uint64_t> links_sent_ = 0;
  std::atomic<bool> is_ending_ = false;
  frontier::Time give_up_at_;
  frontier::Ending ending_ = frontier::Ending::out_of_work;
};

}  // namespace crawler
