// The user's headers, cookies and passwords: onto the requests that may have them, and out of the
// records that are stored.
#pragma once

#include "crawler/fetch/transfer.h"
#include "crawler/rules/rules.h"

namespace crawler::inline fetch {

// True if the request now carries any.
bool add_secrets(Request& request, const Rules& rules);

// Replaces their values in the request as sent, and in any of these cookies that the answer sets.
void remove_secrets(Response& response, const SecretSettings& secrets,
                    std::span<const std::string> cookie_names);

}  // namespace crawler::inline fetch
