#include "crawler/text/selector.h"

#include <unordered_map>

#include "crawler/web/ascii.h"

namespace crawler::inline text {
namespace {

using Test = Selector::Test;
using Matches = std::vector<uint8_t>;  // by node

Matches matching(const Document& document, const std::vector<Selector>& selectors);

bool has_value(std::string_view value, const Test& test) {
  const std::string_view wanted = test.value;
  switch (test.comparison) {
    case '=':
      return value == wanted;
    case '|':
      return value.starts_with(wanted) && (value == wanted || value[wanted.size()] == '-');
    case '^':
      return !wanted.empty() && value.starts_with(wanted);
    case '$':
      return !wanted.empty() && value.ends_with(wanted);
    case '*':
      return !wanted.empty() && value.contains(wanted);
    case '~':
      while (!(value = trim(value)).empty()) {
        if (take_word(value) == wanted) return true;
      }
      return false;
    default:
      return true;
  }
}

std::vector<NodeId> child_elements(const Document& document, NodeId parent) {
  std::vector<NodeId> children;
  document.for_each_child(parent, [&](NodeId id) {
    if (!document[id].is_text()) children.push_back(id);
  });
  return children;
}

void keep_positions(const Document& document, const Test& test, Matches& matches) {
  const auto fits = [&](int64_t position) {
    const int64_t past = position - test.offset;
    return test.step == 0 ? past == 0 : past % test.step == 0 && past / test.step >= 0;
  };
  matches[0] &= fits(1);
  for (NodeId parent = 0; parent < document.size(); ++parent) {
    std::vector<NodeId> children = child_elements(document, parent);
    if (test.from_end) std::ranges::reverse(children);
    std::unordered_map<std::string_view, int64_t> counts;
    for (const NodeId id : children)
      matches[id] &= fits(++counts[test.of_type ? document[id].name : ""]);
  }
}

void keep_passing(const Document& document, const Test& test, Matches& matches) {
  if (test.kind == Test::Kind::position) return keep_positions(document, test, matches);
  const Matches inner = test.inner.empty() ? Matches() : matching(document, test.inner);
  for (NodeId id = 0; id < document.size(); ++id) {
    if (matches[id] == 0) continue;
    if (test.kind == Test::Kind::type) {
      matches[id] = document[id].name == test.name;
    } else if (test.kind == Test::Kind::attribute) {
      const auto value = document[id].find(test.name);
      matches[id] = value && has_value(test.ignores_case ? ascii_lower(*value) : *value, test);
    } else {
      matches[id] = (inner[id] != 0) == (test.kind == Test::Kind::any_of);
    }
  }
}

// The elements that a combinator leads to.
Matches reached(const Document& document, const Matches& from, char combinator) {
  Matches to(from.size());
  for (NodeId parent = 0; parent < document.size(); ++parent) {
    const bool is_downward = combinator == ' ' || combinator == '>';
    bool leads = is_downward && (from[parent] != 0 || (combinator == ' ' && to[parent] != 0));
    document.for_each_child(parent, [&](NodeId id) {
      if (document[id].is_text()) return;
      to[id] = leads;
      if (!is_downward) leads = from[id] != 0 || (combinator == '~' && leads);
    });
  }
  return to;
}

Matches matching(const Document& document, const std::vector<Selector>& selectors) {
  Matches any(document.size());
  for (const Selector& selector : selectors) {
    Matches matches(document.size());
    for (NodeId id = 0; id < document.size(); ++id) matches[id] = !document[id].is_text();
    for (const Selector::Step& step : selector.steps) {
      if (&step != selector.steps.data()) matches = reached(document, matches, step.combinator);
      for (const Test& test : step.tests) keep_passing(document, test, matches);
    }
    for (NodeId id = 0; id < document.size(); ++id) any[id] |= matches[id];
  }
  return any;
}

}  // namespace

std::vector<NodeId> select(const Document& document, const std::vector<Selector>& selectors) {
  const Matches matches = matching(document, selectors);
  std::vector<NodeId> found;
  for (NodeId id = 0; id < document.size(); ++id) {
    if (matches[id] != 0) found.push_back(id);
  }
  return found;
}

}  // namespace crawler::inline text
