// The pages that would stall a fetcher's event loop, and wait for a thread of their own.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <stop_token>
#include "crawler/engine/page_finisher.h"

namespace crawler::inline engine {

// Each page still holds its lease, and that bounds the queue.
class LargePages {
 public:
  using Page = std::function<void(PageFinisher&)>;

  void add(Page page) {
    const std::lock_guard lock(mutex_);
    pages_.push_back(std::move(page));
    arrived_.notify_one();
  }

  // A thread's whole work.
  void work(Shared& shared, const std::stop_token& stop) {
    while (const Page page = next(stop)) {
      // Made anew for each page, so that an idle thread holds no memory.
      PageFinisher finisher(shared, PageFinisher::Thread::large_pages);
      page(finisher);
    }
  }

 private:
  Page next(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    arrived_.wait(lock, stop, [&] { return !pages_.empty(); });
    if (stop.stop_requested()) return nullptr;
    Page page = std::move(pages_.front());
    pages_.pop_front();
    return page;
  }

  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::deque<Page> pages_;
};

}  // namespace crawler::inline engine
