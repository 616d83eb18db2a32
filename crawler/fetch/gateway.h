// The one way to the network. Every request passes, in this order: the rules, the look-up and the
// address guard, its turn at the address, robots.txt, secrets and cookies, and the transfer.
#pragma once

#include <map>
#include "crawler/fetch/cookies.h"
#include "crawler/fetch/http_client.h"
#include "crawler/fetch/network_watch.h"
#include "crawler/fetch/robots_cache.h"
#include "crawler/job/budget.h"
#include "crawler/rules/current_rules.h"
#include "frontier/frontier.h"

namespace crawler::inline fetch {

// What the gateways of all threads share. Each part is thread-safe.
struct Uplink {
  Uplink(const Settings& job_settings, const Budget& budget, const CurrentRules& current_rules,
         frontier::Frontier& job_frontier, storage::SiteStore& store, storage::SpoolSpace& spools,
         Console& messages);

  const Settings& settings;
  const CurrentRules& rules;
  frontier::Frontier& frontier;  // it keeps each host's pace
  Console& console;
  MemoryWatch memory;
  NetworkWatch network;
  Transport transport;
  NameCache names;
  RobotsCache robots;
  CookieJars cookies;
};

// For the thread of its event loop.
class Gateway {
 public:
  using FetchPointer = std::shared_ptr<Fetch>;

  // `done` gets each fetch back once, with its passage set and its lease still to be returned.
  // `on_room` says that capacity() has grown.
  Gateway(
      EventLoop& loop, Uplink& uplink, const Budget& budget,
      std::function<void(const FetchPointer&)> done, std::function<void()> on_room = [] {});

  frontier::Capacity capacity() const;
  // The request goes out at the next flush(). Either call may call `done`.
  void send(const FetchPointer& fetch);
  void flush();

 private:
  // A fetch that has not been given back. `sent_as` is its URL in the HTTP client, once it is
  // there.
  struct Open {
    FetchPointer fetch;
    const Url* sent_as = nullptr;
  };
  using Number = uint64_t;  // in the order in which they came

  void on_resolved(Number number, const Resolution& resolution);
  // The answer that stands in for a request which cannot go to these addresses.
  std::optional<Response> guard(const Fetch& fetch, const Resolution& resolution);
  // Nothing if robots.txt allows it.
  std::optional<Passage> ask_robots_txt(Fetch& fetch);
  Request request_for(Fetch& fetch);
  void on_response(Number number, Response response);
  void give_back(Number number, Passage passage);

  // Gives a fetch back unanswered, to be made again.
  void cut(Number number, HttpClient::Spare spare);
  void cut_the_slow();
  void shed_if_told();

  EventLoop& loop_;
  Uplink& uplink_;
  const int slots_in_a_pool_;
  const std::function<void(const FetchPointer&)> done_;
  std::map<Number, Open> open_;
  Number last_number_ = 0;
  Resolver resolver_;
  HttpClient client_;
  EventLoop::Alarm patience_alarm_;
  int sheddings_ = 0;
  bool is_sending_ = false;
};

}  // namespace crawler::inline fetch
