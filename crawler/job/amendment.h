// What a later command may change in a job that exists: its settings, its seeds and its pass.
#pragma once

#include "crawler/console/console.h"
#include "crawler/job/options.h"
#include "crawler/job/seeds.h"
#include "storage/crawl_database.h"

namespace crawler::inline job {

// Throws UsageError for a setting that holds for a job's whole life.
void refuse_lasting_changes(const Settings& before, const Settings& after);

// Applies new settings and seeds as far as they can be honoured, and says how far that is.
void amend_job(storage::CrawlDatabase& database, const Arguments& arguments, const Seeds& seeds,
               Settings& settings, bool begins_pass, Console& console);

// False if the last recrawl is still to be finished.
bool may_begin_pass(storage::CrawlReader& database, const Settings& settings, Console& console);
void begin_pass(storage::CrawlDatabase& database, Console& console);

}  // namespace crawler::inline job
