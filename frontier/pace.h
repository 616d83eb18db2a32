// When one host may be asked again: its delay, its back-off, and whether it is worth waiting for.
#pragma once

#include <optional>

#include "frontier/policy.h"

namespace frontier {

// How a request went, as far as politeness cares.
struct Feedback {
  enum Kind : uint8_t {
    answered,
    server_error,  // this URL is broken; others may be fine
    no_answer,     // a timeout, a reset or a bad gateway: the URL or the host
    busy,          // the host asks us to slow down
    unreachable,   // no connection, or no robots.txt: not the URL's fault
    untrusted,     // a bad certificate, which waiting will not mend
  };
  Kind kind = answered;
  Duration latency{};
  Duration retry_after{};
};

// One second, doubling with each failure, up to longest_wait.
Duration back_off(int failures);

class Pace {
 public:
  // It is the default until the host has a URL in memory, which tells its name.
  void set_politeness(Politeness politeness) { politeness_ = politeness; }
  const Politeness& politeness() const { return politeness_; }

  void restore(const std::optional<storage::HostRow>& row, const Policy& policy);
  void save(storage::HostRow& row, const Policy& policy) const;

  // Takes on what the host has asked of us under its other scheme.
  void follow(const Pace& twin);

  // The earliest start of the next request.
  Time ready_at() const;
  // The least time between the starts of two requests.
  Duration gap() const;
  // A failing host gets one request at a time.
  int most_open() const { return failures_ > 0 || is_refusing() ? 1 : politeness_.per_host; }
  // The crawl does not wait for a stalled host. It is still tried while others are being crawled.
  bool stalled() const;
  // Nothing has been answered since some URL failed, which may be the URL's fault or the host's.
  bool is_in_doubt() const { return failed_urls_ > 0; }
  bool is_failing() const { return failures_ > 0; }
  Time last_failure() const { return last_failure_; }
  Duration latency() const { return latency_; }
  bool is_backing_off(Time now) const { return std::max(paused_until_, retry_at_) > now; }
  bool is_slowed() const { return gap() > std::max(politeness_.delay, crawl_delay()); }
  Duration crawl_delay() const { return std::max(crawl_delay_, twin_crawl_delay_); }

  void request_sent(Time now) {
    last_request_ = now;
    long_pause_ = long_pause_ && paused_until_ > now;
  }
  void learn_crawl_delay(Duration delay) { crawl_delay_ = delay; }

  struct Attempt {
    Time started;
    int earlier_failures = 0;  // of the same URL
    bool host_has_served = false;
    int retries = 0;
  };
  // Returns whether a failure counts against the URL, as it does unless the whole host is down.
  bool end(const Feedback& feedback, const Attempt& attempt, Time now);

  // Its failures were the fault of our own network.
  void forgive();

  // The host answers, and turns every request away. It backs off, and is set aside once it has done
  // so for more than `retries` further tries. A page that it serves ends that.
  void refuse(Time answered_at, int retries, Time now);
  void serve() { refusals_ = 0; }
  bool is_refusing() const { return refusals_ > 0; }

 private:
  void succeed(Duration latency);
  void back_off_host(const Feedback& feedback, const Attempt& attempt, Time now);

  Politeness politeness_;
  Time last_request_ = Time::min();
  Duration crawl_delay_{};
  Duration twin_crawl_delay_{};
  Duration penalty_{};  // for recent errors
  Duration latency_{};  // smoothed
  Duration best_latency_ = Duration::max();
  Time paused_until_ = Time::min();  // by the host's own wish
  Time retry_at_ = Time::min();      // by back-off
  Time failing_since_;
  Time last_failure_ = Time::min();
  int failures_ = 0;     // of the host, in a row
  int failed_urls_ = 0;  // different ones, in a row
  int refusals_ = 0;     // since it last served a page
  bool given_up_ = false;
  bool long_pause_ = false;  // more than longest_wait
};

}  // namespace frontier
