// Tells the URLs of endless, self-generating parts of a site from honest ones.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "crawler/web/url.h"

namespace crawler::inline rules {

// Without the fragment.
inline constexpr size_t max_url_size = 8192;
inline constexpr size_t max_path_segments = 32;

// A path repeats itself when, in a stretch of this many segments or more, most are repeats of an
// earlier one in that stretch. Pages that all hold the same one, two or three relative links then
// end after about 6, 65 or 1,100 pages.
inline constexpr size_t min_repeating_segments = 6;
// The same where only numbers repeat, as they honestly do in dates and sharded ids.
inline constexpr size_t min_repeating_numbers = 9;

inline constexpr size_t max_query_pairs = 128;
// Pairs that equal an earlier one in both name and value.
inline constexpr size_t max_repeated_pairs = 3;
// How often text may have been escaped again, or a URL put in the query of another.
inline constexpr size_t max_url_nesting = 4;

enum class Trap { long_url, deep_path, repeating_path, growing_query };

// Looks at the URL alone, so the verdict does not depend on the order of the crawl.
std::optional<Trap> find_trap(const Url& url);

// A phrase for messages, such as "the path repeats itself".
std::string_view describe(Trap trap);

}  // namespace crawler::inline rules
