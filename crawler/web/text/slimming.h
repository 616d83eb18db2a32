// Readies a page for Gumbo, which is slow and knows only HTML's syntax.
#pragma once

#include <string>
#include <string_view>

#include "crawler/web/html/content_type.h"

namespace crawler {

enum class Code { kept, emptied };

// Closes XHTML's `<script/>` and its kin, which to HTML would hold all the rest. Scripts, styles
// and comments are half of a news page, and emptying them changes no other node.
std::string slimmed(std::string_view utf8, Syntax syntax, Code code);

}  // namespace crawler
