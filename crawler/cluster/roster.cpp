#include "crawler/cluster/roster.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace crawler::inline cluster {
namespace {

const Status& status_of(const Statuses& statuses, const std::string& worker) {
  static const Status unknown;
  const auto found = statuses.find(worker);
  return found == statuses.end() ? unknown : found->second;
}

int64_t cursor_of(const Cursors& cursors, const std::string& worker) {
  const auto found = cursors.find(worker);
  return found == cursors.end() ? 0 : found->second;
}

Roster changed(Roster roster) {
  roster.since = ++roster.version;
  return roster;
}

// Each rested at a moment of its own. But the first parcel to wake any of them would have been sent
// before its sender's moment and received after its receiver's, so the cursors would differ.
bool is_quiet(const Roster& roster, const Statuses& statuses) {
  for (const std::string& from : roster.members) {
    const Status& sender = status_of(statuses, from);
    if (!sender.is_at_rest || sender.version < roster.since) return false;
    for (const std::string& to : roster.members) {
      if (cursor_of(sender.rest.sent, to) != cursor_of(status_of(statuses, to).rest.received, from))
        return false;
    }
  }
  return true;
}

bool admit_and_dismiss(Roster& roster, const Statuses& statuses) {
  const Names before = roster.members;
  for (const auto& [worker, status] : statuses) {
    const bool has_the_name =
        !roster.folders.contains(worker) || roster.folders[worker] == status.folder;
    if (status.is_alive && status.wants_to_join && status.version == roster.version &&
        has_the_name && !roster.lost.contains(worker)) {
      roster.members.insert(worker);
      roster.departed.erase(worker);
      roster.folders[worker] = status.folder;
    }
  }
  for (const std::string& worker : before) {
    if (status_of(statuses, worker).is_asked_to_leave && roster.members.size() > 1) {
      roster.leaving.insert(roster.members.extract(worker));
    }
  }
  return roster.members != before;
}

}  // namespace

Names Roster::participants() const {
  Names all = members;
  all.insert(leaving.begin(), leaving.end());
  return all;
}

std::optional<Roster> next_roster(Roster roster, const Statuses& statuses,
                                  std::string_view redis_run) {
  // Once each has spoken to this run of Redis, none knows of a later roster that it has lost.
  const auto has_spoken = [&](const std::string& worker) {
    const Status& status = status_of(statuses, worker);
    return status.redis_run == redis_run && status.version <= roster.version;
  };
  const Names all = roster.participants();
  if (roster.has_ended || !std::ranges::all_of(all, has_spoken)) return std::nullopt;
  for (const std::string& worker : roster.leaving) {
    if (const Status& status = status_of(statuses, worker);
        status.is_at_rest && status.settled == roster.epoch) {
      roster.departed.insert(roster.leaving.extract(worker));
      return changed(std::move(roster));
    }
  }
  if (!roster.leaving.empty()) return std::nullopt;

  if (is_quiet(roster, statuses)) {
    bool has_deeper_urls = false;
    bool is_at_a_limit = false;
    roster.left_urls = false;
    for (const std::string& worker : roster.members) {
      const Rest& rest = statuses.at(worker).rest;
      has_deeper_urls |= rest.has_deeper_urls;
      is_at_a_limit |= rest.is_at_a_limit;
      roster.has_pages |= statuses.at(worker).fetched > 0 || !roster.departed.empty();
      roster.left_urls |= rest.is_at_a_limit || rest.has_hosts_to_retry;
    }
    // To go on past a level that is not finished would give pages too great a depth.
    roster.has_ended = !has_deeper_urls || is_at_a_limit || roster.level >= roster.max_depth;
    if (!roster.has_ended) ++roster.level;
    return changed(std::move(roster));
  }

  const bool all_are_ready = std::ranges::all_of(roster.members, [&](const auto& worker) {
    const Status& status = status_of(statuses, worker);
    return status.is_alive && status.version == roster.version && status.settled == roster.epoch;
  });
  if (!all_are_ready || !admit_and_dismiss(roster, statuses)) return std::nullopt;
  ++roster.epoch;
  return changed(std::move(roster));
}

Roster without(Roster roster, const Names& dropped, const Statuses& statuses,
               std::string_view redis_run) {
  for (const std::string& worker : dropped) {
    if (!roster.takes_part(worker) && !roster.departed.contains(worker)) {
      throw std::runtime_error(fmt::format("the job has no worker named {}", worker));
    }
    if (status_of(statuses, worker).is_alive) {
      throw std::runtime_error(
          fmt::format("{} is running, or was until seconds ago: `cluster leave` hands on a running "
                      "worker's sites, "
                      "with nothing fetched again",
                      worker));
    }
    roster.members.erase(worker);
    roster.leaving.erase(worker);
    roster.lost.insert(worker);
  }
  if (roster.members.empty()) roster.members.swap(roster.leaving);
  if (roster.members.empty()) throw std::runtime_error("no worker would be left to take the sites");
  for (const std::string& worker : roster.participants()) {
    if (const Status& status = status_of(statuses, worker);
        status.redis_run != redis_run || status.version > roster.version) {
      throw std::runtime_error(fmt::format(
          "Redis has not heard from {} since it started: start that worker, or drop it too",
          worker));
    }
  }
  // The links that led to the dropped sites may have left with them.
  roster.lost.merge(std::exchange(roster.departed, {}));
  ++roster.epoch;
  roster.level = 0;
  roster.has_ended = false;
  return changed(std::move(roster));
}

}  // namespace crawler::inline cluster
