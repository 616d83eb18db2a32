// What a reader sees of a page, in a form that tells whether two versions of it differ.
#pragma once

#include <string>

#include "crawler/text/document.h"
#include "crawler/web/url.h"

namespace crawler::inline text {

// The title, and the words, pictures and link targets outside the page's chrome, less what differs
// at each request: tokens in URLs, "5 minutes ago", and the time that the page took to make. It is
// empty if the page shows nothing without its scripts, and then says nothing about the page.
std::string comparable_content(const Document& document, const Url* base);

}  // namespace crawler::inline text
