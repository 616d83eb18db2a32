// What a caller asks of the HTTP client.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "crawler/capture/response.h"
#include "crawler/web/address.h"
#include "crawler/web/url.h"

namespace crawler::inline fetch {

// What the answer is wanted for, as in the Fetch Standard. It decides the Accept header.
enum class Destination : uint8_t {
  document,  // a page, or whatever else a link leads to
  asset,     // what a page embeds: an image, a style sheet, a script
  other,     // robots.txt, a sitemap
};

struct Request {
  const Url* url = nullptr;  // must last until on_done
  // The host's addresses, which are tried in turn. They may be empty only if there is a proxy.
  std::vector<Address> addresses;
  // The whole URL of the referring page, or empty. The referrer policy decides how much is sent.
  std::string referrer;
  Destination destination = Destination::other;
  std::vector<std::string> headers;  // beside the usual ones, or in their place
  std::vector<std::string> cookies;  // lines in Netscape's format, of which libcurl picks
  uint64_t max_body = 0;
  bool skips_files = false;  // a long body that can hold no links is cut
  bool closes_connection = false;
  bool avoids_http2 = false;      // whose connections take twice the memory
  size_t pool = 0;                // requests with the same number can share a connection
  std::function<void()> on_send;  // called once at most
  std::function<void(Response&&)> on_done;
};

}  // namespace crawler::inline fetch
