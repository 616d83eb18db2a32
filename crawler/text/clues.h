// What an element's name, role, class and id say about its part in a page. The words are those that
// authors use across the web, and none is for one site.
#pragma once

#include "crawler/text/document.h"

namespace crawler::inline text {

// From the weakest to the strongest.
enum class Clue : uint8_t {
  none,
  content,     // it says that it is the article
  detail,      // captions, bylines, forms and the like, unless it holds the article, code or data
  furniture,   // sidebars, advertisements and lists of other pages, with the same exceptions
  navigation,  // or a footer, unless it holds the article
  comments,    // which may be longer than the article, and are never it
  intrusion,   // dialogs and consent forms, of which the same holds
  hidden,
  unseen,
};

// Whether a hidden element gets Clue::hidden, or the clue that it would have if it were shown.
enum class Hiding { noted, ignored };

// By node.
std::vector<Clue> clues_of(const Document& document, Hiding hiding = Hiding::noted);

}  // namespace crawler::inline text
