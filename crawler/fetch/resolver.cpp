#include "crawler/fetch/resolver.h"

#include <ares.h>
#include <netinet/in.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace crawler::inline fetch {
namespace {

using namespace std::chrono_literals;

constexpr size_t most_addresses = 4;
// Timeouts are checked on a tick, since asking c-ares for the next one walks all its queries.
constexpr auto tick = 100ms;

// A look-up counts against the window for this long at most.
constexpr auto time_in_the_window = 200ms;

// How long a look-up that has one answer waits for the other. The first is RFC 8305's. IPv4 is
// worth more patience, since many machines have no route for IPv6.
constexpr auto wait_for_ipv6 = 50ms;
constexpr auto wait_for_ipv4 = 500ms;
// Unanswered questions outlive their look-ups, and c-ares has only 65,536 ids for them. Past this
// many, IPv6 is not asked about.
constexpr size_t most_open_questions = 16'384;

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

// What c-ares says of one question.
struct Answer {
  enum Kind { pending, found, no_address, no_such_name, failed };

  Kind kind = pending;
  std::vector<Address> addresses;
  std::chrono::seconds lifetime{};
  const char* error = nullptr;
  bool was_repeated = false;

  bool is_conclusive() const { return kind != pending && kind != failed; }
};

Answer answer_of(int status, const ares_addrinfo* info) {
  if (info == nullptr || info->nodes == nullptr) {
    if (status == ARES_ENOTFOUND || status == ARES_EBADNAME) return {.kind = Answer::no_such_name};
    if (status == ARES_ENODATA || status == ARES_SUCCESS) return {.kind = Answer::no_address};
    return {.kind = Answer::failed, .error = ares_strerror(status)};
  }
  Answer answer{.kind = Answer::found,
                .lifetime = std::chrono::seconds(std::clamp(info->nodes->ai_ttl, 300, 3600))};
  for (const ares_addrinfo_node* node = info->nodes; node != nullptr; node = node->ai_next) {
    answer.addresses.push_back(
        node->ai_family == AF_INET
            ? address_of(reinterpret_cast<sockaddr_in*>(node->ai_addr)->sin_addr)
            : address_of(reinterpret_cast<sockaddr_in6*>(node->ai_addr)->sin6_addr));
  }
  return answer;
}

// `take` is called from within c-ares, perhaps before this returns, unless the channel is closed
// first.
void ask(ares_channel channel, const std::string& name, int family,
         std::function<void(Answer)> take) {
  using Take = decltype(take);
  ares_addrinfo_hints hints{};
  hints.ai_family = family;
  hints.ai_flags = ARES_AI_NOSORT;  // Sorting would open a socket for each address.
  const auto answered = [](void* argument, int status, int timeouts, ares_addrinfo* info) {
    const std::unique_ptr<Take> taker(static_cast<Take*>(argument));
    const std::unique_ptr<ares_addrinfo, void (*)(ares_addrinfo*)> owner(info, ares_freeaddrinfo);
    if (status == ARES_EDESTRUCTION) return;
    Answer answer = answer_of(status, info);
    answer.was_repeated = timeouts > 0;
    (*taker)(std::move(answer));
  };
  ares_getaddrinfo(channel, name.c_str(), nullptr, &hints, answered, new Take(std::move(take)));
}

// A final dot keeps the machine's search domains off a name. They would turn a dead public name
// into a host of the local network, and tell that network's servers of it. Only a name of one label
// is meant for them.
std::string name_to_ask(const std::string& host) {
  return !host.contains('.') || host.ends_with('.') ? host : host + '.';
}

// IPv4 first, since a broken IPv6 route costs a whole timeout; but an IPv6 address second, for a
// machine that has nothing else. Sorted, so that the hosts of one server agree on its address.
std::vector<Address> addresses_to_try(std::vector<Address> all, const std::vector<Address>& more) {
  all.insert(all.end(), more.begin(), more.end());
  std::sort(all.begin(), all.end());
  all.erase(std::unique(all.begin(), all.end()), all.end());
  const auto v6 = std::ranges::find_if(all, [](const Address& a) { return a.is_v6(); });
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

void NameCache::forget_if_partial(std::string_view name) {
  const std::lock_guard lock(mutex_);
  Cached* cached = cache_.find(name);
  if (cached != nullptr && cached->resolution.is_partial) cached->expires = {};
}

struct Resolver::LookUp {
  std::string name;
  Done done;  // empty once it has been called
  Answer ipv4;
  Answer ipv6;
  EventLoop::Clock::time_point asked_at;  // of the name servers
};

Resolver::Resolver(EventLoop& loop, NameCache& cache, ResolverOptions options,
                   std::function<void()> on_room)
    : loop_(loop),
      options_(std::move(options)),
      cache_(cache),
      alarm_(loop, [this] { check_timeouts(); }),
      on_room_(std::move(on_room)),
      window_(static_cast<double>(options_.most_at_once)),
      hosts_file_(nullptr, ares_destroy),
      servers_(nullptr, ares_destroy) {}

Resolver::~Resolver() = default;

const FixedAddresses* Resolver::fixed_for(const Url& url) const {
  if (url.host_is_address()) return nullptr;
  for (const FixedAddresses& fixed : options_.fixed) {
    if ((fixed.host == url.host() || fixed.host == "*") &&
        (fixed.port == url.port() || fixed.port == 0)) {
      return &fixed;
    }
  }
  return nullptr;
}

void Resolver::resolve(const Url& url, Done done) {
  const std::string_view host = url.host();
  if (url.host_is_address()) return done({.addresses = {Address::parse(host).value()}});
  if (const FixedAddresses* fixed = fixed_for(url)) return done({.addresses = fixed->addresses});
  if (const auto cached = cache_.find(host)) return done(*cached);
  if (host == "localhost" || host.ends_with(".localhost")) {  // RFC 6761
    const Resolution loopback{.addresses = {*Address::parse("127.0.0.1"), *Address::parse("::1")}};
    cache_.put(host, loopback, 1h);
    return done(loopback);
  }

  if (!servers_) {
    hosts_file_ = open_channel("f");
    servers_ = open_channel("b");
  }
  // An entry in the hosts file stands for both families, so then no server is asked about either.
  const auto look_up = std::make_shared<LookUp>(LookUp{std::string(host), std::move(done)});
  ask(hosts_file_.get(), look_up->name, AF_UNSPEC, [this, look_up](Answer answer) {
    if (answer.kind != Answer::found) {
      waiting_.push_back(look_up);
      return start_look_ups();
    }
    look_up->ipv4 = std::move(answer);
    look_up->ipv6.kind = Answer::no_address;
    conclude(*look_up);
  });
}

void Resolver::start_look_ups() {
  const EventLoop::Clock::time_point now = EventLoop::Clock::now();
  while (!counted_.empty() && counted_.front()->asked_at + time_in_the_window <= now)
    counted_.pop_front();
  while (!waiting_.empty() && static_cast<double>(counted_.size()) < window_) {
    const std::shared_ptr<LookUp> look_up = counted_.emplace_back(std::move(waiting_.front()));
    waiting_.pop_front();
    look_up->asked_at = now;
    ask_servers(look_up);
  }
  if (!waiting_.empty()) alarm_.ring_by(counted_.front()->asked_at + time_in_the_window);
}

void Resolver::start_waiting_look_ups() {
  if (waiting_.empty()) return;
  start_look_ups();
  if (waiting_.empty()) on_room_();
}

void Resolver::ask_servers(const std::shared_ptr<LookUp>& look_up) {
  const std::string name = name_to_ask(look_up->name);
  const auto ask_about = [&](int family, Answer& place) {
    ++open_questions_;
    ask(servers_.get(), name, family, [this, look_up, &place](Answer answer) {
      --open_questions_;
      place = std::move(answer);
      on_answer(look_up);
    });
  };
  if (open_questions_ >= most_open_questions) {
    look_up->ipv6 = {.kind = Answer::failed, .error = "too many questions are unanswered"};
  }
  ask_about(AF_INET, look_up->ipv4);
  if (look_up->ipv6.kind == Answer::pending) ask_about(AF_INET6, look_up->ipv6);
  alarm_.ring_by(EventLoop::Clock::now() + tick);
}

void Resolver::on_answer(const std::shared_ptr<LookUp>& look_up) {
  const Answer::Kind ipv4 = look_up->ipv4.kind;
  const Answer::Kind ipv6 = look_up->ipv6.kind;
  if (ipv4 != Answer::pending && ipv6 != Answer::pending) return conclude(*look_up);
  // The other answer is then the only hope, and gets all its time. Some servers say "no such name"
  // when they mean "no IPv6 address".
  if (ipv4 == Answer::no_address || (ipv4 == Answer::pending && ipv6 != Answer::found)) return;
  const auto due =
      EventLoop::Clock::now() + (ipv4 == Answer::found ? wait_for_ipv6 : wait_for_ipv4);
  half_answered_.emplace(due, look_up);
  alarm_.ring_by(due);
}

// Called again if an answer comes after the wait for it, which then reaches only the cache.
void Resolver::conclude(LookUp& look_up) {
  const Answer& ipv4 = look_up.ipv4;
  const Answer& ipv6 = look_up.ipv6;
  if (!look_up.done && !(ipv4.is_conclusive() && ipv6.is_conclusive())) return;

  Resolution resolution{.addresses = addresses_to_try(ipv4.addresses, ipv6.addresses)};
  std::chrono::milliseconds lifetime = options_.failure_lifetime;
  if (!resolution.addresses.empty()) {
    resolution.is_partial = !ipv4.is_conclusive() || !ipv6.is_conclusive();
    lifetime = ipv4.kind == Answer::found ? ipv4.lifetime : ipv6.lifetime;
  } else if (ipv4.kind == Answer::no_such_name || (ipv4.is_conclusive() && ipv6.is_conclusive())) {
    resolution = {.error = "no such host name", .no_such_name = true};
    lifetime = 1min;
  } else {
    resolution.error = std::string("cannot look up the host name: ") +
                       (ipv4.kind == Answer::failed ? ipv4.error : ipv6.error);
  }
  cache_.put(look_up.name, resolution, lifetime);
  if (!look_up.done) return;
  resolution.is_news = look_up.asked_at != EventLoop::Clock::time_point();
  if (resolution.is_news && (!resolution.addresses.empty() || resolution.no_such_name)) {
    // An answer that came only when asked for again shows that questions are being dropped.
    const double step = ipv4.was_repeated || ipv6.was_repeated ? -1 : 0.125;
    window_ = std::clamp(window_ + step, 1.0, static_cast<double>(options_.most_at_once));
    std::erase_if(counted_, [&](const auto& other) { return other.get() == &look_up; });
  }
  // Not called from here: what it throws could not pass through c-ares.
  loop_.post([done = std::exchange(look_up.done, {}), resolution] { done(resolution); });
}

// `sources` is c-ares's "f" for the hosts file, or "b" for name servers.
Resolver::Channel Resolver::open_channel(std::string sources) {
  static std::once_flag initialised;
  std::call_once(initialised, [] { require(ares_library_init(ARES_LIB_INIT_ALL)); });

  ares_options options{};
  options.lookups = sources.data();
  options.tries = 3;  // Each waits twice as long as the last.
  options.timeout = static_cast<int>(
      std::clamp<std::chrono::milliseconds>(options_.timeout / 7, 50ms, 2s).count());
  options.sock_state_cb_data = this;
  options.sock_state_cb = [](void* self, ares_socket_t socket, int read, int write) {
    auto* resolver = static_cast<Resolver*>(self);
    if (read == 0 && write == 0) return resolver->loop_.forget(socket);
    resolver->loop_.watch(
        socket, {read != 0, write != 0}, [resolver](int ready, EventLoop::Readiness readiness) {
          ares_process_fd(resolver->servers_.get(), readiness.read ? ready : ARES_SOCKET_BAD,
                          readiness.write ? ready : ARES_SOCKET_BAD);
          resolver->start_waiting_look_ups();
        });
  };
  // The machine's search domains belong with its own servers.
  const int no_domains = options_.servers.empty() ? 0 : ARES_OPT_DOMAINS;
  ares_channel opened = nullptr;
  require(ares_init_options(&opened, &options,
                            ARES_OPT_TRIES | ARES_OPT_TIMEOUTMS | ARES_OPT_LOOKUPS |
                                ARES_OPT_SOCK_STATE_CB | no_domains));
  Channel channel(opened, ares_destroy);
  if (!options_.servers.empty())
    require(ares_set_servers_ports_csv(opened, options_.servers.c_str()));
  return channel;
}

void Resolver::check_timeouts() {
  ares_process_fd(servers_.get(), ARES_SOCKET_BAD, ARES_SOCKET_BAD);
  const EventLoop::Clock::time_point now = EventLoop::Clock::now();
  while (!half_answered_.empty() && half_answered_.begin()->first <= now) {
    const auto look_up = half_answered_.extract(half_answered_.begin()).mapped().lock();
    if (look_up) conclude(*look_up);
  }
  start_waiting_look_ups();
  if (!half_answered_.empty()) alarm_.ring_by(half_answered_.begin()->first);
  if (open_questions_ > 0) alarm_.ring_by(now + tick);
}

}  // namespace crawler::inline fetch
