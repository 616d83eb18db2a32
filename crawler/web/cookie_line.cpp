#include "crawler/web/cookie_line.h"

#include <array>
#include <charconv>
#include <ctime>
#include "crawler/web/ascii.h"

namespace crawler::inline web {

std::tuple<std::string_view, std::string_view, std::string_view> cookie_identity(
    std::string_view line) {
  constexpr std::string_view http_only = "#HttpOnly_";
  if (line.starts_with(http_only)) line.remove_prefix(http_only.size());
  std::array<std::string_view, 6> fields;
  for (std::string_view& field : fields) field = take_until(line, '\t');
  return {fields[0], fields[2], fields[5]};
}

bool is_cleared(std::string_view line) {
  if (line.ends_with('\t')) return true;
  for (int field = 0; field < 4; ++field) take_until(line, '\t');
  int64_t expires = 0;
  std::from_chars(line.begin(), line.end(), expires);
  return expires != 0 && expires <= std::time(nullptr);
}

}  // namespace crawler::inline web
