// The one commit point. The records are durable before the transaction that names them, and the
// frontier, the seen set and the store hear of it only afterwards. One thread at a time.
#pragma once

#include "crawler/commit/journal.h"
#include "crawler/commit/originals.h"
#include "crawler/commit/side_thread.h"
#include "storage/site_store.h"
#include "storage/warc_writer.h"

namespace crawler::inline commit {

struct Committer {
  storage::CrawlDatabase& database;
  storage::WarcWriter& warcs;
  Journal& journal;
  frontier::Frontier& frontier;
  storage::SiteStore& store;
  dedup::Admissions& seen;
  Originals* originals;  // null if no bodies are stored
  // It writes the records while the transaction is being made, and frees the batch afterwards.
  SideThread archiver{"archiver"};

  // Writes all that the journal has, and in the same transaction whatever `also` writes. When it
  // throws, the job is as it was at the last commit, and the run must end.
  void commit(const std::function<void()>& also = {});
};

}  // namespace crawler::inline commit
