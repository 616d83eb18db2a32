#include "storage/waiting_room.h"

#include <fmt/core.h>

namespace storage {

void WaitingRoom::add(std::span<const WaitingHost> hosts) {
  if (hosts.empty()) return;
  if (!connection_) {
    std::filesystem::remove(file_);
    // It is one transaction that never ends, so nothing is written while the cache has room.
    connection_.emplace(file_, Connection::Access::create)
        .script(fmt::format(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA secure_delete = OFF;"
            "PRAGMA cache_size = -{}; BEGIN;"
            "CREATE TABLE waiting(host INTEGER PRIMARY KEY, line, place, address, times_cut);"
            "CREATE INDEX by_line ON waiting(line, place);",
            memory_ / 1024));
  }
  for (const WaitingHost& host : hosts) {
    if (connection_->run("INSERT OR IGNORE INTO waiting VALUES (?, ?, ?, ?, ?)", host.host,
                         host.line, host.place, host.address, host.times_cut) != 0)
      ++lines_[host.line];
  }
}

std::optional<WaitingHost> WaitingRoom::find(HostId host) {
  if (lines_.empty()) return std::nullopt;
  Query found = connection_->query("SELECT * FROM waiting WHERE host = ?", host);
  return found.next() ? std::optional(found.read_row<WaitingHost>()) : std::nullopt;
}

std::vector<WaitingHost> WaitingRoom::take(int64_t line, int64_t most, int64_t last_place) {
  std::vector<WaitingHost> hosts;
  if (!lines_.contains(line)) return hosts;
  for (Query found = connection_->query(
           "SELECT * FROM waiting WHERE line = ? AND place <= ? ORDER BY place", line, last_place);
       std::ssize(hosts) < most && found.next();) {
    hosts.push_back(found.read_row<WaitingHost>());
  }
  for (const WaitingHost& host : hosts)
    connection_->run("DELETE FROM waiting WHERE host = ?", host.host);
  lines_[line] -= std::ssize(hosts);
  if (lines_[line] == 0) lines_.erase(line);
  return hosts;
}

}  // namespace storage
