#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace crawler::inline web {

// Letter case counts.
inline bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return text.contains(part); });
}

}  // namespace crawler::inline web
