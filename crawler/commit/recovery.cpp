#include "crawler/commit/recovery.h"

#include <fmt/core.h>

#include "crawler/console/interrupted.h"
#include "crawler/job/job_state.h"
#include "dedup/approximate_set.h"
#include "dedup/seen_set.h"

namespace crawler::inline commit {

using dedup::Admissions;

void report_damage(Console& console, const dedup::Damage& damage) {
  console.say(fmt::format("{}: rebuilding the seen set from the database. Nothing is lost.",
                          damage.what()));
}

std::unique_ptr<Admissions> recover_seen_set(const storage::JobFolder& folder,
                                             storage::CrawlReader& database,
                                             const Settings& settings, const Budget& budget,
                                             bool rebuild, Console& console,
                                             const std::stop_token& stop) {
  const uint64_t key = job_key(database);
  const auto open = [&](Admissions::Start start) -> std::unique_ptr<Admissions> {
    if (settings.dedup_is_approximate) {
      return std::make_unique<dedup::ApproximateSet>(
          dedup::ApproximateSetOptions{folder.seen(), key, settings.error_rate,
                                       budget.filter + budget.memtables * 3 / 4, budget.cache},
          start);
    }
    return std::make_unique<dedup::SeenSet>(
        dedup::SeenSetOptions{.folder = folder.seen(),
                              .key = key,
                              .filter_bytes = budget.filter,
                              .cache_bytes = budget.cache,
                              .memtable_bytes = budget.memtables,
                              .most_borrowed_bytes = budget.kept_bytes},
        start);
  };
  const storage::Row committed = database.counters()[storage::Counter::seen];
  std::unique_ptr<Admissions> seen;
  if (committed > 0 && !rebuild) {
    try {
      seen = open(Admissions::Start::from_snapshot);
      if (seen->watermark() > committed) {
        throw dedup::Damage(folder.seen(), "has a snapshot that is newer than the database");
      }
    } catch (const dedup::Damage& damage) {
      report_damage(console, damage);
      seen.reset();
    }
  }
  if (!seen) {
    seen = open(Admissions::Start::empty);
    // From here on a missing snapshot means damage, and not an early crash.
    seen->save_snapshot();
  }
  seen->commit(committed);
  database.for_each_url(seen->watermark(), [&](storage::Row row, std::string_view url) {
    if (stop.stop_requested()) throw Interrupted();
    seen->restore({dedup::fingerprint(url, key), row});
    return true;
  });
  return seen;
}

}  // namespace crawler::inline commit
