// Moves sites between workers when the roster's epoch rises. It runs between two runs of the crawl.
//
// Each worker first tells every site's new owner all that it knows of that site, and then says that
// it has done so. Nobody fetches until they have heard that from all, so no site has two owners.
#pragma once

#include <stop_token>

#include "crawler/cluster/courier.h"
#include "dedup/admissions.h"
#include "storage/crawl_database.h"

namespace crawler::inline cluster {

// One transaction. Throws Interrupted.
void give_sites(storage::CrawlDatabase& database, const Roster& roster, const std::string& worker,
                const std::stop_token& stop);

// Commits what one parcel says. Parcels of different senders may come in any order.
void take_parcel(storage::CrawlDatabase& database, dedup::Admissions& seen, const Roster& roster,
                 const Ring& ring, const std::string& worker, const Delivery& delivery);

}  // namespace crawler::inline cluster
