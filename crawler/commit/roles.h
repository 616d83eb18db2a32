// A URL is admitted once, and may be met again in a role that asks more of it: as a seed, a sitemap
// or an asset. Its role then rises, so that the order of the meetings does not matter.
#pragma once

#include "frontier/frontier.h"
#include "storage/crawl_database.h"

namespace crawler::inline commit {

// Replaces a finished URL's result, and queues it again.
void requeue(storage::CrawlDatabase& database, storage::Row row,
             frontier::Corrections& corrections);

// Runs inside the commit's transaction, once the batch is written.
//
// Moves the URLs that wait beyond `level` to the lower depth at which they were met again, and
// raises roles. A URL whose result falls short of its new role is queued again.
void settle_roles(storage::CrawlDatabase& database, const storage::Batch& batch, uint32_t level,
                  frontier::Corrections& corrections);

}  // namespace crawler::inline commit
