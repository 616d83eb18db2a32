// A scan's result as plain values, for tests and the fuzzer to compare.
#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "crawler/web/html/page_scanner.h"

namespace tests {

using Hrefs = std::vector<std::string>;

struct Scan {
  Hrefs hrefs;
  Hrefs assets;
  std::optional<std::string> base;
  std::string title;
  std::string charset;
  crawler::RobotsDirectives directives;
  bool over_limit = false;
  std::size_t overlong_hrefs = 0;
  Hrefs labels;  // "text|rel"
  Hrefs guards;
  Hrefs form_actions;
  bool has_password_field = false;
  Hrefs ids;
  std::string text;

  bool operator==(const Scan&) const = default;

  friend std::ostream& operator<<(std::ostream& out, const Scan& scan) {
    out << scan.charset << ", title \"" << scan.title << "\", base " << scan.base.value_or("none");
    for (const std::string& href : scan.hrefs) out << ", \"" << href << '"';
    return out;
  }
};

// All scans share one scanner, so each also shows that the page before left nothing behind. Each
// chunk is a heap block of its own, so that a sanitizer sees a read past it or a view kept into it.
inline Scan scan(std::string_view page, std::string_view content_type = "text/html",
                 std::size_t chunk_bytes = std::string_view::npos, crawler::Wanted wanted = {}) {
  static crawler::PageScanner scanner;
  scanner.start(content_type, wanted);
  while (!page.empty()) {
    const std::string_view part = page.substr(0, chunk_bytes);
    const std::vector<char> chunk(part.begin(), part.end());
    scanner.feed({chunk.data(), chunk.size()});
    page.remove_prefix(part.size());
  }
  const crawler::ScannedPage& found = scanner.finish();
  Scan result{.base = std::optional<std::string>(found.base),
              .title = std::string(found.title),
              .charset = std::string(found.charset),
              .directives = found.directives,
              .over_limit = found.over_limit,
              .overlong_hrefs = found.overlong_hrefs,
              .form_actions = {found.form_actions.begin(), found.form_actions.end()},
              .has_password_field = found.has_password_field,
              .ids = {found.ids.begin(), found.ids.end()},
              .text = std::string(found.text)};
  for (const crawler::LinkLabel& label : found.labels) {
    result.labels.push_back(std::string(label.text).append("|").append(label.rel));
    result.guards.emplace_back(label.guard);
  }
  for (const crawler::ScannedLink& link : found.links) {
    (link.is_asset() ? result.assets : result.hrefs).emplace_back(link.href);
  }
  return result;
}

}  // namespace tests
