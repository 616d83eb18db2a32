// What a crawl left out that its user most likely wanted, and what to type in order to get it.
#pragma once

#include "crawler/job/settings.h"
#include "storage/job_folder.h"

namespace crawler::inline ui {

// As one word for a shell.
std::string shell_word(const std::filesystem::path& path);

struct Shortfall {
  std::string text;           // whole lines, or nothing
  bool is_cut_short = false;  // a rule or a wall ended the crawl, so "complete" would mislead
};

// For a job that has nothing more to fetch.
Shortfall find_shortfall(const storage::JobFolder& folder, storage::CrawlReader& database,
                         const Settings& settings);

// Names the first few links that were taken for actions, if any were. Where the folder `is_kept`,
// it says which commands tell more.
std::string describe_actions(const storage::JobFolder& folder, storage::CrawlReader& database,
                             bool is_kept = true);

}  // namespace crawler::inline ui
