// Text from users and pages, made fit for a message.
#pragma once

#include <string>
#include <string_view>

namespace crawler::inline web {

// Control characters, and bytes that are not UTF-8, become U+FFFD, and a tab becomes a space. Line
// feeds stay only if `keep_lines`.
std::string printable(std::string_view text, bool keep_lines = false);

// Hides what may be a password in something that was meant as a URL, and could not be parsed.
std::string without_password(std::string_view text);

}  // namespace crawler::inline web
