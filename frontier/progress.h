// What holds a crawl back at one moment.
#pragma once

#include <string>

#include "frontier/schedule.h"

namespace frontier {

enum class Bottleneck {
  none,
  delay,
  crawl_delay,
  slowed,
  back_off,
  address,
  connections,
  slow_hosts,
  look_ups,
  handshakes,
  processor,
  memory,
  disk,
  outage,
  cluster
};

struct Progress {
  int open = 0;
  size_t hosts = 0;  // that the crawl is working on
  Bottleneck bottleneck = Bottleneck::none;
  Duration wait{};  // the gap or pause behind the bottleneck
  std::string url;  // of the host that it concerns
};

// What the hosts in line are waiting for, when nothing keeps the frontier from giving out leases.
Progress progress_of(const Schedule& schedule, bool can_look_up, Time now);

}  // namespace frontier
