// The one way to the network. Every request passes, in this order: the rules, the look-up and the
// address guard, robots.txt, its turn at the address, secrets and cookies, and the transfer.
#pragma once

#include "crawler/fetch/cookies.h"
#include "crawler/fetch/http_client.h"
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
  Gateway(EventLoop& loop, Uplink& uplink, const Budget& budget,
          std::function<void(const FetchPointer&)> done);

  // The request goes out at the next flush(). Either call may call `done`.
  void send(const FetchPointer& fetch);
  void flush() { client_.flush(); }

 private:
  void on_resolved(const FetchPointer& fetch, const Resolution& resolution);
  // The answer that stands in for a request which cannot go to these addresses.
  std::optional<Response> guard(const Fetch& fetch, const Resolution& resolution);
  Request request_for(Fetch& fetch);
  void on_response(const FetchPointer& fetch, Response response);
  void give_back(const FetchPointer& fetch, Passage passage);

  EventLoop& loop_;
  Uplink& uplink_;
  const int slots_in_a_pool_;
  const std::function<void(const FetchPointer&)> done_;
  Resolver resolver_;
  HttpClient client_;
  bool is_sending_ = false;
};

}  // namespace crawler::inline fetch
