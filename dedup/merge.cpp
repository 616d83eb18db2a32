#include "dedup/merge.h"

#include <algorithm>

namespace dedup {

Runs choose_merge(const Runs& runs) {
  constexpr ptrdiff_t fewest = 4;
  constexpr ptrdiff_t most = 16;
  Runs by_size = runs;
  std::sort(by_size.begin(), by_size.end(),
            [](const auto& a, const auto& b) { return a->info().entries < b->info().entries; });
  for (auto first = by_size.begin(); first != by_size.end(); ++first) {
    const auto last = std::find_if(first, by_size.end(), [&](const auto& run) {
      return run->info().entries > 3 * (*first)->info().entries;
    });
    if (last - first >= fewest) return {first, first + std::min(last - first, most)};
  }
  return {};
}

bool merge(const Runs& runs, RunWriter& out, const std::atomic<bool>& cancelled) {
  struct Source {
    SortedRun::Cursor cursor;
    std::optional<Entry> head;
  };
  std::vector<Source> sources;
  sources.reserve(runs.size());
  for (const auto& run : runs) {
    Source& source = sources.emplace_back(Source{SortedRun::Cursor(*run)});
    source.head = source.cursor.next();
    if (!source.head) sources.pop_back();
  }
  while (!sources.empty()) {
    if (cancelled.load(std::memory_order_relaxed)) return false;
    const auto least = std::ranges::min_element(sources, [](const Source& a, const Source& b) {
      return a.head->fingerprint < b.head->fingerprint;
    });
    out.add(*least->head);
    least->head = least->cursor.next();
    if (!least->head) sources.erase(least);
  }
  return true;
}

}  // namespace dedup
