// Which of the user's secrets say who the user is.
#pragma once

#include "crawler/rules/rule_settings.h"
#include "crawler/web/ascii.h"

namespace crawler::inline rules {

// Any header may be, but for the few that only describe the client, such as Accept-Language.
bool is_credential(std::string_view header);

bool has_credentials(const SecretSettings& secrets);

// Whether a cookie or a header of this name is likely to be what keeps the user logged in.
bool names_a_session(std::string_view name);

// The same for a cookie, as a line in Netscape's format.
bool may_hold_a_session(std::string_view cookie);

// The registrable domain of a cookie, as a line in Netscape's format. Empty if it names no host.
std::string site_of_cookie(std::string_view cookie);

// The "user:password" that a seed gave for the URL's origin, or null.
const std::string* login_for(const Url& url, const SecretSettings& secrets);

// Calls `take` with each NAME=VALUE of a Cookie header, and its name.
template <class Take>
void for_each_cookie_pair(std::string_view header, Take take) {
  if (!equals_ignoring_case(take_until(header, ':'), "cookie")) return;
  while (!header.empty()) {
    const std::string_view pair = trim(take_until(header, ';'));
    take(pair, trim(pair.substr(0, pair.find('='))));
  }
}

}  // namespace crawler::inline rules
