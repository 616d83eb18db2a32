// The HTML standard's "shared declarative refresh steps".
#pragma once

#include <optional>
#include <string_view>

namespace crawler::inline web {

// The URL in a Refresh header or a meta refresh, such as "5; url=/next", if there is one.
std::optional<std::string_view> refresh_target(std::string_view content);

}  // namespace crawler::inline web
