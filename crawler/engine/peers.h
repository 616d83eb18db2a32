// All that the engine knows of a cluster: the other workers, as one run sees them.
#pragma once

#include <stop_token>
#include "crawler/engine/link_intake.h"

namespace crawler::inline engine {

class Peers {
 public:
  virtual ~Peers() = default;

  // ---- For any thread

  // Null for a site of our own.
  virtual const std::string* other_owner(const Url& url) const = 0;
  // Repeats are told by a cache, so a few get through, and their owner drops them.
  virtual bool has_sent(dedup::Fingerprint link) const = 0;
  virtual void send(Journal& journal, const std::string& owner, dedup::Fingerprint link,
                    std::string_view url, const Provenance& from) = 0;
  // Admits the links that come. It is a thread's whole work.
  virtual void receive(Shared& shared, const std::stop_token& stop) = 0;

  // ---- For the thread that commits

  // While the result lives, changes in the cluster ring the run's bell.
  virtual std::shared_ptr<void> attach(Shared& shared) = 0;
  // Takes what the journal has just said, and returns whether the run is to end.
  virtual bool steer(frontier::Frontier& frontier, storage::CrawlDatabase& database,
                     frontier::Ending ending) = 0;
};

}  // namespace crawler::inline engine
