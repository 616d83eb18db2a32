// A fetcher thread: takes leases, checks each against the rules, downloads, and finishes the page.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <vector>

#include "crawler/engine/page_finisher.h"
#include "crawler/fetch/event_loop.h"
#include "crawler/fetch/http_client.h"
#include "crawler/fetch/resolver.h"

namespace crawler {

class Fetcher {
 public:
  using VisitPointer = std::shared_ptr<Visit>;

  // `hand_over` takes the pages that are too large to finish on an event loop.
  Fetcher(const Shared& shared, int fetcher, std::function<void(VisitPointer)> hand_over);

  // Until stop(). Requests that are open then are dropped, and their URLs stay queued.
  void run();

  // From any thread.
  void wake();
  void stop() { loop_.stop(); }

 private:
  void turn();
  void finish_answered();
  void start_leases();
  void start(frontier::Lease lease);
  bool robots_txt_allows(Visit& visit);
  void skip(Visit& visit, storage::Counter reason, std::string why);
  void on_resolved(const VisitPointer& visit, const Resolution& resolution);
  // Adds the user's secrets and the site's cookies.
  void identify(Visit& visit, Request& request);
  void send(const VisitPointer& visit, const std::vector<Address>& addresses);
  void on_response(const VisitPointer& visit, Response response);

  const Shared& shared_;
  const int fetcher_;
  const std::function<void(VisitPointer)> hand_over_;
  EventLoop loop_;
  EventLoop::Alarm alarm_;
  Resolver resolver_;
  HttpClient client_;
  PageFinisher finisher_;
  std::atomic<bool> turn_is_posted_ = false;
  bool is_starting_leases_ = false;
  std::vector<frontier::Lease> leases_;
  std::vector<VisitPointer> answered_;
};

}  // namespace crawler
