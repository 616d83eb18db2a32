#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace crawler::inline web {

// Letter case counts.
inline bool equals_any(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::find(choices.begin(), choices.end(), text) != choices.end();
}

}  // namespace crawler::inline web
