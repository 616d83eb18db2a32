#include "frontier/pace.h"

#include <algorithm>

namespace frontier {
namespace {

using namespace std::chrono_literals;

// This many different URLs failing in a row mean that the host is down, not they.
constexpr int urls_that_prove_an_outage = 10;

}  // namespace

Duration back_off(int failures) {
  return std::min<Duration>(1s * (1 << std::clamp(failures - 1, 0, 20)), longest_wait);
}

void Pace::restore(const std::optional<storage::HostRow>& row, const Policy& policy) {
  if (policy.follows_crash) last_request_ = std::max(last_request_, policy.started);
  if (!row) return;
  // The clock may have been set back since an earlier run.
  const Time latest = row->run == policy.run ? Time::max() : policy.started;
  last_request_ = std::max(last_request_, std::min(policy.from_wall(row->last_request), latest));
  if (policy.obeys_crawl_delay) crawl_delay_ = row->crawl_delay;
  paused_until_ = std::max(paused_until_, policy.from_wall(row->paused_until));
  if (row->run == policy.run) {
    failures_ = row->failures;
    given_up_ = row->stalled;
    retry_at_ = policy.from_wall(row->retry_at);
    failing_since_ = retry_at_;
    // Past twenty, it has been failing for longer than anyone waits.
    for (int failure = std::min(failures_, 20); failure > 0; --failure)
      failing_since_ -= back_off(failure);
  }
  long_pause_ = paused_until_ > std::max(last_request_, policy.started) + longest_wait;
}

void Pace::save(storage::HostRow& row, const Policy& policy) const {
  const auto on_wall = [&](Time time) {
    return time == Time::min() ? storage::WallTime() : policy.to_wall(time);
  };
  row.last_request = on_wall(last_request_);
  row.crawl_delay = std::chrono::ceil<std::chrono::milliseconds>(crawl_delay_);
  row.paused_until = on_wall(paused_until_);
  row.run = policy.run;
  row.failures = failures_;
  row.stalled = given_up_;
  row.retry_at = on_wall(retry_at_);
}

void Pace::follow(const Pace& twin) {
  last_request_ = std::max(last_request_, twin.last_request_);
  paused_until_ = std::max(paused_until_, twin.paused_until_);
  long_pause_ = (long_pause_ || twin.long_pause_) && paused_until_ > last_request_;
  twin_crawl_delay_ = twin.crawl_delay_;
}

Time Pace::ready_at() const {
  return std::max({last_request_ + gap(), paused_until_, retry_at_});
}

Duration Pace::gap() const {
  Duration gap = std::max(politeness_.delay, crawl_delay());
  if (politeness_.delay > 0s && latency_ / 2 - 25ms > best_latency_) {
    // The host has become much slower than it was: leave it idle as long as it works for us.
    gap = std::max(gap, std::min<Duration>(2 * latency_, 30s));
  }
  return gap + penalty_;
}

bool Pace::stalled() const {
  return given_up_ || long_pause_ || crawl_delay() > std::max(longest_wait, politeness_.delay);
}

bool Pace::end(const Feedback& feedback, const Attempt& attempt, Time now) {
  if (feedback.retry_after > 0s) {
    paused_until_ = std::max(paused_until_, now + feedback.retry_after);
    long_pause_ = paused_until_ > now + longest_wait;
  }
  if (feedback.kind == Feedback::answered) {
    succeed(feedback.latency);
    return false;
  }
  if (feedback.kind == Feedback::untrusted) {
    retry_at_ = now + 1h;
    given_up_ = true;
    return false;
  }
  if (feedback.kind != Feedback::unreachable && attempt.earlier_failures == 0) {
    penalty_ = std::clamp<Duration>(2 * penalty_, 20ms, 1s);
    if (feedback.kind != Feedback::server_error) ++failed_urls_;
  }
  if (feedback.kind == Feedback::server_error) return true;
  if (feedback.kind == Feedback::unreachable || failed_urls_ > urls_that_prove_an_outage) {
    back_off_host(feedback, attempt, now);
    return false;
  }
  if (feedback.kind == Feedback::busy) {
    paused_until_ = std::max(paused_until_, now + back_off(attempt.earlier_failures + 1));
  }
  return true;
}

void Pace::refuse(Time answered_at, int retries, Time now) {
  // Requests that were open together count as one.
  if (answered_at > retry_at_ || refusals_ == 0) retry_at_ = now + back_off(++refusals_);
  given_up_ = refusals_ > retries;
}

void Pace::forgive() {
  failures_ = failed_urls_ = 0;
  given_up_ = false;
  penalty_ = {};
  retry_at_ = Time::min();
}

void Pace::succeed(Duration latency) {
  failures_ = failed_urls_ = 0;
  given_up_ = false;
  penalty_ = penalty_ < 2ms ? 0s : penalty_ * 3 / 4;
  latency_ = latency_ == 0s ? latency : (3 * latency_ + latency) / 4;
  best_latency_ = std::min(best_latency_, latency_);
}

void Pace::back_off_host(const Feedback& feedback, const Attempt& attempt, Time now) {
  // Requests that were open together fail together, and count as one failure.
  if (attempt.started <= last_failure_) return;
  last_failure_ = now;
  if (failures_++ == 0) failing_since_ = now;
  retry_at_ = now + back_off(failures_);

  Duration patience = attempt.host_has_served ? grace_period : 0s;
  if (feedback.kind == Feedback::busy) patience = longest_wait;
  given_up_ |= failures_ > attempt.retries && now - failing_since_ >= patience;
}

}  // namespace frontier
