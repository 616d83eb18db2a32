// What redirects mean for URLs that are already known. Runs inside the commit's transaction, where
// every result up to this batch can be read.
#pragma once

#include <vector>

#include "storage/crawl_database.h"

namespace frontier {

// Changes that a commit made on its own, which the frontier must learn of.
struct Amendments {
  storage::Counters counters;
  std::vector<storage::HostId> changed_queues;
  std::vector<storage::HostId> lost_pages;  // a host for each result that was replaced

  // Replaces a finished URL's result, and queues it again.
  void requeue(storage::CrawlDatabase& database, storage::Row row);
};

// Applies what the batch has learnt about known URLs: see settle_roles().
//
// Finds redirects that close a loop. On a site with cookies the loop may be a gate that has now
// opened, so the URLs that lead into it are asked once more. Otherwise the loop is reported.
Amendments settle_redirects(storage::CrawlDatabase& database, const storage::Batch& batch,
                            uint32_t level);

}  // namespace frontier
