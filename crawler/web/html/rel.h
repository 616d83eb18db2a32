// What a rel attribute, or the rel parameter of a Link header, says of its target.
#pragma once

#include <string_view>

namespace crawler::inline web {

// Whether the target is another page of the site, as with "next", "alternate" or "sitemap".
// `rel` is a list of words in any letter case.
bool names_related_page(std::string_view rel);

// Whether the target is an origin, a name or an endpoint, which need not answer a GET.
bool names_a_service(std::string_view rel);

}  // namespace crawler::inline web
