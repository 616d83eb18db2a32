// A web of named sites with its DNS, where sound sites stand beside troublesome hosts. A host's
// name says which it is, as in "hanging-7.test".
#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "tests/testweb/dns_server.h"
#include "tests/testweb/server.h"

namespace testweb {

enum class Kind {
  sound,     // each is a site of its own, on an address of its own
  crowded,   // the same, but all on one address
  endless,   // every page links to new subdomains of its site, each on another address
  hanging,   // it accepts a connection, and never answers
  dripping,  // it has no robots.txt, and sends its pages at two bytes a second
  refusing,  // nothing listens on its port
  silent,    // questions about its name get no answer
};

class BroadWeb {
 public:
  struct Options {
    std::uint64_t pages = 10;  // on each site
    std::size_t page_bytes = 1024;
    std::chrono::milliseconds latency{0};
  };
  explicit BroadWeb(const Options& options);

  // The home page of a host.
  std::string url(Kind kind, std::uint32_t number) const;
  // Those of the first `count` hosts of a kind, a line for each.
  std::string seeds(Kind kind, std::uint32_t count) const;
  std::string dns_address() const { return dns_.address(); }

  // Each request for a page of a sound site counts.
  std::uint64_t sound_pages_served() const { return sound_pages_; }
  // While DNS is down, every question gets SERVFAIL, or no answer at all.
  enum class Dns { up, failing, silent };
  void set_dns(Dns state) { dns_state_ = state; }

 private:
  Reply answer(const Request& request);
  DnsServer::Verdict look_up(const std::string& name);

  const Handler site_;
  std::atomic<std::uint64_t> sound_pages_ = 0;
  std::atomic<Dns> dns_state_ = Dns::up;
  std::uint32_t subdomains_ = 0;
  DnsServer dns_;
  Server server_;
};

}  // namespace testweb
