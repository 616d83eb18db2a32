#include "crawler/fetch/network_watch.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>
#include <algorithm>
#include <random>
#include "crawler/console/figures.h"
#include "crawler/job/test_limits.h"
#include "crawler/web/site.h"

namespace crawler::inline fetch {

namespace {

using namespace std::chrono_literals;
using frontier::Clock;

// The servers of fewer sites than this may all be down at once, or may have shut us out.
constexpr size_t sites_that_prove_an_outage = 3;
constexpr int64_t names_that_show_an_uplink = 8;
constexpr size_t most_peers = 4;
constexpr auto probe_timeout = 1000ms;

// The error of an attempt to connect, or 0. For a datagram socket it only asks for a route.
int error_in_connecting(const std::string& peer, int type) {
  sockaddr_storage address{};
  peer.copy(reinterpret_cast<char*>(&address), sizeof(address));
  pollfd socket{.fd = ::socket(address.ss_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0),
                .events = POLLOUT};
  int error = 0;
  if (::connect(socket.fd, reinterpret_cast<sockaddr*>(&address),
                static_cast<socklen_t>(peer.size())) != 0)
    error = errno;
  if (socklen_t size = sizeof(error);
      error == EINPROGRESS && ::poll(&socket, 1, probe_timeout.count()) == 1)
    ::getsockopt(socket.fd, SOL_SOCKET, SO_ERROR, &error, &size);
  ::close(socket.fd);
  return error;
}

}  // namespace

NetworkWatch::NetworkWatch(ResolverOptions resolver, bool has_proxy, frontier::Frontier& frontier,
                           Console& console)
    : resolver_(std::move(resolver)),
      has_proxy_(has_proxy),
      frontier_(frontier),
      console_(console) {
  resolver_.fixed.clear();
  resolver_.timeout = 2 * probe_timeout;
}

void NetworkWatch::note_look_up(std::string_view name, bool was_answered) {
  {
    const std::lock_guard lock(mutex_);
    names_answered_ += was_answered && name != answered_name_ ? 1 : 0;
    (was_answered ? answered_name_ : failed_name_) = name;
  }
  if (!was_answered) return note_failure(names_);
  names_.worked = Clock::now();
}

void NetworkWatch::note_answer(std::string_view host, std::string_view peer) {
  routes_.worked = Clock::now();
  has_had_an_answer_ = true;
  if (peer.empty()) return;
  const std::string_view site = registrable_domain(host);
  const std::lock_guard lock(mutex_);
  std::erase_if(peers_,
                [&](const Peer& other) { return other.site == site || other.address == peer; });
  peers_.push_front({std::string(site), std::string(peer)});
  peers_.resize(std::min(peers_.size(), most_peers));
}

void NetworkWatch::note_failure() {
  note_failure(routes_);
}

void NetworkWatch::note_failure(Service& service) {
  const std::lock_guard lock(mutex_);
  service.failed = Clock::now();
  changed_.notify_one();
}

bool NetworkWatch::is_settled() {
  const std::lock_guard lock(mutex_);
  if (is_probing_) return false;
  is_urgent_ = has_doubts();
  if (is_urgent_) changed_.notify_one();
  return !is_urgent_;
}

std::string NetworkWatch::given_up_on() const {
  const std::lock_guard lock(mutex_);
  return given_up_on_;
}

bool NetworkWatch::can_look_up(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const std::string name = answered_name_.empty() ? failed_name_ : answered_name_;
  // Under a domain that is known, since a resolver may serve no other; and under its top level,
  // since that domain's own servers may be what has failed.
  const std::string label = fmt::format("probe-{:08x}.", std::random_device()());
  std::vector names = {label + name, label + name.substr(name.rfind('.', name.size() - 2) + 1)};
  // A container's resolver may know a few names and nothing else, and then it is not down.
  if (names_answered_ > 0 && names_answered_ < names_that_show_an_uplink) names.push_back(name);
  lock.unlock();

  EventLoop loop;
  const std::stop_callback on_stop(stop, [&] { loop.stop(); });
  NameCache cache(0);
  Resolver resolver(loop, cache, resolver_);
  size_t open = names.size();
  bool was_answered = false;
  const auto done = [&](const Resolution& found) {
    was_answered |= found.no_such_name || !found.addresses.empty();
    if (--open == 0 || was_answered) loop.stop();
  };
  for (const std::string& next : names) {
    const std::optional<Url> url = Url::parse("http://" + next);
    url ? resolver.resolve(*url, done) : done({});
  }
  loop.run();
  return was_answered;
}

bool NetworkWatch::can_connect(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const std::deque<Peer> peers = peers_;
  lock.unlock();
  const bool tries_servers = has_proxy_ || peers.size() >= sites_that_prove_an_outage;
  return peers.empty() || std::ranges::any_of(peers, [&](const Peer& peer) {
           if (stop.stop_requested()) return true;
           const int error =
               error_in_connecting(peer.address, tries_servers ? SOCK_STREAM : SOCK_DGRAM);
           return error == 0 || (error == ECONNREFUSED && !has_proxy_);  // A refusal is an answer.
         });
}

std::string_view NetworkWatch::probe(const std::stop_token& stop, bool is_worth_waiting) {
  const frontier::Time start = Clock::now();
  if (!can_connect(stop) && routes_.worked.load() < start)
    return has_proxy_ ? "the proxy" : "the network";
  routes_.worked = start;
  if (!names_.is_in_doubt()) return {};
  const bool works = can_look_up(stop);
  // Without name servers a machine can still crawl what it reaches by address.
  const std::lock_guard lock(mutex_);
  if (!works && (!answered_name_.empty() || (!has_had_an_answer_ && is_worth_waiting)))
    return "name resolution";
  names_.worked = works ? start : Clock::now();
  return {};
}

void NetworkWatch::run(const std::stop_token& stop, const std::function<bool()>& is_worth_waiting,
                       const std::function<void()>& on_verdict) {
  std::unique_lock lock(mutex_);
  // In a busy crawl the next answer soon ends a doubt. Among dead hosts alone, probes stay rare.
  for (auto pause = 500ms;
       changed_.wait(lock, stop, [&] { return has_doubts(); }) && !stop.stop_requested();) {
    changed_.wait_for(lock, stop, pause, [&] { return is_urgent_; });
    is_probing_ = has_doubts();
    is_urgent_ = false;
    pause = is_probing_ ? 4000ms : 500ms;
    const frontier::Time last_worked =
        std::min(routes_.worked.load(), names_.is_in_doubt() ? names_.worked.load() : Clock::now());
    if (is_probing_) {
      lock.unlock();
      const std::string_view down = probe(stop, is_worth_waiting());
      if (!down.empty() && !stop.stop_requested()) wait_through(down, last_worked, stop);
      lock.lock();
    }
    is_probing_ = !given_up_on_.empty();
    on_verdict();
    if (is_probing_) return;
  }
}

void NetworkWatch::wait_through(std::string_view down, frontier::Time last_worked,
                                const std::stop_token& stop) {
  const std::chrono::seconds patience(test_limit("outage", has_had_an_answer_ ? 600 : 60));
  frontier_.begin_outage();
  console_.say(
      fmt::format("Waiting for up to {}, because {} is down.", format_time(patience), down));
  for (const frontier::Time end = Clock::now() + patience; !stop.stop_requested();) {
    std::unique_lock lock(mutex_);
    if (Clock::now() >= end) {
      given_up_on_ = down;
      return;
    }
    changed_.wait_for(lock, stop, probe_timeout, [] { return false; });
    lock.unlock();
    if (!probe(stop, true).empty() || stop.stop_requested()) continue;
    console_.say(fmt::format("Going on, now that {} is back.", down));
    return frontier_.end_outage(last_worked);
  }
}

}  // namespace crawler::inline fetch
