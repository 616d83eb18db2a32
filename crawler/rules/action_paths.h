// Finds the verb by which a path asks for an action.
//
// The same word is a verb in /posts/5/delete and a name in /tag/delete. So each word is weighed by
// its place: what comes before it, whether the URL names a record to act on, and whether the word
// is part of a slug.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "crawler/rules/action_words.h"
#include "crawler/rules/route.h"

namespace crawler::inline rules {

// What the rest of the URL says of its path.
struct PathContext {
  std::string_view host;
  bool has_query = false;
  bool query_names_record = false;
};

// The strongest verb that stands where it asks for an action.
std::optional<FoundVerb> find_verb_in_path(std::span<const Segment> path,
                                           const PathContext& context);

// Whether the path ends in a name that an author chose, as in a manual or after /tag/.
bool ends_in_title(std::span<const Segment> path, std::string_view host);

// Whether the text is a number, a hash, a UUID, or a key like "BUG-12" or "my-thread.12".
bool is_record_key(std::string_view text);

// The "UserLogout" of "Special:UserLogout". MediaWiki keeps its functions under this prefix.
std::optional<std::string_view> special_page_name(std::string_view title);

}  // namespace crawler::inline rules
