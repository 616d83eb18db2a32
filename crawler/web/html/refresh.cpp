#include "crawler/web/html/refresh.h"

#include "crawler/web/ascii.h"

namespace crawler::inline web {

std::optional<std::string_view> refresh_target(std::string_view content) {
  content = trim(content);
  const std::size_t delay = content.find_first_not_of("0123456789.");
  if (delay == 0 || delay == std::string_view::npos) return std::nullopt;

  std::string_view target = trim(content.substr(delay));
  if (target.starts_with(';') || target.starts_with(',')) {
    target = trim(target.substr(1));
  } else if (!is_ascii_space(content[delay])) {
    return std::nullopt;
  }

  if (starts_with_ignoring_case(target, "url")) {
    const std::string_view rest = trim(target.substr(3));
    if (rest.starts_with('=')) target = trim(rest.substr(1));
  }
  if (target.starts_with('"') || target.starts_with('\'')) {
    std::string_view quoted = target.substr(1);
    target = take_until(quoted, target.front());
  }
  if (target.empty()) return std::nullopt;
  return target;
}

}  // namespace crawler::inline web
