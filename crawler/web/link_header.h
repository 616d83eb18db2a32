// The HTTP Link header of RFC 8288, such as: </page/2>; rel="next", </style.css>; rel=preload
#pragma once

#include <functional>
#include <string_view>

namespace crawler::inline web {

// Calls `take` once for each relation type of each link, so twice for rel="next last". `href` is
// as written, and may be relative. `rel` is in lower case. What cannot be parsed is skipped up to
// the next comma.
void for_each_header_link(
    std::string_view value,
    const std::function<void(std::string_view href, std::string_view rel)>& take);

}  // namespace crawler::inline web
