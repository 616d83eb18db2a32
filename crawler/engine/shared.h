// The parts of a running crawl that all its threads use. Each is thread-safe.
#pragma once

#include "crawler/commit/journal.h"
#include "crawler/engine/content_comparer.h"
#include "crawler/engine/crawl.h"
#include "crawler/engine/walls.h"
#include "crawler/fetch/gateway.h"
#include "crawler/job/url_ids.h"

namespace crawler::inline engine {

// The links that were lately met as something other than a plain link to follow: as an asset, or as
// one that is left out. It spares the journal their repeats, and may forget.
class RecentLinks {
 public:
  explicit RecentLinks(size_t bytes) : cache_(bytes) {}

  bool contains(dedup::Fingerprint key) const { return cache_.contains(key); }
  void add(dedup::Fingerprint key) {
    cache_.add(key);
    cache_.fit(++added_);
  }

 private:
  dedup::RecentCache cache_;
  std::atomic<uint64_t> added_ = 0;
};

struct Shared {
  // Prepares a run of the job. `wake` tells a fetcher to ask the frontier for leases.
  Shared(const RunContext& context, const Settings& job_settings, const Budget& job_budget,
         dedup::Admissions& seen_set, Peers* other_workers, std::function<void(int fetcher)> wake);

  const Settings& settings;
  const Budget& budget;
  Console& console;
  dedup::Admissions& seen;
  Peers* const peers;  // in a cluster
  const uint64_t key;  // of the job's hashes
  const bool has_earlier_pass;
  CurrentRules rules;
  const frontier::Policy policy;
  const int64_t rules_version;  // how often they have changed in the job's life
  storage::SpoolSpace spools;
  Doorbell bell;        // wakes the thread that commits
  Doorbell pager_bell;  // and the one that pages
  frontier::Frontier frontier;
  Journal journal;
  storage::SiteStore store;
  Uplink uplink;
  RecentLinks recent_links;
  Walls walls;
  ContentComparer comparer;
};

}  // namespace crawler::inline engine
