#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace crawler::inline job {

// Wrong usage or a wrong config: exit status 2.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The name that is fewest edits away from what was typed.
std::string_view nearest(std::string_view typed, const std::vector<std::string_view>& names);

}  // namespace crawler::inline job
