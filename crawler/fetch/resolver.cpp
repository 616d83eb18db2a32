#include "crawler/fetch/resolver.h"

#include <ares.h>
#include <netinet/in.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <utility>

namespace crawler {
namespace {

using namespace std::chrono_literals;

constexpr size_t most_addresses = 4;
// Timeouts are checked on a tick, since asking c-ares for the next one walks all its queries.
constexpr auto tick = 100ms;

void require(int status) {
  if (status != ARES_SUCCESS) {
    throw std::runtime_error(std::string("cannot set up name resolution: ") +
                             ares_strerror(status));
  }
}

template <class T>
Address address_of(const T& raw) {
  return Address::from_bytes({reinterpret_cast<const uint8_t*>(&raw), sizeof(raw)});
}

// IPv4 first, since a broken IPv6 route costs a whole timeout; but an IPv6 address second, for a
// machine that has nothing else. Sorted, so that the hosts of one server agree on its address.
std::vector<Address> addresses_to_try(const ares_addrinfo& found) {
  std::vector<Address> all;
  for (const ares_addrinfo_node* node = found.nodes; node != nullptr; node = node->ai_next) {
    all.push_back(node->ai_family == AF_INET
                      ? address_of(reinterpret_cast<sockaddr_in*>(node->ai_addr)->sin_addr)
                      : address_of(reinterpret_cast<sockaddr_in6*>(node->ai_addr)->sin6_addr));
  }
  std::sort(all.begin(), all.end());
  all.erase(std::unique(all.begin(), all.end()), all.end());
  const auto v6 = std::find_if(all.begin(), all.end(), [](const Address& a) { return a.is_v6(); });
  if (v6 != all.begin() && v6 != all.end()) std::rotate(all.begin() + 1, v6, v6 + 1);
  all.resize(std::min(all.size(), most_addresses));
  all.shrink_to_fit();
  return all;
}

}  // namespace

std::optional<Resolution> NameCache::find(std::string_view name) {
  const std::lock_guard lock(mutex_);
  const Cached* cached = cache_.find(name);
  if (cached == nullptr || cached->expires <= EventLoop::Clock::now()) return std::nullopt;
  return cached->resolution;
}

void NameCache::put(std::string_view name, const Resolution& resolution,
                    std::chrono::milliseconds lifetime) {
  const std::lock_guard lock(mutex_);
  cache_.put(name, {resolution, EventLoop::Clock::now() + lifetime}, 96);
}

void NameCache::prefer(std::string_view name, const Address& address) {
  const std::lock_guard lock(mutex_);
  if (Cached* cached = cache_.find(name)) {
    std::vector<Address>& addresses = cached->resolution.addresses;
    std::stable_partition(addresses.begin(), addresses.end(),
                          [&](const Address& other) { return other == address; });
  }
}

struct Resolver::LookUp {
  Resolver& resolver;
  std::string name;
  Done done;
  int family = AF_UNSPEC;

  static void ask(std::unique_ptr<LookUp> look_up) {
    ares_addrinfo_hints hints{};
    hints.ai_family = look_up->family;
    hints.ai_flags = ARES_AI_NOSORT;  // Sorting would open a socket for each address.
    const Resolver& resolver = look_up->resolver;
    const std::string name = look_up->name;
    ares_getaddrinfo(resolver.channel_, name.c_str(), nullptr, &hints, &answered,
                     look_up.release());
  }

  static void answered(void* self, int status, int /*timeouts*/, ares_addrinfo* answer) {
    std::unique_ptr<LookUp> look_up(static_cast<LookUp*>(self));
    const std::unique_ptr<ares_addrinfo, void (*)(ares_addrinfo*)> found(answer, ares_freeaddrinfo);
    if (status == ARES_EDESTRUCTION) return;
    // Of two answers, c-ares reports the later. "No IPv6 address" may hide a passing failure.
    if (status == ARES_ENODATA && std::exchange(look_up->family, AF_INET) == AF_UNSPEC)
      return ask(std::move(look_up));

    Resolution resolution;
    std::chrono::milliseconds lifetime = look_up->resolver.options_.failure_lifetime;
    if (found && found->nodes != nullptr) {
      resolution.addresses = addresses_to_try(*found);
      lifetime = std::chrono::seconds(std::clamp(found->nodes->ai_ttl, 300, 3600));
    } else if (status == ARES_ENOTFOUND || status == ARES_ENODATA || status == ARES_EBADNAME) {
      resolution = {.error = "no such host name", .no_such_name = true};
      lifetime = 1min;
    } else {
      resolution.error = std::string("cannot look up the host name: ") + ares_strerror(status);
    }
    look_up->resolver.cache_.put(look_up->name, resolution, lifetime);
    // Not called from here: what it throws could not pass through c-ares.
    look_up->resolver.loop_.post(
        [done = std::move(look_up->done), resolution] { done(resolution); });
  }
};

Resolver::Resolver(EventLoop& loop, NameCache& cache, ResolverOptions options)
    : loop_(loop),
      options_(std::move(options)),
      cache_(cache),
      alarm_(loop, [this] { check_timeouts(); }) {}

Resolver::~Resolver() {
  if (channel_ != nullptr) ares_destroy(channel_);
}

void Resolver::resolve(const Url& url, Done done) {
  const std::string_view host = url.host();
  if (url.host_is_address()) return done({.addresses = {Address::parse(host).value()}});
  for (const FixedAddresses& fixed : options_.fixed) {
    if ((fixed.host == host || fixed.host == "*") &&
        (fixed.port == url.port() || fixed.port == 0)) {
      return done({.addresses = fixed.addresses});
    }
  }
  if (const auto cached = cache_.find(host)) return done(*cached);
  if (host == "localhost" || host.ends_with(".localhost")) {  // RFC 6761
    const Resolution loopback{.addresses = {*Address::parse("127.0.0.1"), *Address::parse("::1")}};
    cache_.put(host, loopback, 1h);
    return done(loopback);
  }

  if (channel_ == nullptr) open_channel();
  LookUp::ask(std::make_unique<LookUp>(LookUp{*this, std::string(host), std::move(done)}));
  alarm_.ring_by(EventLoop::Clock::now() + tick);
}

void Resolver::open_channel() {
  static std::once_flag initialised;
  std::call_once(initialised, [] { require(ares_library_init(ARES_LIB_INIT_ALL)); });

  ares_options options{};
  options.tries = 3;  // Each waits twice as long as the last.
  options.timeout = static_cast<int>(
      std::clamp<std::chrono::milliseconds>(options_.timeout / 7, 50ms, 2s).count());
  options.sock_state_cb_data = this;
  options.sock_state_cb = [](void* self, ares_socket_t socket, int read, int write) {
    auto* resolver = static_cast<Resolver*>(self);
    resolver->loop_.watch(
        socket, {read != 0, write != 0}, [resolver](int ready, EventLoop::Readiness readiness) {
          ares_process_fd(resolver->channel_, readiness.read ? ready : ARES_SOCKET_BAD,
                          readiness.write ? ready : ARES_SOCKET_BAD);
        });
  };
  // The machine's search domains belong with its own servers.
  const int no_domains = options_.servers.empty() ? 0 : ARES_OPT_DOMAINS;
  require(
      ares_init_options(&channel_, &options,
                        ARES_OPT_TRIES | ARES_OPT_TIMEOUTMS | ARES_OPT_SOCK_STATE_CB | no_domains));
  if (!options_.servers.empty()) {
    require(ares_set_servers_ports_csv(channel_, options_.servers.c_str()));
  }
}

void Resolver::check_timeouts() {
  ares_process_fd(channel_, ARES_SOCKET_BAD, ARES_SOCKET_BAD);
  timeval unused{};
  const bool has_queries = ares_timeout(channel_, nullptr, &unused) != nullptr;
  if (has_queries) alarm_.ring_by(EventLoop::Clock::now() + tick);
}

}  // namespace crawler
