// The facts about a job that its database keeps as properties.
#pragma once

#include <string>

#include "storage/job_folder.h"

namespace crawler::inline job {

namespace property {
inline constexpr std::string_view key = "key";          // of the job's hashes, and its identity
inline constexpr std::string_view created = "created";  // in milliseconds since 1970
inline constexpr std::string_view settings = "settings";
inline constexpr std::string_view runs = "runs";
inline constexpr std::string_view run_is_open = "run_is_open";  // still 1 after a crash
inline constexpr std::string_view pass_has_ended = "pass_has_ended";
// How often the seeds, or the rules that judge links, have changed.
inline constexpr std::string_view rules = "rules";
// The count under which the pages that were not crawled have last been judged.
inline constexpr std::string_view rules_applied = "rules_applied";
// Whether the last run had credentials, and so held guarded links back.
inline constexpr std::string_view had_credentials = "had_credentials";
inline constexpr std::string_view blocklist_stamp = "blocklist_stamp";
// Of the seen set's filter, at most a few seconds ago.
inline constexpr std::string_view filter_bits = "filter_bits";
inline constexpr std::string_view filter_bits_set = "filter_bits_set";
// What showed that the session was lost, if that ended the last run.
inline constexpr std::string_view lost_session = "lost_session";
// The rest are a worker's, about its cluster.
inline constexpr std::string_view awaits_cluster = "awaits_cluster";  // other workers may send more
inline constexpr std::string_view roster = "roster";                  // the last that it acted on
inline constexpr std::string_view handed_roster =
    "handed_roster";  // the last that it gave sites in
inline constexpr std::string_view settled_epoch = "settled_epoch";  // the last that it has all of
inline constexpr std::string_view starts = "starts";
}  // namespace property

inline uint64_t job_key(storage::CrawlReader& database) {
  return std::stoull(database.property(property::key));
}

inline bool is_complete(storage::CrawlReader& database) {
  return database.counters().queued() == 0 &&
         database.number_property(property::awaits_cluster) == 0 &&
         database.left_out_to_judge().empty() && !database.has_seeds_to_admit();
}

inline std::string_view state_of(const storage::JobFolder& folder, storage::CrawlReader& database) {
  return folder.is_running() ? "running" : is_complete(database) ? "complete" : "stopped";
}

}  // namespace crawler::inline job
