// Serves a crawl's figures on loopback, in Prometheus's text format, from a thread of its own.
#pragma once

#include <memory>

#include "crawler/engine/crawl.h"

namespace crawler::inline ui {

class MetricsServer {
 public:
  // Port 0 is any that is free. Throws if it cannot listen.
  explicit MetricsServer(uint16_t port);
  ~MetricsServer();

  uint16_t port() const;
  // What requests get from now on. A counter never falls: it waits for the count to catch up.
  void publish(const RunStatus& status);

 private:
  struct State;
  std::unique_ptr<State> state_;
  storage::Counters highest_;
};

}  // namespace crawler::inline ui
