#include "crawler/web/html/rel.h"

#include <string>

#include "crawler/web/ascii.h"

namespace crawler::inline web {

bool names_related_page(std::string_view rel) {
  bool related = false;
  while (!(rel = trim(rel)).empty()) {
    const std::string_view word = take_word(rel);
    if (equals_ignoring_case(word, "stylesheet")) return false;  // "alternate stylesheet"
    for (const std::string_view wanted :
         {"next", "prev", "previous", "first", "last", "alternate", "sitemap"}) {
      related |= equals_ignoring_case(word, wanted);
    }
  }
  return related;
}

bool names_a_service(std::string_view rel) {
  const std::string words = ascii_lower(rel);
  for (const std::string_view sign : {"preconnect", "dns-prefetch", "pingback", "webmention",
                                      "edituri", "profile", "endpoint", "micropub", "hub", "."}) {
    if (words.contains(sign)) return true;
  }
  return false;
}

}  // namespace crawler::inline web
