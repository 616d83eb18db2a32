// Decodes a body and gives it to the reader that it calls for: HTML's, a sitemap's, or none.
#pragma once

#include <functional>
#include <string>

#include "crawler/capture/response.h"
#include "crawler/web/html/page_scanner.h"
#include "crawler/web/sitemap.h"
#include "crawler/web/url.h"

namespace crawler::inline capture {

// Decoded bytes of one page that are searched for links.
inline constexpr uint64_t max_scanned_bytes = uint64_t{256} << 20;

struct ScanRequest {
  uint64_t most_bytes = max_scanned_bytes;
  Wanted wanted;
  bool is_named_as_css = false;  // which counts when there is no Content-Type
  bool may_be_sitemap = false;
  bool must_be_sitemap = false;
  // Takes a sitemap's URLs. Without it a sitemap is not read, and counts as cut.
  SitemapReader::Sink on_sitemap_entry;
};

struct BodyScan {
  const ScannedPage* page = nullptr;  // if it is HTML or CSS; valid until the scanner's next use
  bool is_style_sheet = false;
  bool is_sitemap = false;  // or a feed
  bool cut = false;         // most_bytes came before the end
  std::string warning;      // why links may have been missed
};

BodyScan scan_body(const Response& response, const Headers& headers, const ScanRequest& request,
                   PageScanner& scanner);

// What the relative links of the page at a URL are relative to.
Url base_of(const Url& url, const ScannedPage& page);

// What the headers ask, and the page if there is one.
RobotsDirectives directives_of(const Headers& headers, const ScannedPage* page);
// As a result keeps them.
uint8_t signals_of(const RobotsDirectives& directives);

}  // namespace crawler::inline capture
