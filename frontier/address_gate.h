// Politeness by address: many host names on one server share a limit.
#pragma once

#include <list>
#include <map>
#include <unordered_map>

#include "frontier/host.h"

namespace frontier {

// A request holds a place at its address until it has ended and its host's delay has passed, so
// one number bounds both the requests open there and their rate.
class AddressGate {
 public:
  // Takes a place at host.address, or else puts the host in line for one.
  bool enter(Host& host);
  void leave_at(uint64_t address, Time time) { leaving_.emplace(time, address); }

  // Frees the places that are due. `wake` gets hosts from the line, until it returns true for one
  // that can take the place at once.
  template <class Wake>
  void advance(Time now, Wake wake) {
    while (!leaving_.empty() && leaving_.begin()->first <= now) {
      const auto found = addresses_.find(leaving_.begin()->second);
      leaving_.erase(leaving_.begin());
      Address& address = found->second;
      --address.taken;
      while (!address.line.empty()) {
        Host& host = *address.line.front();
        address.line.pop_front();
        host.waits_for_address = false;
        --waiting_;
        // The last to leave wakes everyone, since nobody would be left to do it.
        if (wake(host) && address.taken > 0) break;
      }
      if (address.taken == 0) addresses_.erase(found);
    }
  }

  // When advance() may next let a host through.
  Time next_change() const {
    return waiting_ == 0 || leaving_.empty() ? Time::max() : leaving_.begin()->first;
  }

 private:
  struct Address {
    int taken = 0;
    std::list<Host*> line;
  };

  std::unordered_map<uint64_t, Address> addresses_;
  std::multimap<Time, uint64_t> leaving_;
  size_t waiting_ = 0;
};

inline bool AddressGate::enter(Host& host) {
  Address& address = addresses_[host.address];
  if (address.taken < std::max(per_address, host.pace.politeness().per_host)) {
    ++address.taken;
    return true;
  }
  if (!host.waits_for_address) {
    host.waits_for_address = true;
    address.line.push_back(&host);
    ++waiting_;
  }
  return false;
}

}  // namespace frontier
