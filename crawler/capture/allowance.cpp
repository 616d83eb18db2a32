#include "crawler/capture/allowance.h"

#include <algorithm>
#include <utility>

namespace crawler::inline capture {

void Allowance::Share::take(size_t bytes) {
  give_back();
  const std::lock_guard turn(allowance_.queue_);
  std::unique_lock lock(allowance_.mutex_);
  bytes_ = std::min(bytes, allowance_.total_);
  allowance_.freed_.wait(lock, [&] { return allowance_.free_ >= bytes_; });
  allowance_.free_ -= bytes_;
}

bool Allowance::Share::take_all() {
  if (bytes_ == allowance_.total_) return false;
  take(allowance_.total_);
  return true;
}

void Allowance::Share::give_back() {
  const std::lock_guard lock(allowance_.mutex_);
  allowance_.free_ += std::exchange(bytes_, 0);
  allowance_.freed_.notify_one();
}

}  // namespace crawler::inline capture
