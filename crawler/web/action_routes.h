// Finds the verb by which a URL's path or query asks for an action.
//
// The same word is a verb in /posts/5/delete and a name in /tag/delete. So each word is weighed by
// its place: what comes before it, whether the URL names something to act on, and whether the word
// is part of a slug.
#pragma once

#include <optional>
#include <string>

#include "crawler/web/action_words.h"
#include "crawler/web/route.h"

namespace crawler {

struct RouteVerb {
  VerbClass verb_class;
  std::string reason;  // such as "its query has action=trash"
};

// The strongest verb that stands where it asks for an action.
std::optional<RouteVerb> find_verb(const Route& route);

// Whether the URL names a record by its number or key, as /posts/5 and ?user_id=7 do.
bool names_a_record(const Route& route);
// Whether the path ends in a name that an author chose, as in a manual or after /tag/.
bool ends_in_a_title(const Route& route);
// Whether the URL is of a static file, or ends in a title and has no query.
bool names_a_document(const Route& route);

// Whether the parameter's value chooses what the server does, as that of "action" or "route" can.
// A search term, a title or a place to return to does not.
bool may_dispatch(const Parameter& parameter);
// The "UserLogout" of "Special:UserLogout". MediaWiki keeps its functions under this prefix.
std::optional<std::string_view> special_page_name(std::string_view title);

}  // namespace crawler
