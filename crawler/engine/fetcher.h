// A fetcher thread: it takes leases, and leads each of them along the way of a page.
#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <vector>
#include "crawler/engine/large_pages.h"

namespace crawler::inline engine {

class Fetcher {
 public:
  // `number` is the one by which the frontier knows it.
  Fetcher(Shared& shared, int number, LargePages& large_pages);

  // Until stop(). Requests that are open then are dropped, and their URLs stay queued.
  void run();

  // From any thread.
  void wake();
  void stop() { loop_.stop(); }

 private:
  using VisitPointer = std::shared_ptr<Visit>;

  void advance(const VisitPointer& visit, PageFinisher& finisher);
  // True if the visit has its final answer. If not, its lease has been given back.
  bool free_the_host(Visit& visit);
  void skip(Visit& visit);
  VisitPointer visit_for(frontier::Lease lease);

  void turn();
  void start_leases();
  void read_answers();

  Shared& shared_;
  const int number_;
  LargePages& large_pages_;
  EventLoop loop_;
  EventLoop::Alarm alarm_;
  Gateway gateway_;
  PageFinisher finisher_;
  std::atomic<bool> turn_is_posted_ = false;
  std::vector<frontier::Lease> leases_;
  std::deque<VisitPointer> answered_;
};

}  // namespace crawler::inline engine
