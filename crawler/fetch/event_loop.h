// A fetcher thread's event loop: libev, as much of it as libcurl and c-ares need.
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
  // The handler runs after the sockets that are ready have had their turn.
  void post(std::function<void()> handler);

  // Calls `ready` for as long as a socket that someone else owns is ready in a wanted way. To want
  // neither for a while costs no system call.
  struct Readiness {
    bool read = false;
    bool write = false;
  };
  void watch(int socket, Readiness wanted, std::function<void(int, Readiness)> ready);
  // Must come before a socket that was watched is closed.
  void forget(int socket);

  // Rings once, at the earliest time asked for since it last rang. Later times are dropped: whoever
  // is woken asks again for what is still to come.
  class Alarm {
   public:
    Alarm(EventLoop& loop, std::function<void()> ring);
    ~Alarm();
    void ring_by(Clock::time_point time);

   private:
    struct Timer;
    std::unique_ptr<Timer> timer_;
  };

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace crawler::inline fetch
