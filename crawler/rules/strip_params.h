// Removes query parameters that make one page look like many.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "crawler/web/url.h"

namespace crawler::inline rules {

// Threads may share one.
class ParamStripper {
 public:
  ParamStripper() = default;
  // Each name is exact, a prefix followed by "*", or a ready set: "@tracking", or "@session",
  // which also takes ";jsessionid=..." out of paths. Only the sets match in any case.
  // Throws std::invalid_argument for an unknown set.
  explicit ParamStripper(const std::vector<std::string>& names);

  // What remains keeps its order and spelling. A query that loses everything loses its "?" too.
  void apply(Url& url) const {
    if (!names_.empty()) strip(url);
  }

 private:
  struct Name {
    std::string text;
    bool is_prefix;
    bool any_case;
  };

  bool is_unwanted(std::string_view parameter) const;
  void strip(Url& url) const;

  std::vector<Name> names_;
  bool strips_path_sessions_ = false;
};

}  // namespace crawler::inline rules
