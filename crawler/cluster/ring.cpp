#include "crawler/cluster/ring.h"

#include <algorithm>

#include "crawler/web/site.h"
#include "dedup/fingerprint.h"

namespace crawler::inline cluster {

Ring::Ring(const Names& workers) : workers_(workers.begin(), workers.end()) {
  if (workers_.empty()) workers_.emplace_back();
  for (size_t worker = 0; worker < workers_.size(); ++worker) {
    for (uint64_t point = 1; point <= points_per_worker; ++point) {
      // Not as the hash's key: small keys and short names cancel out.
      points_.push_back(
          {dedup::fingerprint(workers_[worker] + '#' + std::to_string(point), 0).high, worker});
    }
  }
  std::ranges::stable_sort(points_, [](Point a, Point b) { return a.place < b.place; });
}

const std::string& Ring::owner_of(std::string_view host) const {
  const uint64_t place = dedup::fingerprint(registrable_domain(host), 0).high;
  const auto next = std::partition_point(points_.begin(), points_.end(),
                                         [&](Point point) { return point.place < place; });
  return workers_[(next == points_.end() ? points_.front() : *next).worker];
}

double Ring::share_of(std::string_view worker) const {
  double share = 0;
  uint64_t before = points_.back().place;
  for (const Point point : points_) {
    if (workers_[point.worker] == worker)
      share += static_cast<double>(point.place - before) * 0x1p-64;
    before = point.place;
  }
  return share;
}

}  // namespace crawler::inline cluster
