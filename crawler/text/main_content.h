// Tells a page's own content from the navigation, footers and other furniture around it.
#pragma once

#include "crawler/text/rendering.h"

namespace crawler::inline text {

struct Content {
  Omissions omitted;
  NodeId headline = 0;  // the heading that the page's title repeats, if there is one
};

Content main_content(const Document& document, std::string_view title);

// Omits only what is not text.
Content whole_page(const Document& document);

}  // namespace crawler::inline text
