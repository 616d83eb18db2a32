// A page's tree, as Gumbo builds it, laid flat. Gumbo aborts on some pages and is quadratic on
// others, so build one only in a process that may die.
#pragma once

#include <cstdint>
#include <memory_resource>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "crawler/web/html/content_type.h"

namespace crawler::inline text {

// Nodes are numbered in the order of the page, so a subtree is a range. 0 is the html element.
using NodeId = uint32_t;

struct Node {
  struct Attribute {
    std::string_view name;
    std::string_view value;
  };
  enum Trait : uint8_t {
    block = 1,
    heading = 2,
    code = 4,
    preformatted = 8,
    unseen = 16,  // its content is not text on the page: a script, a control, a picture
  };

  std::string_view name;  // in lower case; empty for text
  std::string_view text;
  std::span<const Attribute> attributes;
  NodeId parent = 0;
  NodeId end = 0;  // of its subtree, which is its next sibling if it has one
  uint8_t traits = 0;

  bool is_text() const { return name.empty(); }
  bool is(unsigned trait) const { return (traits & trait) != 0; }
  template <class... Names>
  bool is_named(Names... names) const {
    return ((name == std::string_view(names)) || ...);
  }

  std::optional<std::string_view> find(std::string_view attribute) const {
    for (const Attribute& own : attributes) {
      if (own.name == attribute) return own.value;
    }
    return std::nullopt;
  }
  // Empty if it is missing.
  std::string_view operator[](std::string_view attribute) const {
    return find(attribute).value_or("");
  }
};

class Document {
 public:
  // It keeps views of the page.
  explicit Document(std::string_view utf8, Syntax syntax = Syntax::html);

  const Node& operator[](NodeId id) const { return nodes_[id]; }
  NodeId size() const { return static_cast<NodeId>(nodes_.size()); }

  template <class Visit>
  void for_each_child(NodeId parent, Visit visit) const {
    for (NodeId id = parent + 1; id < nodes_[parent].end; id = nodes_[id].end) visit(id);
  }
  // Whether any node below this one passes the test.
  template <class Test>
  bool any_below(NodeId root, Test test) const {
    for (NodeId id = root + 1; id < nodes_[root].end; ++id) {
      if (test(nodes_[id])) return true;
    }
    return false;
  }

 private:
  std::pmr::monotonic_buffer_resource memory_;  // Gumbo's too, so its tree is never taken apart
  std::vector<Node> nodes_;
};

}  // namespace crawler::inline text
