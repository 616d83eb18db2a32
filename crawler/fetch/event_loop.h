// A fetcher thread's event loop: Boost.Asio, as much of it as libcurl and c-ares need.
#pragma once

#include <chrono>
#include <functional>
#include <memory>

namespace crawler::inline fetch {

// post() and stop() may be called from any thread; all else from the one in run().
class EventLoop {
 public:
  using Clock = std::chrono::steady_clock;

  EventLoop();
  ~EventLoop();

  // Until stop(), or until a handler throws.
  void run();
  void stop();
  void post(std::function<void()> handler);

  // Calls `ready` for as long as a socket that someone else owns is ready in a wanted way. Wanting
  // neither ends the watch, and must come before the socket is closed.
  struct Readiness {
    bool read = false;
    bool write = false;
  };
  void watch(int socket, Readiness wanted, std::function<void(int, Readiness)> ready);

  // Rings once, at the earliest time asked for since it last rang. Later times are dropped, which
  // saves a system call each: whoever is woken asks again for what is still to come.
  class Alarm {
   public:
    Alarm(EventLoop& loop, std::function<void()> ring);
    ~Alarm();
    void ring_by(Clock::time_point time);

   private:
    struct Timer;
    std::unique_ptr<Timer> timer_;
    std::function<void()> ring_;
    Clock::time_point due_ = Clock::time_point::max();
  };

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace crawler::inline fetch
