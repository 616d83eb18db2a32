// Keeps the process within --memory by what it really holds, since any estimate of a connection or
// an answer can be wrong. The requests and the connections are what gives way.
#pragma once

#include <atomic>
#include <functional>
#include <stop_token>
#include "crawler/job/budget.h"
#include "dedup/admissions.h"
#include "frontier/policy.h"

namespace crawler::inline fetch {

// Near the limit, each new high of the resident size lowers the number of open requests and of kept
// connections, and both recover while it is steady. Past that, the fetchers shed what they have.
// Far from the limit, what is spare is lent to the seen set, which is the first to give it back.
//
// Any thread may call anything.
class MemoryWatch {
 public:
  explicit MemoryWatch(const Budget& budget);

  // A thread's whole work. `on_change` says that the fetchers must shed, or may do more again.
  void run(const std::stop_token& stop, dedup::Admissions& seen,
           const std::function<void()>& on_change);

  frontier::Capacity capacity() const;
  // Each time that this rises, a fetcher is to cut half of its requests, close its idle
  // connections, and call give_back_free_memory().
  int sheddings() const { return sheddings_; }
  static void give_back_free_memory();

  // With a negative number for what has ended.
  void count_requests(int requests) { requests_ += requests; }
  void count_kept(int connections, int64_t bytes);

 private:
  void scale_down(double factor);
  // False if there was nothing to recover.
  bool recover(double share);

  const Budget& budget_;
  std::atomic<int> requests_ = 0;
  std::atomic<int> kept_ = 0;
  std::atomic<int64_t> kept_bytes_ = 0;
  std::atomic<double> most_requests_;
  std::atomic<double> most_kept_bytes_;
  std::atomic<int> sheddings_ = 0;
};

}  // namespace crawler::inline fetch
