// Wakes one thread. A ring that comes while it is awake ends its next wait at once.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <utility>

namespace crawler::inline commit {

class Doorbell {
 public:
  void ring() {
    const std::lock_guard lock(mutex_);
    if (!std::exchange(has_rung_, true)) rung_.notify_one();
  }
  void wait_until(std::chrono::steady_clock::time_point time) {
    std::unique_lock lock(mutex_);
    rung_.wait_until(lock, time, [this] { return std::exchange(has_rung_, false); });
  }

 private:
  std::mutex mutex_;
  std::condition_variable rung_;
  bool has_rung_ = false;
};

}  // namespace crawler::inline commit
