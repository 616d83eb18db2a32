#include "crawler/job/usage_error.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "crawler/web/ascii.h"

namespace crawler::inline job {
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replaced = diagonal + (ascii_lower(letter) == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string_view nearest(std::string_view typed, const std::vector<std::string_view>& names) {
  typed = typed.substr(0, 100);
  const auto distance = [&](std::string_view name) {
    // Someone who types "depth" means "max-depth", however many edits that is.
    const bool is_part = typed.size() > 3 && name.contains(typed);
    // And "md" means "markdown".
    const bool is_short_form = typed.size() == 2 && name.starts_with(typed[0]) &&
                               name.find(typed[1], 1) != std::string_view::npos;
    return std::pair(!is_part && !is_short_form, edit_distance(typed, name));
  };
  return *std::ranges::min_element(
      names, [&](std::string_view a, std::string_view b) { return distance(a) < distance(b); });
}

}  // namespace crawler::inline job
