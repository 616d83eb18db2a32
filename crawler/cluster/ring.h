// Which worker owns which site: consistent hashing, so that one more or fewer moves about 1/N.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace crawler::inline cluster {

using Names = std::set<std::string>;

// Any thread may call anything.
class Ring {
 public:
  static constexpr int points_per_worker = 1000;

  explicit Ring(const Names& workers);

  // Of the site of a host, as Url gives it. Empty if there are no workers.
  const std::string& owner_of(std::string_view host) const;
  // Of all sites, from 0 to 1.
  double share_of(std::string_view worker) const;

 private:
  struct Point {
    uint64_t place;
    size_t worker;
  };

  std::vector<std::string> workers_;
  std::vector<Point> points_;  // ascending; each owns the arc that ends at it
};

}  // namespace crawler::inline cluster
