// Stores each payload once: a page whose payload the job already holds gets a revisit record.
//
// A seen set of its own knows the stored payloads by two kinds of key: the digest ("this content
// known?") and the URL with the digest ("this version known?"). Its Bloom filter spares the look-up
// for the many that are new. It is derived from the results, and holds committed ones only.
//
// For the thread that commits. That thread sees the pages in the order of their records, so an
// original is always in the same commit as its revisits or an earlier one.
#pragma once

#include <memory>
#include <stop_token>

#include "crawler/job/budget.h"
#include "dedup/seen_set.h"
#include "storage/job_folder.h"
#include "storage/warc_encoder.h"

namespace crawler::inline commit {

// Whether a result's record holds a payload that others may refer to.
bool can_be_original(const storage::Result& result);

class Originals {
 public:
  // Throws Damage, unless told to `rebuild`, and Interrupted.
  Originals(const storage::JobFolder& folder, storage::CrawlReader& database, const Budget& budget,
            storage::SpoolSpace& spools, bool rebuild, const std::stop_token& stop);

  // Before the batch's records are written. Returns how many revisits it made.
  int64_t revisit_known(storage::Batch& batch);
  // Once that batch is durable.
  void committed();
  void save();

 private:
  // Each key with its row in the set, the version first.
  std::vector<dedup::Entry> keys_of(std::string_view url, const storage::Result& result) const;
  int64_t find(std::span<const dedup::Entry> keys);
  void add(const dedup::Entry& key);

  storage::CrawlReader& database_;
  storage::SpoolSpace& spools_;
  uint64_t key_;
  std::unique_ptr<dedup::SeenSet> set_;
  int64_t last_row_ = 0;
  std::vector<dedup::Entry> uncommitted_;  // by row
  dedup::Memtable uncommitted_by_key_;
  std::optional<storage::WarcEncoder> encoder_;
};

}  // namespace crawler::inline commit
