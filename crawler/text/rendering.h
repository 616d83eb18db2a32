// A part of a tree as plain text or as Markdown.
#pragma once

#include <string>
#include <vector>

#include "crawler/text/document.h"
#include "crawler/text/text_writer.h"
#include "crawler/web/url.h"

namespace crawler::inline text {

// By node: 1 for one that is left out, with all below it.
using Omissions = std::vector<uint8_t>;

// Links are resolved against `base`. Without one, relative links stay as they are written.
std::string render(const Document& document, NodeId root, const Omissions& omitted, Style style,
                   const Url* base);

// All of an element's text on one line. That of a script or a `pre` is as it stands.
std::string text_of(const Document& document, NodeId id);

}  // namespace crawler::inline text
