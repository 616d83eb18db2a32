// The threads of a run beside the one that commits: fetchers, those for large pages, the pager, the
// seeder, the watchers of the blocklist, the memory and the network and, in a cluster, the one that
// receives links.
#pragma once

#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "crawler/engine/fetcher.h"
#include "crawler/engine/large_pages.h"

namespace crawler::inline engine {

class RunThreads {
 public:
  RunThreads(Shared& shared, std::filesystem::path database, storage::HostQueues& queues);
  ~RunThreads() { stop(); }

  void start();
  // From any thread.
  void wake(int fetcher) { fetchers_[static_cast<size_t>(fetcher)]->wake(); }
  // Rethrows the first failure of any thread.
  void check();
  // Drops the work in hand, and returns when all threads have ended.
  void stop();

 private:
  void spawn(const char* name, std::function<void(const std::stop_token&)> work);
  void page(const std::stop_token& stop);
  // And then the links that earlier rules left out, if the rules have changed.
  void admit_seeds(const std::stop_token& stop);

  Shared& shared_;
  std::filesystem::path database_;
  storage::QueueReader queues_;
  LargePages large_pages_;
  std::vector<std::unique_ptr<Fetcher>> fetchers_;
  std::mutex mutex_;
  std::exception_ptr failure_;
  std::vector<std::jthread> threads_;
};

}  // namespace crawler::inline engine
