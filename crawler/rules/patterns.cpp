#include "crawler/rules/patterns.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <stdexcept>

namespace crawler::inline rules {

Patterns::Patterns(const std::vector<std::string>& patterns) {
  for (const std::string& pattern : patterns) {
    auto expression = std::make_shared<const RE2>(pattern, RE2::Quiet);
    if (!expression->ok()) {
      throw std::invalid_argument(
          fmt::format("\"{}\" is not a regular expression: {}", pattern, expression->error()));
    }
    expressions_.push_back(std::move(expression));
  }
}

const std::string* Patterns::first_match(std::string_view text) const {
  for (const auto& expression : expressions_) {
    if (RE2::PartialMatch({text.data(), text.size()}, *expression)) return &expression->pattern();
  }
  return nullptr;
}

}  // namespace crawler::inline rules
