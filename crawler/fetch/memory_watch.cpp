#include "crawler/fetch/memory_watch.h"

#include <malloc.h>
#include <unistd.h>
#include <algorithm>
#include <charconv>
#include <condition_variable>
#include "storage/file.h"

namespace crawler::inline fetch {

namespace {

using namespace std::chrono_literals;
using frontier::Clock;
using Seconds = std::chrono::duration<double>;

// Shares of --memory.
constexpr double lends_up_to = 0.76;
constexpr double slows_down_at = 0.80;
constexpr double stops_recovering_at = 0.86;
constexpr double sheds_at = 0.90;
constexpr double new_high = 0.01;

// No thread fills memory faster. It says how soon the next look is needed.
constexpr double bytes_a_second = 1e9;

double resident_bytes(const storage::File& statm) {
  std::array<char, 128> text{};
  statm.read_at(0, text);
  const char* second_number = std::ranges::find(text, ' ') + 1;
  uint64_t pages = 0;
  std::from_chars(second_number, text.end(), pages);
  return static_cast<double>(pages * static_cast<uint64_t>(::getpagesize()));
}

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool is_sanitised = true;  // Most of the memory is then the sanitiser's.
#else
constexpr bool is_sanitised = false;
#endif

}  // namespace

MemoryWatch::MemoryWatch(const Budget& budget)
    : budget_(budget),
      most_requests_(budget.connections),
      most_kept_bytes_(static_cast<double>(budget.kept_bytes)) {}

void MemoryWatch::give_back_free_memory() {
  ::malloc_trim(0);
}

void MemoryWatch::count_kept(int connections, int64_t bytes) {
  kept_ += connections;
  kept_bytes_ += bytes;
}

frontier::Capacity MemoryWatch::capacity() const {
  using enum frontier::Capacity::Keeping;
  const double fill = std::max(static_cast<double>(kept_bytes_) / (most_kept_bytes_ + 1),
                               static_cast<double>(kept_) / budget_.kept_connections);
  return {.requests = static_cast<int>(most_requests_),
          .keeping = fill < 0.9 ? more : (fill < 1 ? as_many : none)};
}

void MemoryWatch::scale_down(double factor) {
  most_requests_ =
      std::max<double>(std::min<double>(most_requests_, requests_) * factor, budget_.threads);
  most_kept_bytes_ = std::min<double>(most_kept_bytes_, static_cast<double>(kept_bytes_)) * factor;
}

bool MemoryWatch::recover(double share) {
  const auto raise = [share](std::atomic<double>& most, double usual) {
    return most.exchange(std::min(most + share * usual, usual)) < usual;
  };
  raise(most_kept_bytes_, static_cast<double>(budget_.kept_bytes));
  return raise(most_requests_, budget_.connections);
}

void MemoryWatch::run(const std::stop_token& stop, dedup::Admissions& seen,
                      const std::function<void()>& on_change) {
  const std::filesystem::path figures = "/proc/self/statm";
  if (is_sanitised || !std::filesystem::exists(figures)) return;
  const storage::File statm = storage::File::open_to_read(figures);
  const auto limit = static_cast<double>(budget_.limit);
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  double high = 0;  // the share of the limit at which the requests were last scaled down
  frontier::Time trim_at = frontier::Time::max();
  frontier::Time shed_at;
  frontier::Time lend_at = Clock::now() + 5s;
  while (!stop.stop_requested()) {
    const double share = resident_bytes(statm) / limit;
    const frontier::Time now = Clock::now();
    // The loan is what gives way first.
    const bool has_lent = seen.has_borrowed_memory();
    if (has_lent && share > stops_recovering_at) {
      seen.give_back_memory();
      lend_at = now + 1min;
      continue;
    }
    if (now >= lend_at) {
      seen.offer_memory(static_cast<size_t>(std::max(lends_up_to - share, 0.0) * limit));
      lend_at = now + 5s;
    }
    const Seconds pause = std::clamp<Seconds>(
        Seconds((sheds_at - share) * limit / (bytes_a_second * budget_.threads)), 1ms, 100ms);
    high = std::max(std::min(high, share), slows_down_at);
    const bool is_new_high = !has_lent && share > high + new_high;
    if (is_new_high) high = share;
    if (share > sheds_at && (is_new_high || now > shed_at + 1s)) {
      shed_at = now;
      scale_down(0.5);
      ++sheddings_;
      on_change();
    } else if (is_new_high) {
      scale_down(0.8);
      trim_at = std::min(trim_at, now + 250ms);  // by when some connections have closed
    } else if (share < stops_recovering_at && recover(pause / (share < slows_down_at ? 4s : 20s))) {
      on_change();
    }
    if (now >= trim_at) {
      give_back_free_memory();
      trim_at = share < stops_recovering_at ? frontier::Time::max() : now + 1s;
    }
    never.wait_for(lock, stop, pause, [] { return false; });
  }
}

}  // namespace crawler::inline fetch
