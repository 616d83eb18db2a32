// CSS selectors: type, class, id, attribute, the four combinators, lists, :not(), :is(), and
// :nth-child() with its kin.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "crawler/text/document.h"

namespace crawler::inline text {

struct Selector {
  // What one element must be.
  struct Test {
    enum class Kind : uint8_t { type, attribute, position, any_of, none_of };

    Kind kind = Kind::type;
    std::string name;
    char comparison = 0;  // of an attribute: none, or the sign that it begins with
    std::string value;
    bool ignores_case = false;
    int64_t step = 0;  // a position is step * n + offset, for some n from 0 up
    int64_t offset = 0;
    bool from_end = false;
    bool of_type = false;
    std::vector<Selector> inner;
  };
  struct Step {
    char combinator = ' ';  // from the step before
    std::vector<Test> tests;
  };

  std::vector<Step> steps;
};

// "h1, h2", or with an attribute's name at its end, "a.next@href".
struct Selection {
  std::vector<Selector> selectors;
  std::string attribute;
};

// Throws std::invalid_argument, which names what is not supported.
Selection parse_selection(std::string_view text);

// The elements that match any, in the order of the page. Each test takes one pass over the nodes.
std::vector<NodeId> select(const Document& document, const std::vector<Selector>& selectors);

}  // namespace crawler::inline text
