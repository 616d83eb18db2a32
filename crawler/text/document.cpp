#include "crawler/text/document.h"

#include <gumbo.h>

#include <array>
#include <unordered_map>

#include "crawler/text/slimming.h"
#include "crawler/web/ascii.h"

namespace crawler::inline text {
namespace {

uint8_t traits_of(std::string_view name) {
  static const auto traits = [] {
    std::unordered_map<std::string_view, uint8_t> by_name;
    const auto give = [&](Node::Trait trait, std::string_view names) {
      while (!names.empty()) by_name[take_until(names, ' ')] |= trait;
    };
    give(Node::block,
         "address article aside blockquote body caption center dd details dialog dir div dl dt "
         "fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr html legend li "
         "listing main menu nav ol p plaintext pre search section summary table tbody td tfoot th "
         "thead tr ul xmp");
    give(Node::heading, "h1 h2 h3 h4 h5 h6");
    give(Node::code, "code kbd samp tt");
    give(Node::preformatted, "listing plaintext pre xmp");
    give(Node::unseen,
         "annotation annotation-xml applet audio canvas datalist head iframe noembed noframes "
         "object rp script select style svg template textarea title video");
    return by_name;
  }();
  const auto found = traits.find(name);
  return found == traits.end() ? 0 : found->second;
}

std::string_view name_of(const GumboElement& element, std::pmr::memory_resource& memory) {
  if (element.tag != GUMBO_TAG_UNKNOWN) return gumbo_normalized_tagname(element.tag);
  if (element.original_tag.length < 3) return "?";
  std::string_view tag(element.original_tag.data, element.original_tag.length);
  tag = tag.substr(1, tag.find_first_of(" \t\n\f\r/>", 2) - 1);
  char* const lower = static_cast<char*>(memory.allocate(tag.size(), 1));
  std::transform(tag.begin(), tag.end(), lower, [](char c) { return ascii_lower(c); });
  return {lower, tag.size()};
}

std::string_view restored(const char* slim, const SlimPage& page,
                          std::pmr::memory_resource& memory) {
  thread_local std::string scratch;
  const std::string_view text = page.restored(slim, scratch);
  if (text.data() != scratch.data()) return text;
  char* const kept = static_cast<char*>(memory.allocate(text.size(), 1));
  return {kept, text.copy(kept, text.size())};
}

Node node_of(const GumboNode& found, const SlimPage& page, std::pmr::memory_resource& memory) {
  if (found.type != GUMBO_NODE_ELEMENT && found.type != GUMBO_NODE_TEMPLATE) {
    return {.text = restored(found.v.text.text, page, memory)};
  }
  const GumboVector& given = found.v.element.attributes;
  auto* const attributes =
      std::pmr::polymorphic_allocator<Node::Attribute>(&memory).allocate(given.length);
  for (unsigned i = 0; i < given.length; ++i) {
    const auto* attribute = static_cast<const GumboAttribute*>(given.data[i]);
    // SVG's names, such as viewBox, have capitals.
    for (char* c = const_cast<char*>(attribute->name); *c != 0; ++c) *c = ascii_lower(*c);
    std::construct_at(attributes + i,
                      Node::Attribute{attribute->name, restored(attribute->value, page, memory)});
  }
  const std::string_view name = name_of(found.v.element, memory);
  return {.name = name, .attributes = {attributes, given.length}, .traits = traits_of(name)};
}

}  // namespace

Document::Document(std::string_view utf8, Syntax syntax) : memory_(4 * utf8.size() + 1) {
  const SlimPage page(utf8, syntax);
  GumboOptions options = kGumboDefaultOptions;
  options.max_errors = 0;
  options.userdata = &memory_;
  options.allocator = [](void* memory, size_t size) noexcept {
    return static_cast<std::pmr::monotonic_buffer_resource*>(memory)->allocate(size,
                                                                               alignof(void*));
  };
  options.deallocator = [](void*, void*) {};
  const GumboOutput* tree =
      gumbo_parse_with_options(&options, page.markup().data(), page.markup().size());

  struct Open {
    NodeId id;
    const GumboVector* children;
    unsigned next = 0;
  };
  nodes_.push_back(node_of(*tree->root, page, memory_));
  for (std::vector<Open> open = {{0, &tree->root->v.element.children}}; !open.empty();) {
    Open& parent = open.back();
    if (parent.next == parent.children->length) {
      nodes_[parent.id].end = size();
      open.pop_back();
      continue;
    }
    const auto& child = *static_cast<const GumboNode*>(parent.children->data[parent.next++]);
    if (child.type == GUMBO_NODE_COMMENT) continue;
    Node& node = nodes_.emplace_back(node_of(child, page, memory_));
    node.parent = parent.id;
    node.end = size();
    if (!node.is_text()) open.push_back({size() - 1, &child.v.element.children});
  }
}

}  // namespace crawler::inline text
