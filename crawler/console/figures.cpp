#include "crawler/console/figures.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace crawler::inline console {

using namespace std::chrono_literals;

std::string format_count(int64_t count) {
  return fmt::format("{}", fmt::group_digits(static_cast<uint64_t>(count)));
}

std::string format_count(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

std::string format_size(uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  auto size = static_cast<double>(bytes) / 1024;
  std::string_view prefixes = "KMGTPE";
  while (size >= 1024) {
    size /= 1024;
    prefixes.remove_prefix(1);
  }
  return fmt::format("{:.1f} {}iB", size, prefixes.front());
}

std::string format_time(std::chrono::duration<double> time) {
  if (time < 999.5ms) return fmt::format("{:.0f} ms", time.count() * 1000);
  if (time < 2min) return fmt::format("{:.3g} s", time.count());
  const auto seconds = static_cast<int64_t>(time.count());
  if (time < 1h) return fmt::format("{} min {} s", seconds / 60, seconds % 60);
  return fmt::format("{} h {} min", seconds / 3600, seconds / 60 % 60);
}

std::string reason_name(size_t counter) {
  std::string name(storage::counter_names.at(counter));
  std::ranges::replace(name, '_', ' ');
  return name;
}

std::string format_reasons(const storage::Counters& counters) {
  std::vector<std::string> reasons;
  for (size_t i = storage::first_reason; i < counters.values.size(); ++i) {
    if (counters.values[i] == 0) continue;
    reasons.push_back(format_count(counters.values[i]) + " " + reason_name(i));
  }
  return fmt::format("{}", fmt::join(reasons, ", "));
}

}  // namespace crawler::inline console
