// The answer of `why`. It only reads the job, so it works beside a running crawl.
#pragma once

#include <string>

#include "crawler/job/settings.h"
#include "storage/job_folder.h"

namespace crawler::inline read {

// Lines that are safe to print: the URL's result and chain of referrers, or the rule against it.
// `owner` is the worker that has the URL's site, or empty outside a cluster.
std::string explain(Url url, const storage::JobFolder& folder, storage::CrawlReader& database,
                    const Settings& settings, std::string_view owner);

}  // namespace crawler::inline read
