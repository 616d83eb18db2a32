#include "crawler/cli/signals.h"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <thread>

namespace crawler::inline cli {
namespace {

std::atomic<int> exit_status = 0;

}  // namespace

std::stop_token stop_on_signals(std::chrono::milliseconds time_to_save) {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  const std::stop_source source;
  std::thread([signals, source, time_to_save] {
    int first = 0;
    sigwait(&signals, &first);
    exit_status = 128 + first;
    source.request_stop();
    const timespec patience{.tv_sec = time_to_save.count() / 1000,
                            .tv_nsec = time_to_save.count() % 1000 * 1'000'000};
    while (sigtimedwait(&signals, nullptr, &patience) < 0 && errno == EINTR) {
      // The process was suspended and continued, which is no second signal.
    }
    ::_exit(exit_status);
  }).detach();
  return source.get_token();
}

int signal_exit_status() {
  return exit_status;
}

}  // namespace crawler::inline cli
