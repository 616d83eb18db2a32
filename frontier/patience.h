// How long a request may take before it counts as slow: several times as long as most do.
#pragma once

#include <algorithm>

#include "frontier/host.h"

namespace frontier {

class Patience {
 public:
  // For a request that is granted now.
  Duration with(const Host& host) const {
    using namespace std::chrono_literals;
    return std::max({Duration(500ms), times_the_median * median_, 3 * host.pace.latency()}) *
           (1 + host.times_cut);
  }

  // The delay may be our own, or the network's, if all requests have become slower meanwhile or no
  // later one has been answered.
  bool has_run_out(const Lease& lease, Time now) const {
    const Duration patience = std::max(lease.patience, times_the_median * median_);
    return now - lease.granted > patience * (latest_answered_ > lease.granted ? 1 : 3);
  }

  void note_answer(const Lease& lease, Time now) {
    // A step toward each sample settles where half of them are on either side.
    median_ += (now - lease.granted > median_ ? median_ : -median_) / 32;
    median_ = std::max<Duration>(median_, std::chrono::milliseconds(10));
    latest_answered_ = std::max(latest_answered_, lease.granted);
  }

 private:
  static constexpr int times_the_median = 8;

  Duration median_ = std::chrono::milliseconds(100);
  Time latest_answered_;  // when that request was granted
};

}  // namespace frontier
