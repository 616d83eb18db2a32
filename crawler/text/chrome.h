// Finds a page's chrome: the navigation, sidebars and footers that a site puts around its content.
// main_content() keeps only what is surely content. This leaves out only what is surely not.
#pragma once

#include "crawler/text/rendering.h"

namespace crawler::inline text {

Omissions chrome_of(const Document& document);

}  // namespace crawler::inline text
