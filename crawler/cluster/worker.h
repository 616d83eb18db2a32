// One worker of a cluster: runs of the crawl, with a handover wherever sites move.
#pragma once

#include "crawler/cluster/roster.h"
#include "crawler/engine/crawl.h"

namespace crawler::inline cluster {

// As run_crawl(), until the whole cluster is done.
Stop run_worker(const RunContext& context, const Settings& settings, const Roster& roster);

}  // namespace crawler::inline cluster
