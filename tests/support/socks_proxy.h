// A SOCKS5 proxy for tests.
#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/port.h"

namespace tests {

// Passes every connection to one port of 127.0.0.1, whatever host it names, so it can lead nowhere
// else. Its clients must have gone before it is destroyed.
class SocksProxy {
 public:
  explicit SocksProxy(std::uint16_t upstream_port);
  ~SocksProxy();

  // "127.0.0.1:1080"
  std::string host() const { return "127.0.0.1:" + std::to_string(port_.number); }
  // The name or IPv4 address that each connection asked for.
  std::vector<std::string> destinations() const;

 private:
  void serve(int client);

  std::uint16_t upstream_port_;
  ReservedPort port_;
  mutable std::mutex mutex_;
  std::vector<std::string> destinations_;
  std::jthread acceptor_;
};

}  // namespace tests
