// Bot challenges: what a firewall serves in a page's place, until a browser has proved itself.
#pragma once

#include <string_view>

namespace crawler::inline web {

// Some firewalls say so in a header.
bool is_challenge_header(std::string_view name, std::string_view value);
// Whether a title is of the sort that challenges have. An article may have one too.
bool is_challenge_title(std::string_view title);
// Takes the first bytes of a page that has next to no links, or an error status.
bool has_challenge_marker(std::string_view html);
// For the challenges of other makers: such a title, over a few words that ask for a proof.
bool reads_as_challenge(std::string_view title, std::string_view text);

}  // namespace crawler::inline web
