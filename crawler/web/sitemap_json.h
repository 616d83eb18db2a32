// JSON Feed, versions 1 and 1.1.
#pragma once

#include <string_view>

#include "crawler/web/sitemap.h"

namespace crawler::inline web {

// The JSON parser cannot be fed in pieces, so a feed is held in memory, up to this size.
inline constexpr size_t max_json_feed_size = size_t{4} << 20;

// Whether JSON text is a feed. Its start is enough.
bool is_json_feed(std::string_view text);

// Reports a feed's URLs, up to the first error. Returns that problem, or nothing.
std::string_view read_json_feed(std::string_view text, const SitemapReader::Sink& sink);

}  // namespace crawler::inline web
