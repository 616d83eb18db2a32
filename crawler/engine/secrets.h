// The user's headers, cookies and passwords: onto the requests that may have them, and out of the
// records that are stored.
#pragma once

#include "crawler/engine/scope.h"
#include "crawler/fetch/transfer.h"

namespace crawler {

// True if the request now carries any.
bool add_secrets(Request& request, const SecretSettings& secrets, const Scope& scope);

// Replaces their values in the request as sent, and in any of these cookies that the answer sets.
void remove_secrets(Response& response, const SecretSettings& secrets,
                    std::span<const std::string> cookie_names);

}  // namespace crawler
