// What an element's name, role, class and id say about its part in a page. The words are those that
// authors use across the web, and none is for one site.
#pragma once

#include "crawler/web/text/document.h"

namespace crawler {

// From the weakest to the strongest.
enum class Clue : uint8_t {
  none,
  content,    // it says that it is the article
  furniture,  // sidebars, sharing, captions and the like, unless it holds the article, code or data
  navigation,  // or a footer, unless it holds the article
  intrusion,   // comments and consent forms, which may be longer than the article, and are never it
  hidden,
  unseen,
};

// By node.
std::vector<Clue> clues_of(const Document& document);

}  // namespace crawler
