// A thread that does a part of another thread's work beside it, one task after another.
#pragma once

#include <pthread.h>
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

namespace crawler::inline commit {

// For one owner. It is started by the first task, and finishes them all before it ends.
class SideThread {
 public:
  explicit SideThread(const char* name) : name_(name) {}

  std::future<void> run(std::move_only_function<void()> work) {
    const std::lock_guard lock(mutex_);
    if (!thread_.joinable())
      thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
    arrived_.notify_one();
    return tasks_.emplace_back(std::move(work)).get_future();
  }

 private:
  void serve(const std::stop_token& stop) {
    ::pthread_setname_np(::pthread_self(), name_);
    std::unique_lock lock(mutex_);
    while (arrived_.wait(lock, stop, [this] { return !tasks_.empty(); })) {
      std::packaged_task<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      std::exchange(task, {})();
      lock.lock();
    }
  }

  const char* name_;
  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::deque<std::packaged_task<void()>> tasks_;
  std::jthread thread_;
};

}  // namespace crawler::inline commit
