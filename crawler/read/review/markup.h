// Crawled text, made fit for the HTML and XML that we write.
#pragma once

#include <string>

#include "crawler/web/printable.h"

namespace crawler::inline read {

// For content, and for an attribute in double quotes.
inline std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : printable(text)) {
    switch (c) {
      case '<':
        safe += "&lt;";
        break;
      case '>':
        safe += "&gt;";
        break;
      case '&':
        safe += "&amp;";
        break;
      case '"':
        safe += "&quot;";
        break;
      default:
        safe += c;
    }
    // XML has no way to write these two.
    if (safe.ends_with("\uFFFE") || safe.ends_with("\uFFFF")) safe.back() = '\xBD';
  }
  return safe;
}

}  // namespace crawler::inline read
