// Names to addresses, through c-ares on the event loop: no threads, and no look-up stalls another.
#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "crawler/fetch/event_loop.h"
#include "crawler/fetch/lru_cache.h"
#include "crawler/web/address.h"
#include "crawler/web/url.h"

struct ares_channeldata;

namespace crawler {

// One --resolve: the addresses to use for a host. "*" is any host, and port 0 any port.
struct FixedAddresses {
  std::string host;
  uint16_t port = 0;
  std::vector<Address> addresses;
};

struct ResolverOptions {
  std::vector<FixedAddresses> fixed;
  std::string servers;  // "address:port,..."; empty for the system's
  std::chrono::milliseconds timeout{};
  // How long a look-up that got no answer is remembered.
  std::chrono::milliseconds failure_lifetime{};
};

struct Resolution {
  std::vector<Address> addresses;  // in the order to try them
  std::string error;               // when there are none
  bool no_such_name = false;       // a server said so, which shows that the network is up
};

// The answers that the resolvers of all threads have had. Any thread may call anything.
class NameCache {
 public:
  explicit NameCache(size_t bytes) : cache_(bytes) {}

  std::optional<Resolution> find(std::string_view name);
  void put(std::string_view name, const Resolution& resolution, std::chrono::milliseconds lifetime);
  // Puts an address that works ahead of those that did not.
  void prefer(std::string_view name, const Address& address);

 private:
  struct Cached {
    Resolution resolution;
    EventLoop::Clock::time_point expires;
  };

  std::mutex mutex_;
  LruCache<Cached> cache_;
};

// For the thread of its event loop.
class Resolver {
 public:
  using Done = std::function<void(const Resolution&)>;

  Resolver(EventLoop& loop, NameCache& cache, ResolverOptions options);
  ~Resolver();

  // Calls `done` before returning if the answer is at hand, else from the loop.
  void resolve(const Url& url, Done done);
  // Puts an address that works ahead of those that did not.
  void prefer(const Url& url, const Address& address) { cache_.prefer(url.host(), address); }

 private:
  struct LookUp;

  void open_channel();
  void check_timeouts();

  EventLoop& loop_;
  ResolverOptions options_;
  NameCache& cache_;
  EventLoop::Alarm alarm_;
  ares_channeldata* channel_ = nullptr;
};

}  // namespace crawler
