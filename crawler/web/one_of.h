#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace crawler::inline web {

// Letter case counts.
inline bool equals_any(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::contains(choices, text);
}

}  // namespace crawler::inline web
