#include "crawler/fetch/event_loop.h"

#include <ev.h>

#include <atomic>
#include <mutex>
#include <stdexcept>
#include <unordered_map>
#include <utility>
#include <vector>

namespace crawler::inline fetch {

struct EventLoop::State {
  struct Watch : ev_io {
    int wanted = 0;  // the events; the watcher may be waiting for more
    std::function<void(int, Readiness)> ready;
  };

  static State& of(struct ev_loop* loop) { return *static_cast<State*>(ev_userdata(loop)); }

  // Keeps an exception from passing through libev.
  void call(const auto& handler) noexcept {
    try {
      if (!failure && !is_stopped) handler();
    } catch (...) {
      failure = std::current_exception();
    }
    if (failure || is_stopped) ev_break(loop.get(), EVBREAK_ALL);
  }

  static void on_ready(struct ev_loop* loop, ev_io* io, int events) {
    auto& watch = static_cast<Watch&>(*io);
    if (watch.wanted == 0) return ev_io_stop(loop, io);
    of(loop).call([&] {
      const auto ready = watch.ready;  // The call may end the watch.
      ready(io->fd, {.read = (events & EV_READ) != 0, .write = (events & EV_WRITE) != 0});
    });
  }

  static void on_post(struct ev_loop* loop, ev_async* /*bell*/, int /*events*/) {
    State& state = of(loop);
    state.call([&] {
      std::unique_lock lock(state.mutex);
      const auto handlers = std::exchange(state.posted, {});
      lock.unlock();
      for (const auto& handler : handlers) handler();
    });
  }

  std::unique_ptr<struct ev_loop, void (*)(struct ev_loop*)> loop{
      ev_loop_new(int{EVFLAG_NOENV} | EVFLAG_NOSIGMASK | EVFLAG_NOTIMERFD), ev_loop_destroy};
  std::unordered_map<int, Watch> watches;
  std::exception_ptr failure;
  std::atomic<bool> is_stopped = false;
  ev_async bell{};
  std::mutex mutex;
  std::vector<std::function<void()>> posted;
};

EventLoop::EventLoop() : state_(std::make_unique<State>()) {
  if (!state_->loop) throw std::runtime_error("cannot start an event loop");
  ev_set_userdata(state_->loop.get(), state_.get());
  ev_async_init(&state_->bell, State::on_post);
  ev_set_priority(&state_->bell, EV_MINPRI);
  ev_async_start(state_->loop.get(), &state_->bell);
}

EventLoop::~EventLoop() = default;

void EventLoop::run() {
  if (!state_->is_stopped) ev_run(state_->loop.get(), 0);
  if (state_->failure) std::rethrow_exception(state_->failure);
}

void EventLoop::stop() {
  state_->is_stopped = true;
  ev_async_send(state_->loop.get(), &state_->bell);
}

void EventLoop::post(std::function<void()> handler) {
  {
    const std::lock_guard lock(state_->mutex);
    state_->posted.push_back(std::move(handler));
  }
  ev_async_send(state_->loop.get(), &state_->bell);
}

void EventLoop::watch(int socket, Readiness wanted, std::function<void(int, Readiness)> ready) {
  const auto [place, is_new] = state_->watches.try_emplace(socket);
  State::Watch& watch = place->second;
  ev_io* io = &watch;
  if (is_new) ev_io_init(io, State::on_ready, socket, 0);
  watch.wanted = (wanted.read ? EV_READ : 0) | (wanted.write ? EV_WRITE : 0);
  watch.ready = std::move(ready);
  if (watch.wanted == 0) return;
  if ((io->events & (EV_READ | EV_WRITE)) != watch.wanted) {
    ev_io_stop(state_->loop.get(), io);
    ev_io_set(io, socket, watch.wanted);
  }
  ev_io_start(state_->loop.get(), io);
}

void EventLoop::forget(int socket) {
  if (auto watch = state_->watches.extract(socket)) ev_io_stop(state_->loop.get(), &watch.mapped());
}

struct EventLoop::Alarm::Timer : ev_timer {
  struct ev_loop* loop = nullptr;
  std::function<void()> ring;
  Clock::time_point due = Clock::time_point::max();

  static void on_time(struct ev_loop* loop, ev_timer* expired, int /*events*/) {
    auto& timer = static_cast<Timer&>(*expired);
    timer.due = Clock::time_point::max();
    State::of(loop).call(timer.ring);
  }
};

EventLoop::Alarm::Alarm(EventLoop& loop, std::function<void()> ring)
    : timer_(std::make_unique<Timer>()) {
  timer_->loop = loop.state_->loop.get();
  timer_->ring = std::move(ring);
  ev_init(static_cast<ev_timer*>(timer_.get()), Timer::on_time);
}

EventLoop::Alarm::~Alarm() {
  ev_timer_stop(timer_->loop, timer_.get());
}

void EventLoop::Alarm::ring_by(Clock::time_point time) {
  if (time >= timer_->due) return;
  timer_->due = time;
  ev_timer_stop(timer_->loop, timer_.get());
  const std::chrono::duration<double> wait = time - Clock::now();
  ev_now_update(timer_->loop);  // It counts from its own last look at the clock.
  ev_timer_set(static_cast<ev_timer*>(timer_.get()), wait.count(), 0);
  ev_timer_start(timer_->loop, timer_.get());
}

}  // namespace crawler::inline fetch
