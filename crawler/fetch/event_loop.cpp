#include "crawler/fetch/event_loop.h"

#include <utility>  // before Boost 1.74's Asio, which forgets it

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <unordered_map>

namespace crawler::inline fetch {
namespace {

namespace asio = boost::asio;
using Descriptor = asio::posix::basic_stream_descriptor<asio::io_context::executor_type>;
using Readiness = EventLoop::Readiness;

// Pending waits keep it alive: a socket's number is reused while completions for it are queued.
struct Watch : std::enable_shared_from_this<Watch> {
  Watch(asio::io_context& context, int socket) : descriptor(context.get_executor(), socket) {}
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch() { end(); }

  void end() {
    wanted = {};
    if (descriptor.is_open()) descriptor.release();
  }

  void arm() {
    arm(&Readiness::read, Descriptor::wait_read);
    arm(&Readiness::write, Descriptor::wait_write);
  }

  void arm(bool Readiness::* way, Descriptor::wait_type wait) {
    if (!(wanted.*way) || std::exchange(waiting.*way, true)) return;
    descriptor.async_wait(wait, [self = shared_from_this(), way](boost::system::error_code) {
      self->waiting.*way = false;
      if (!(self->wanted.*way)) return;
      Readiness readiness;
      readiness.*way = true;
      // Copied, because the call may replace it.
      const auto call = self->ready;
      call(self->descriptor.native_handle(), readiness);
      self->arm();
    });
  }

  Descriptor descriptor;
  Readiness wanted;
  Readiness waiting;
  std::function<void(int, Readiness)> ready;
};

}  // namespace

struct EventLoop::State {
  asio::io_context context{1};
  std::unordered_map<int, std::shared_ptr<Watch>> watches;
};

EventLoop::EventLoop() : state_(std::make_unique<State>()) {}
EventLoop::~EventLoop() = default;

void EventLoop::run() {
  const auto keeps_running = asio::make_work_guard(state_->context);
  state_->context.run();
}

void EventLoop::stop() {
  state_->context.stop();
}

void EventLoop::post(std::function<void()> handler) {
  asio::post(state_->context, std::move(handler));
}

void EventLoop::watch(int socket, Readiness wanted, std::function<void(int, Readiness)> ready) {
  std::shared_ptr<Watch>& watch = state_->watches[socket];
  if (!wanted.read && !wanted.write) {
    if (watch) std::exchange(watch, nullptr)->end();
    return;
  }
  if (!watch) watch = std::make_shared<Watch>(state_->context, socket);
  watch->wanted = wanted;
  watch->ready = std::move(ready);
  watch->arm();
}

struct EventLoop::Alarm::Timer : asio::steady_timer {
  explicit Timer(asio::io_context& context) : asio::steady_timer(context) {}
};

EventLoop::Alarm::Alarm(EventLoop& loop, std::function<void()> ring)
    : timer_(std::make_unique<Timer>(loop.state_->context)), ring_(std::move(ring)) {}

EventLoop::Alarm::~Alarm() = default;

void EventLoop::Alarm::ring_by(Clock::time_point time) {
  if (time >= due_) return;
  due_ = time;
  timer_->expires_at(time);
  timer_->async_wait([this](boost::system::error_code cancelled) {
    if (cancelled) return;
    due_ = Clock::time_point::max();
    ring_();
  });
}

}  // namespace crawler::inline fetch
