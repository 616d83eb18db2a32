// Finds anti-forgery (CSRF) tokens in a query. Software puts one on a link only if the link acts.
#pragma once

#include <optional>
#include <string>

#include "crawler/rules/route.h"

namespace crawler::inline rules {

// The name of the parameter that holds a token. It is empty if the name is itself random, and so
// must not be shown. A token that turns pages or signs a download does not count.
std::optional<std::string> find_csrf_token(const Route& route);

}  // namespace crawler::inline rules
