// Lets hosts that only wait do so on disk, where they take no place from hosts that could work.
#pragma once

#include <mutex>

#include "frontier/schedule.h"
#include "storage/waiting_room.h"

namespace frontier {

// A host is parked while it waits for a time, for its turn at a crowded address, for a slow place,
// or behind the other hosts of a large site. It is recalled, first come first served, as the hosts
// in memory that wait for the same thing become few.
//
// Under the frontier's lock and for the thread that pages, unless noted.
class Parking {
 public:
  Parking(const Policy& policy, Schedule& schedule)
      : policy_(policy),
        schedule_(schedule),
        room_(policy.waiting_room, policy.waiting_room_bytes) {}

  // For any thread.
  bool empty() const { return is_empty_; }

  // If the host only waits, this takes it in and returns true. The caller then evicts it.
  // `others_need_room` says that hosts on disk are waiting to come into memory.
  bool park(const Host& host, Time now, bool others_need_room);
  // Writes down those that were parked, and returns at most `room` whose turn is near. It lets go
  // of the lock meanwhile, and takes them for parked until recalled() is called.
  std::vector<storage::WaitingHost> recall(std::unique_lock<std::mutex>& lock, Time now,
                                           size_t room, bool others_need_room);
  void recalled() { is_empty_ = room_.lines().empty(); }

  // Needs no lock.
  std::optional<storage::WaitingHost> find(storage::HostId id) { return room_.find(id); }

 private:
  int64_t wanted_from(int64_t line, bool others_need_room) const;

  const Policy& policy_;
  Schedule& schedule_;
  storage::WaitingRoom room_;
  std::vector<storage::WaitingHost> arriving_;
  int64_t arrivals_ = 0;
  bool is_empty_ = true;
};

}  // namespace frontier
