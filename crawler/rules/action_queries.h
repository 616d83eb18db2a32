// Finds the verb by which a query asks for an action: a parameter's name, as in ?delete=5, or the
// value of one that chooses what the server does, as in ?do=edit and ?r=site/logout.
#pragma once

#include <optional>

#include "crawler/rules/action_words.h"
#include "crawler/rules/route.h"

namespace crawler::inline rules {

// The strongest such verb.
std::optional<FoundVerb> find_verb_in_query(const Route& route);

// Whether a parameter names a record to act on, as id=7 and post=7 do.
bool query_names_record(const Route& route);

// Whether the parameter's value may choose what the server does. A search term, a title or a place
// to return to does not.
bool may_dispatch(const QueryParameter& parameter);

}  // namespace crawler::inline rules
