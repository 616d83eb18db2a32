// Which hosts belong to one site, by the Public Suffix List.
#pragma once

#include <string_view>

namespace crawler::inline web {

// "example.co.uk" for "www.example.co.uk". An address, a single label and a public suffix are
// their own site. Takes a host as Url gives it and returns a part of it, without any trailing dot.
// Any thread may call it.
std::string_view registrable_domain(std::string_view host);

// Differs between two editions of the list.
std::string_view public_suffix_edition();

}  // namespace crawler::inline web
