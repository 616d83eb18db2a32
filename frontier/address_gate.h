// Politeness by address: many host names on one server share a limit.
#pragma once

#include <list>
#include <map>
#include <unordered_map>
#include <utility>

#include "frontier/host.h"

namespace frontier {

// A request holds a place at its address until it has ended and its host's delay has passed, so
// one number bounds both the requests open there and their rate.
class AddressGate {
 public:
  // Takes a place at host.address, or else puts the host in line for one.
  bool enter(Host& host);
  void leave_at(uint64_t address, Time time) { leaving_.emplace(time, address); }

  void leave_line(Host& host);
  size_t line_length(uint64_t address) const {
    const auto found = addresses_.find(address);
    return found == addresses_.end() ? 0 : found->second.line.size();
  }
  // Whether any line has shrunk to a short one since the last call.
  bool take_news_of_a_short_line() { return std::exchange(has_short_line_, false); }
  bool has_news_of_a_short_line() const { return has_short_line_; }
  static constexpr size_t short_line = 8;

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
        leave_line(host);
        has_short_line_ |= address.line.size() == short_line || address.line.empty();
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
  bool has_short_line_ = false;
};

inline bool AddressGate::enter(Host& host) {
  Address& address = addresses_[host.address];
  if (address.taken < std::max(per_address, host.pace.politeness().per_host)) {
    ++address.taken;
    return true;
  }
  if (!host.place_at_address) {
    host.place_at_address = address.line.insert(address.line.end(), &host);
    ++waiting_;
  }
  return false;
}

inline void AddressGate::leave_line(Host& host) {
  if (const auto place = std::exchange(host.place_at_address, std::nullopt)) {
    addresses_.at(host.address).line.erase(*place);
    --waiting_;
  }
}

}  // namespace frontier
