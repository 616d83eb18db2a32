// One worker of a cluster: runs of the crawl, with a handover wherever sites move.
#pragma once

#include "crawler/cluster/roster.h"
#include "crawler/engine/crawl.h"

namespace crawler {

// As run_crawl(), until the whole cluster is done.
Stop run_worker(const storage::JobFolder& folder, storage::CrawlDatabase& database,
                const Settings& settings, const Roster& roster, MetricsServer* metrics,
                Console& console, const std::stop_token& stop);

}  // namespace crawler
