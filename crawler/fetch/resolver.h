// Names to addresses, through c-ares on the event loop: no threads, and no look-up stalls another.
#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "crawler/fetch/event_loop.h"
#include "crawler/fetch/lru_cache.h"
#include "crawler/web/address.h"
#include "crawler/web/url.h"

struct ares_channeldata;

namespace crawler::inline fetch {

struct ResolverOptions {
  std::vector<FixedAddresses> fixed;
  std::string servers;  // "address:port,..."; empty for the system's
  std::chrono::milliseconds timeout{};
  // How long a look-up that got no answer is remembered.
  std::chrono::milliseconds failure_lifetime{};
  size_t most_at_once = 8;  // look-ups, unless their answers are late
};

struct Resolution {
  std::vector<Address> addresses;  // in the order to try them
  std::string error;               // when there are none
  bool no_such_name = false;       // a server said so, which shows that the network is up
  bool is_partial = false;         // the question about IPv4 or about IPv6 has had no answer
  bool is_news = false;            // it has just come from the name servers, or has failed to
};

// The answers that the resolvers of all threads have had. Any thread may call anything.
class NameCache {
 public:
  explicit NameCache(size_t bytes) : cache_(bytes) {}

  std::optional<Resolution> find(std::string_view name);
  void put(std::string_view name, const Resolution& resolution, std::chrono::milliseconds lifetime);
  // Puts an address that works ahead of those that did not.
  void prefer(std::string_view name, const Address& address);
  // For when no address works: one of the missing family may.
  void forget_if_partial(std::string_view name);

 private:
  struct Cached {
    Resolution resolution;
    EventLoop::Clock::time_point expires;
  };

  std::mutex mutex_;
  LruCache<Cached> cache_;
};

// For the thread of its event loop. It asks about IPv4 and IPv6 apart, since either question may
// fail or go unanswered alone.
//
// So that a small resolver is not flooded, only so many look-ups are under way at once, and fewer
// while questions must be repeated. One that is late or has failed stops counting after a moment,
// so that dead names do not hold up the rest.
class Resolver {
 public:
  using Done = std::function<void(const Resolution&)>;

  Resolver(
      EventLoop& loop, NameCache& cache, ResolverOptions options,
      std::function<void()> on_room = [] {});
  ~Resolver();

  // Calls `done` before returning if the answer is at hand, else from the loop.
  void resolve(const Url& url, Done done);
  // False while look-ups wait for their turn. `on_room` is called when that ends.
  bool has_room() const { return waiting_.empty(); }
  // Whether --resolve gives the addresses of the URL's host.
  bool is_fixed(const Url& url) const { return fixed_for(url) != nullptr; }

  // As in NameCache.
  void forget_if_partial(const Url& url) { cache_.forget_if_partial(url.host()); }
  void prefer(const Url& url, const Address& address) { cache_.prefer(url.host(), address); }

 private:
  struct LookUp;

  using Channel = std::unique_ptr<ares_channeldata, void (*)(ares_channeldata*)>;

  const FixedAddresses* fixed_for(const Url& url) const;
  Channel open_channel(std::string sources);
  void start_look_ups();
  void start_waiting_look_ups();
  void ask_servers(const std::shared_ptr<LookUp>& look_up);
  void on_answer(const std::shared_ptr<LookUp>& look_up);
  void conclude(LookUp& look_up);
  void check_timeouts();

  EventLoop& loop_;
  ResolverOptions options_;
  NameCache& cache_;
  EventLoop::Alarm alarm_;
  // Look-ups that have one answer, by when they stop waiting for the other.
  std::multimap<EventLoop::Clock::time_point, std::weak_ptr<LookUp>> half_answered_;
  std::function<void()> on_room_;
  std::deque<std::shared_ptr<LookUp>> waiting_;
  std::deque<std::shared_ptr<LookUp>> counted_;  // those under way that count, the oldest first
  double window_;                                // how many may
  size_t open_questions_ = 0;
  Channel hosts_file_;
  Channel servers_;
};

}  // namespace crawler::inline fetch
