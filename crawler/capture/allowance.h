// Memory that is lent to one page after another.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>

namespace crawler::inline capture {

// Bytes that threads take turns with: many small pages at once, or one that needs them all.
class Allowance {
 public:
  explicit Allowance(size_t bytes) : total_(bytes), free_(bytes) {}
  size_t total() const { return total_; }

  class Share {
   public:
    explicit Share(Allowance& allowance) : allowance_(allowance) {}
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() { give_back(); }

    // Gives back what it has, and waits until it can have this much.
    void take(size_t bytes);
    // Takes the whole allowance. False if it had that already.
    bool take_all();
    size_t bytes() const { return bytes_; }

   private:
    void give_back();

    Allowance& allowance_;
    size_t bytes_ = 0;
  };

 private:
  const size_t total_;
  std::mutex queue_;  // held while waiting, so that small shares cannot starve a large one
  std::mutex mutex_;
  std::condition_variable freed_;
  size_t free_;
};

}  // namespace crawler::inline capture
