// How a worker comes to its cluster's job: it founds it, or takes the settings and seeds from
// Redis. Every function throws UsageError for a conflict.
#pragma once

#include "crawler/cluster/board.h"
#include "crawler/console/console.h"
#include "crawler/job/opening.h"
#include "storage/job_folder.h"

namespace crawler::inline cluster {

class Enrolment {
 public:
  // Looks the job up, and puts its settings beneath the plan's own.
  Enrolment(JobPlan& plan, const storage::JobFolder& folder, Console& console);

  // Copies the job's seeds into a new folder that was given none, and refuses any others.
  void complete_seeds(storage::CrawlDatabase& database);
  // Returns the roster to begin with, and notes the start in the database.
  Roster enter(storage::CrawlDatabase& database);

 private:
  // The plan's arguments, with the job's settings beneath them.
  Arguments completed() const;
  void require_the_seeds(storage::CrawlReader& database) const;
  void found(storage::CrawlReader& database);

  const JobPlan& plan_;
  std::optional<Board> board_;  // unless Redis is down, which a member can wait out
  Roster roster_;
  bool is_member_ = false;
};

}  // namespace crawler::inline cluster
