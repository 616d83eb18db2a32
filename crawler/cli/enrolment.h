// How a worker comes to its cluster's job: it founds it, or takes the settings and seeds from
// Redis. Every function throws UsageError for a conflict.
#pragma once

#include "crawler/cli/options.h"
#include "crawler/cluster/board.h"
#include "crawler/engine/console.h"
#include "storage/job_folder.h"

namespace crawler {

class Enrolment {
 public:
  // Looks the job up. `own` are the settings that the worker's arguments make.
  Enrolment(const Settings& own, const storage::JobFolder& folder, bool has_seeds,
            Console& console);

  // With the job's settings beneath them.
  Arguments completed(Arguments arguments, const Settings& own) const;
  // Into a new folder that was given none.
  void copy_seeds(storage::CrawlDatabase& database);
  // Refuses other seeds than the job's.
  void require_the_seeds(storage::CrawlReader& database) const;
  // Returns the roster to begin with, and notes the start in the database.
  Roster enter(storage::CrawlDatabase& database, const Arguments& arguments,
               const Settings& settings);

 private:
  void found(storage::CrawlReader& database, const Arguments& arguments, const Settings& settings);

  std::optional<Board> board_;  // unless Redis is down, which a member can wait out
  Roster roster_;
  bool is_member_ = false;
};

}  // namespace crawler
