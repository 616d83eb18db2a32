// Tells an outage of our own network or name server from hosts that are dead.
//
// When a request fails and nothing of its kind has worked since, the watch tries what cannot fail
// for a host's own reasons: it connects to servers that have lately answered, or looks up a name
// that nobody has, which no cache can answer. If that fails too, the fault is ours.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <stop_token>
#include "crawler/console/console.h"
#include "crawler/fetch/resolver.h"
#include "frontier/frontier.h"

namespace crawler::inline fetch {

// Any thread may call anything.
class NetworkWatch {
 public:
  NetworkWatch(ResolverOptions resolver, bool has_proxy, frontier::Frontier& frontier,
               Console& console);

  // A name server has given a definite answer, or none.
  void note_look_up(std::string_view name, bool was_answered);
  // `peer` is the socket address of a connection that was opened for the request, or empty.
  void note_answer(std::string_view host, std::string_view peer);
  void note_failure();

  // A thread's whole work. It pauses the frontier during an outage, and calls `on_verdict` after
  // each probe. A run that has had no answer at all waits only if `is_worth_waiting` says so.
  void run(const std::stop_token& stop, const std::function<bool()>& is_worth_waiting,
           const std::function<void()>& on_verdict);

  // Whether the failures so far are known to be the hosts' own. If not, a probe is made at once.
  bool is_settled();
  // What was down for too long to wait any more. Otherwise empty.
  std::string given_up_on() const;

 private:
  // The name servers, or the way to the hosts.
  struct Service {
    std::atomic<frontier::Time> worked{};
    std::atomic<frontier::Time> failed{};

    bool is_in_doubt() const { return failed.load() > worked.load(); }
  };

  bool has_doubts() const { return names_.is_in_doubt() || routes_.is_in_doubt(); }
  void note_failure(Service& service);
  // What is down, or nothing.
  std::string_view probe(const std::stop_token& stop, bool is_worth_waiting);
  void wait_through(std::string_view down, frontier::Time last_worked, const std::stop_token& stop);
  bool can_look_up(const std::stop_token& stop);
  bool can_connect(const std::stop_token& stop);

  ResolverOptions resolver_;
  const bool has_proxy_;
  frontier::Frontier& frontier_;
  Console& console_;
  Service names_;
  Service routes_;
  std::atomic<bool> has_had_an_answer_ = false;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  int64_t names_answered_ = 0;
  std::string answered_name_;
  std::string failed_name_;
  struct Peer {
    std::string site;
    std::string address;
  };
  std::deque<Peer> peers_;   // one for a site, the latest first
  bool is_probing_ = false;  // or the network is down
  bool is_urgent_ = false;
  std::string given_up_on_;
};

}  // namespace crawler::inline fetch
