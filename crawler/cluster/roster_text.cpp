#include <nlohmann/json.hpp>

#include "crawler/cluster/roster.h"

namespace crawler::inline cluster {

using nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Roster, protocol, suffix_list, job, settings, secrets,
                                   seed_chunks, seed_digest, max_depth, version, epoch, level,
                                   since, has_ended, has_pages, left_urls, members, leaving,
                                   departed, lost, folders)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Rest, sent, received, has_deeper_urls, is_at_a_limit,
                                   has_hosts_to_retry)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Status, folder, redis_run, version, settled, wants_to_join,
                                   is_at_rest, rest, fetched, queued, backlog, rate)

std::string to_text(const Roster& roster) {
  return json(roster).dump();
}

std::string to_text(const Status& status) {
  return json(status).dump();
}

Roster roster_from(std::string_view text) {
  if (text.empty()) return {};
  const json parsed = json::parse(text);
  if (parsed.value("protocol", 0) != cluster_protocol) {
    throw std::runtime_error(
        "the cluster's job was made by another version of bloomcrawl: run that one on every "
        "worker");
  }
  return parsed;
}

Status status_from(std::string_view text) {
  return json::parse(text);
}

}  // namespace crawler::inline cluster
