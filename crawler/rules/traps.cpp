#include "crawler/rules/traps.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "crawler/web/ascii.h"

namespace crawler::inline rules {
namespace {

size_t count_of(std::string_view text, char wanted) {
  uint16_t count = 0;  // a narrow sum vectorises well, and max_url_size fits
  for (const char c : text) count += c == wanted;
  return count;
}

// Whether `start` is somewhere followed by max_url_nesting times `layer`, as in "%25252525".
bool has_layers(std::string_view text, char start, std::string_view layer) {
  for (size_t at = text.find(start); at != std::string_view::npos; at = text.find(start, at + 1)) {
    size_t layers = 0;
    while (text.substr(at + 1 + layers * layer.size()).starts_with(layer)) ++layers;
    if (layers >= max_url_nesting) return true;
  }
  return false;
}

bool is_number(std::string_view segment) {
  return !segment.empty() && std::ranges::all_of(segment, is_ascii_digit);
}

// At most the number of distinct segments, and quick to find.
size_t count_distinct_initials(std::string_view path) {
  uint64_t initials = 0;
  for (size_t i = 1; i < path.size(); ++i) {
    initials |= static_cast<uint64_t>(path[i - 1] == '/') << (path[i] & 63);
  }
  return std::popcount(initials);
}

// The path has at most max_path_segments.
bool repeats_itself(std::string_view path, size_t segment_count) {
  if (segment_count < min_repeating_segments ||
      2 * (segment_count - count_distinct_initials(path)) <= min_repeating_segments) {
    return false;
  }
  struct Segment {
    std::string_view name;
    int previous = -1;  // the nearest earlier segment of the same name
  };
  std::array<Segment, max_path_segments> segments;
  int count = 0;
  for (path.remove_prefix(1); !path.empty(); ++count) {
    Segment& segment = segments[count];
    segment = {take_until(path, '/'), count - 1};
    while (segment.previous >= 0 && segments[segment.previous].name != segment.name) {
      --segment.previous;
    }
  }

  for (int first = 0; first < count; ++first) {
    size_t repeats = 0;
    size_t min_length = min_repeating_numbers;
    for (int last = first; last < count; ++last) {
      if (segments[last].previous < first) continue;
      ++repeats;
      if (!is_number(segments[last].name)) min_length = min_repeating_segments;
      const size_t length = last - first + 1;
      if (length >= min_length && 2 * repeats > length) return true;
    }
  }
  return false;
}

// The query has at most max_query_pairs.
size_t count_repeated_pairs(std::string_view query) {
  std::array<std::string_view, max_query_pairs> pairs;
  auto end = pairs.begin();
  while (!query.empty()) {
    const std::string_view pair = take_until(query, '&');
    if (!pair.empty()) *end++ = pair;
  }
  std::sort(pairs.begin(), end);
  return end - std::unique(pairs.begin(), end);
}

// Counts "?next=/login?next=/login", whether or not the inner question marks are escaped once.
size_t count_nested_queries(std::string_view query) {
  size_t deepest = 0;
  while (!query.empty()) {
    std::string_view pair = take_until(query, '&');
    size_t depth = 0;
    for (bool after_question_mark = false; !pair.empty();) {
      const std::optional<char> escaped = leading_percent_escape(pair);
      const char c = escaped.value_or(pair.front());
      pair.remove_prefix(escaped ? 3 : 1);
      depth += c == '=' && after_question_mark;
      if (c == '?' || c == '=') after_question_mark = c == '?';
    }
    deepest = std::max(deepest, depth);
  }
  return deepest;
}

bool is_growing(std::string_view query) {
  const size_t pairs = count_of(query, '&') + 1;
  if (pairs > max_query_pairs) return true;
  if (pairs > max_repeated_pairs + 1 && count_repeated_pairs(query) > max_repeated_pairs) {
    return true;
  }
  if (has_layers(query, '%', "25") || has_layers(query, '&', "amp;") ||
      has_layers(query, '&', "amp%3B")) {
    return true;
  }
  return count_of(query, '?') + count_of(query, '%') > max_url_nesting &&
         count_nested_queries(query) > max_url_nesting;
}

}  // namespace

std::optional<Trap> find_trap(const Url& url) {
  if (url.without_fragment().size() > max_url_size) return Trap::long_url;
  const std::string_view path = url.path();
  const size_t segments = count_of(path, '/') - path.ends_with('/');
  if (segments > max_path_segments) return Trap::deep_path;
  if (repeats_itself(path, segments) || has_layers(path, '%', "25")) {
    return Trap::repeating_path;
  }
  if (url.has_query() && is_growing(url.query())) return Trap::growing_query;
  return std::nullopt;
}

std::string_view describe(Trap trap) {
  switch (trap) {
    case Trap::long_url:
      return "the URL is too long";
    case Trap::deep_path:
      return "the path is too deep";
    case Trap::repeating_path:
      return "the path repeats itself";
    case Trap::growing_query:
      return "the query keeps growing";
  }
  return {};
}

}  // namespace crawler::inline rules
