// A DNS server on a UDP port of 127.0.0.1 that knows only what a test tells it.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <thread>

namespace testweb {

// Any other name does not exist. Nothing is ever forwarded. Usable from any thread.
class DnsServer {
 public:
  DnsServer();
  ~DnsServer();

  void add(const std::string& name, const std::string& ipv4_address = "127.0.0.1");
  // Questions about this name get no answer at all.
  void ignore(const std::string& name);

  // Questions about its IPv4 address get SERVFAIL, until it is added again.
  void fail(const std::string& name);

  // "127.0.0.1:5353"
  std::string address() const;
  // How often the IPv4 address of this name was asked for.
  int questions(const std::string& name) const;

 private:
  void serve();
  std::optional<std::string> answer(std::string_view query);

  int socket_;
  std::uint16_t port_ = 0;
  mutable std::mutex mutex_;
  std::map<std::string, std::string> addresses_;  // four bytes each
  std::set<std::string> ignored_;
  std::set<std::string> failing_;
  std::map<std::string, int> questions_;
  std::thread thread_;
};

}  // namespace testweb
