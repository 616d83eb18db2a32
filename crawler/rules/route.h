// A URL as a web application reads it: the segments of its path and the parameters of its query.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "crawler/web/url.h"

namespace crawler::inline rules {

// What the extension of a name says of it.
enum class Extension : std::uint8_t {
  none,
  script,    // a program on the server: .php, .aspx, .do
  page,      // mostly a static file, though some frameworks add it to every route: .html, .json
  resource,  // a part of a page's design: .css, .js, .woff
  file,      // an image, a document, an archive
};

Extension extension_of(std::string_view name);

struct Segment {
  std::string stem;  // percent-decoded, without a known extension or ";jsessionid=..."
  Extension extension = Extension::none;
};

struct QueryParameter {
  std::string name;  // both decoded
  std::string value;
  std::vector<std::string> words;  // of the name, from split_words()
};

struct Route {
  explicit Route(const Url& url);

  // Of the last segment.
  Extension extension() const { return path.empty() ? Extension::none : path.back().extension; }

  std::string host;
  std::vector<Segment> path;
  std::vector<QueryParameter> query;  // parted by "&" or ";"
};

bool is_number(std::string_view text);

// Splits a decoded path, and leaves out empty segments.
std::vector<Segment> split_path(std::string_view path);

}  // namespace crawler::inline rules
