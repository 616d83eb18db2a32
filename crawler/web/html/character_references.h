// Character references, such as &amp; and &#233;, as the HTML standard reads them.
#pragma once

#include <string>
#include <string_view>

namespace crawler::inline web {

// In an attribute a name without its semicolon counts for less, so that "?a=1&copy=2" survives.
enum class TextPlace { attribute, content };

// Appends UTF-8 text with its references decoded, line ends made "\n", and NUL made U+FFFD.
void append_unescaped(std::string& out, std::string_view text, TextPlace place);

}  // namespace crawler::inline web
