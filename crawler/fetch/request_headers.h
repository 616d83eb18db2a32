// The request headers that servers expect of a browser, and may refuse a request without.
#pragma once

#include <string>
#include <string_view>

#include "crawler/fetch/request.h"

namespace crawler::inline fetch {

// Bodies are stored as they came, so we offer only the codings that replay tools decode.
// ReplayWeb.page shows a deflate or zstd body as garbage.
inline constexpr std::string_view accept_encoding_header = "Accept-Encoding: gzip, br";

// The whole Accept header. An asset's kind is guessed from its file extension. Every value admits
// any type in the end.
std::string_view accept_header(Destination destination, const Url& url);

// The value of Referer under strict-origin-when-cross-origin, the browsers' default policy. Empty
// if none is to be sent.
std::string referer_value(std::string_view referrer, const Url& url);

}  // namespace crawler::inline fetch
