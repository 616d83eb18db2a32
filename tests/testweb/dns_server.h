// A DNS server on a UDP port of 127.0.0.1 that knows only what a test tells it.
#pragma once

#include <cstdint>
#include <functional>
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
  enum class Family { ipv4, ipv6 };

  // On any free port, unless one is given.
  explicit DnsServer(std::uint16_t port = 0);
  ~DnsServer();

  // A name may have one loopback address of each family.
  void add(const std::string& name, const std::string& address = "127.0.0.1");
  // Questions about this name, or about one family of its addresses, get no answer at all.
  void ignore(const std::string& name);
  void ignore(const std::string& name, Family family);

  // Questions about its IPv4 address get SERVFAIL, until it is added again.
  void fail(const std::string& name);

  // Decides about the names that were not added. It is called on the server's thread.
  struct Verdict {
    std::string address;  // IPv4; empty for no such name
    bool is_ignored = false;
    bool fails = false;  // SERVFAIL for both families
  };
  void answer_others_with(std::function<Verdict(const std::string& name)> rule);

  // "127.0.0.1:5353"
  std::string address() const;
  // How often the IPv4 address of this name was asked for, unless a rule answered.
  int questions(const std::string& name) const;

 private:
  void serve();
  std::optional<std::string> answer(std::string_view query);

  int socket_;
  std::uint16_t port_ = 0;
  mutable std::mutex mutex_;
  std::map<std::string, std::map<Family, std::string>> addresses_;  // in network order
  std::set<std::pair<std::string, Family>> ignored_;
  std::set<std::string> failing_;
  std::map<std::string, int> questions_;
  std::function<Verdict(const std::string&)> rule_;
  std::thread thread_;
};

}  // namespace testweb
