#include "tests/testweb/journal.h"

#include <algorithm>

namespace testweb {

void Journal::open(Request& request) {
  const std::lock_guard lock(mutex_);
  request.earlier = counts_[{request.host, request.target}]++;
  requests_.push_back(request);
  for (Gauge* gauge : {&open_, &open_by_host_[request.host]}) {
    gauge->peak = std::max(gauge->peak, ++gauge->now);
  }
}

void Journal::close(const std::string& host) {
  const std::lock_guard lock(mutex_);
  --open_.now;
  --open_by_host_[host].now;
}

std::vector<Request> Journal::requests() const {
  std::unique_lock lock(mutex_);
  auto requests = requests_;
  lock.unlock();
  std::stable_sort(requests.begin(), requests.end(),
                   [](const Request& a, const Request& b) { return a.time < b.time; });
  return requests;
}

std::vector<Request> Journal::requests_for(std::string_view target) const {
  auto matching = requests();
  std::erase_if(matching, [&](const Request& request) { return request.target != target; });
  return matching;
}

std::size_t Journal::size() const {
  const std::lock_guard lock(mutex_);
  return requests_.size();
}

std::vector<std::string> Journal::targets() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> targets;
  for (const auto& request : requests_) {
    if (request.target != "/robots.txt" && request.target != "/sitemap.xml")
      targets.push_back(request.target);
  }
  std::sort(targets.begin(), targets.end());
  return targets;
}

int Journal::peak_open(const std::string& host) const {
  const std::lock_guard lock(mutex_);
  const auto found = open_by_host_.find(host);
  return found == open_by_host_.end() ? 0 : found->second.peak;
}

int Journal::peak_open() const {
  const std::lock_guard lock(mutex_);
  return open_.peak;
}

}  // namespace testweb
