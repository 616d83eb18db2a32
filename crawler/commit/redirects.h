// What redirects mean for URLs that are already known. Runs inside the commit's transaction, where
// every result up to this batch can be read.
#pragma once

#include "crawler/commit/roles.h"
#include "storage/crawl_database.h"

namespace crawler::inline commit {

// Applies what the batch has learnt about known URLs: see settle_roles().
//
// Finds redirects that close a loop. On a site with cookies the loop may be a gate that has now
// opened, so the URLs that lead into it are asked once more. Otherwise the loop is reported.
frontier::Corrections settle_redirects(storage::CrawlDatabase& database,
                                       const storage::Batch& batch, uint32_t level);

}  // namespace crawler::inline commit
