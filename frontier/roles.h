// A URL is admitted once, and may be met again in a role that asks more of it: as a seed, a sitemap
// or an asset. Its role then rises, so that the order of the meetings does not matter.
#pragma once

#include "frontier/redirects.h"

namespace frontier {

// Runs inside the commit's transaction, once the batch is written.
//
// Moves the URLs that wait beyond `level` to the lower depth at which they were met again, and
// raises roles. A URL whose result falls short of its new role is queued again.
void settle_roles(storage::CrawlDatabase& database, const storage::Batch& batch, uint32_t level,
                  Amendments& amendments);

}  // namespace frontier
