// The user's regular expressions, in RE2's syntax. Matching takes linear time.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace re2 {
class RE2;
}

namespace crawler::inline rules {

// Threads may share one. Copies share the compiled expressions.
class Patterns {
 public:
  Patterns() = default;
  // Throws std::invalid_argument, naming the pattern and what is wrong with it.
  explicit Patterns(const std::vector<std::string>& patterns);

  bool empty() const { return expressions_.empty(); }
  // The first pattern that matches anywhere in the text, or null.
  const std::string* first_match(std::string_view text) const;

 private:
  std::vector<std::shared_ptr<const re2::RE2>> expressions_;
};

}  // namespace crawler::inline rules
