// Seeds, from the command line, a config or a file, into the job's database.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "crawler/console/console.h"
#include "crawler/job/options.h"
#include "storage/crawl_database.h"

namespace crawler::inline job {

struct Seeds {
  std::vector<Url> typed;
  std::optional<std::filesystem::path> file;
  std::string column;

  bool empty() const { return typed.empty() && !file; }
};

// Throws UsageError for a typed seed that is no URL, a file that is missing, or a seed list or
// blocklist that needs --column. So a job is refused before it is made or changed.
Seeds seeds_of(const Arguments& arguments);
// Unless it would have to be taken from a pipe.
std::optional<Url> first_seed(const Seeds& seeds);

// Streams the seeds into the database, and their passwords into the settings. Returns whether the
// job was given any that it did not have in this form.
bool store_seeds(const Seeds& seeds, storage::CrawlDatabase& database, Settings& settings,
                 Console& console);

}  // namespace crawler::inline job
