// For LD_PRELOAD: counts how often a mutex is taken, and how often and how long a thread must wait
// for one. At the exit it writes "locks TAKEN WAITS SECONDS" to standard error.
#include <dlfcn.h>
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <cstdio>

namespace {

using Clock = std::chrono::steady_clock;

struct Totals {
  std::atomic<long> taken;
  std::atomic<long> waits;
  std::atomic<Clock::rep> waited;

  ~Totals() {
    std::fprintf(stderr, "locks %ld %ld %f\n", taken.load(), waits.load(),
                 std::chrono::duration<double>(Clock::duration(waited)).count());
  }
} totals;

}  // namespace

extern "C" int pthread_mutex_lock(pthread_mutex_t* mutex) {
  static const auto lock =
      reinterpret_cast<int (*)(pthread_mutex_t*)>(dlsym(RTLD_NEXT, "pthread_mutex_lock"));
  totals.taken.fetch_add(1, std::memory_order_relaxed);
  if (pthread_mutex_trylock(mutex) == 0) return 0;
  const Clock::time_point start = Clock::now();
  const int status = lock(mutex);
  ++totals.waits;
  totals.waited += (Clock::now() - start).count();
  return status;
}
