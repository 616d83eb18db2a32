// The hosts that only time or a shared resource keeps from their next request, and which is next.
#pragma once

#include <array>
#include <functional>

#include "frontier/host.h"

namespace frontier {

// What a host's next request needs. Each kind has a line of its own, so that a host which must wait
// for something holds up none that can do without it.
enum class Need : uint8_t {
  nothing,     // it has a connection
  connection,  // a new one, which over TLS costs more than several pages
  address,     // a look-up, and then a connection
  slow_place,  // one of the connections that slow hosts may hold
};

// Within a rank, the host that has been due the longest is next. The hosts of a large site rank
// below all others. While no more connections can be kept, so does a host that has none, against
// those that have. No host waits for ever: a site's size is now and then disregarded, and
// the schedule closes a connection after a turn.
class Lines {
 public:
  // A host that is due already keeps its place.
  void book(Host& host, Time ready, Time now);
  static void cancel(Host& host);
  static Need need_of(const Host& host);

  // The next host that is due, among the first of each line whom `can_go` accepts.
  Host* take(Time now, bool can_keep_more, const std::function<bool(const Host&)>& can_go);

  // The earliest time at the head of a line, of those past `after`.
  Time next_time(Time after = Time::min()) const;
  bool empty() const { return next_time() == Time::max(); }
  // Whether any host without a connection is due.
  bool has_one_to_connect(Time now) const;
  // The first host that the crawl waits for, if it is near the front of its line.
  const Host* first_live(Need need) const;

 private:
  static constexpr size_t needs = 4;

  std::array<Timetable, 2 * needs> lines_;  // by need, and then again for large sites
  uint32_t taken_ = 0;
};

}  // namespace frontier
