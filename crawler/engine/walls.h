// Decides whether an answer counts as its page's own, or is a wall in front of the whole host: a
// lost session, a challenge for bots, or a site that has turned to 403 for everything. Such an
// answer is not stored, and its URL stays queued.
#pragma once

#include "crawler/commit/journal.h"
#include "crawler/engine/sessions.h"
#include "crawler/rules/current_rules.h"

namespace crawler::inline engine {

// Any thread may call anything.
class Walls {
 public:
  Walls(const CurrentRules& rules, frontier::Frontier& frontier, Journal& journal,
        storage::SiteStore& store, Console& console, size_t memory);

  // True if the answer counts. If not, the lease has gone back to the frontier, and the visit may
  // have been moved from: it then waits for a witness, until take_waiting() gives it back.
  bool lets_through(Visit& visit, Sight sight, const ScannedPage* page);

  // The visit that has its answer already, for a URL that is leased again. If it has been
  // forgotten, the URL is fetched again, and its task still has the testimonies.
  std::shared_ptr<Visit> take_waiting(storage::Row row);

  // Once this is not empty, the run must end.
  std::string lost_session() const;

 private:
  Sessions::Nearby nearby(const Visit& visit) const;
  Ruling rule_on_refusal(const Visit& visit, Sight sight);
  void ask(Visit& visit, const frontier::Testimony& witness);

  const CurrentRules& rules_;
  frontier::Frontier& frontier_;
  Journal& journal_;
  storage::SiteStore& store_;
  Console& console_;
  Sessions sessions_;

  mutable std::mutex mutex_;
  LruCache<std::shared_ptr<Visit>> waiting_;
  std::atomic<bool> has_had_any_ = false;  // spares most crawls the lock
  std::string lost_session_;
};

}  // namespace crawler::inline engine
