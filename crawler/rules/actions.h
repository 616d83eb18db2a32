// Tells links that do something, such as logging out or deleting, from links that lead to a page.
//
// HTTP says that a GET changes nothing, but much software breaks that rule for a user who is logged
// in. These functions judge by words alone, and so can be wrong in either direction.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "crawler/web/html/page_scanner.h"
#include "crawler/web/url.h"

namespace crawler::inline rules {

// Each gives a reason that reads after "it looks like an action: ", such as "its query has
// action=trash". A reason never quotes the value of a token.

// A verdict on the URL, wherever it is met.
std::optional<std::string> action_in_url(const Url& url);
// A verdict on one link, from its guard and its text. Another link to the same URL may be harmless.
std::optional<std::string> action_in_markup(const Url& url, const LinkLabel& label);

// Whether the link ends a session, and so shows that its page was served to a logged-in user.
bool is_logout(const Url& url, std::string_view link_text);
// Whether the URL is a login page, or an endpoint of single sign-on.
bool is_login(const Url& url);

}  // namespace crawler::inline rules
