// Stands in front of one run's frontier in a cluster: sends on the links that are another worker's,
// admits those that come, and ends the run when the roster changes.
#pragma once

#include "crawler/cluster/courier.h"
#include "crawler/cluster/parcel.h"
#include "crawler/engine/peers.h"

namespace crawler::inline cluster {

// The cursors of a worker's database, toward all who take part.
Rest rest_of(storage::CrawlReader& database, const Roster& roster);
// So that the worker can give it back to Redis after a restart of both.
void keep_roster(storage::CrawlDatabase& database, const Roster& roster);

class Router : public Peers {
 public:
  // From `end_of_duration` on, the worker takes links and fetches no more.
  Router(Courier& courier, Roster roster, std::string worker, size_t cache_bytes,
         frontier::Time end_of_duration);

  const std::string* other_owner(const Url& url) const override;
  bool has_sent(dedup::Fingerprint link) const override { return sent_->contains(link); }
  void send(Journal& journal, const std::string& owner, dedup::Fingerprint link,
            std::string_view url, const Provenance& from) override;
  void receive(Shared& shared, const std::stop_token& stop) override;
  std::shared_ptr<void> attach(Shared& shared) override;
  bool steer(frontier::Frontier& frontier, storage::CrawlDatabase& database,
             frontier::Ending ending) override;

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

}  // namespace crawler::inline cluster
