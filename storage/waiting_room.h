// Hosts that have URLs to fetch and are only waiting, in a temporary database. It lasts for one
// run: the next finds them again in the queues. One thread at a time.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "storage/rows.h"
#include "storage/sqlite.h"

namespace storage {

struct WaitingHost {
  HostId host = 0;
  int64_t line = 0;   // what it waits for
  int64_t place = 0;  // orders a line, lowest first
  // What the run has learnt of it, and the job does not store.
  int64_t address = 0;
  int times_cut = 0;

  void columns(this auto& self, auto column) {
    column("host", self.host), column("line", self.line), column("place", self.place);
    column("address", self.address), column("times_cut", self.times_cut);
  }
};

class WaitingRoom {
 public:
  // The file is made when the first host comes.
  WaitingRoom(std::filesystem::path file, size_t memory)
      : file_(std::move(file)), memory_(memory) {}

  // A host that is there already keeps its place.
  void add(std::span<const WaitingHost> hosts);
  std::optional<WaitingHost> find(HostId host);
  // Removes the first hosts of a line, up to a place.
  std::vector<WaitingHost> take(int64_t line, int64_t most, int64_t last_place = INT64_MAX);

  // How many hosts there are in each line that has any.
  const std::unordered_map<int64_t, int64_t>& lines() const { return lines_; }

 private:
  std::filesystem::path file_;
  size_t memory_;
  std::optional<Connection> connection_;
  std::unordered_map<int64_t, int64_t> lines_;
};

}  // namespace storage
