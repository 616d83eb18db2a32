// A cookie as a line in Netscape's format, in which libcurl and cookie files hold them.
#pragma once

#include <string_view>
#include <tuple>

namespace crawler::inline web {

// Domain, path and name.
std::tuple<std::string_view, std::string_view, std::string_view> cookie_identity(
    std::string_view line);
inline std::string_view cookie_name(std::string_view line) {
  return std::get<2>(cookie_identity(line));
}
// Whether it has expired, or has no value.
bool is_cleared(std::string_view line);

}  // namespace crawler::inline web
