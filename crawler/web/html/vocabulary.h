// The elements and attributes that the scanner tells apart. To act on another one, list it here:
// the tokenizer and the tag index take their tables from these lists.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace crawler::inline web {

enum class Attribute : std::uint8_t {
  href,
  xlink_href,
  src,
  rel,
  name,
  content,
  http_equiv,
  charset,
  data,
  id,
  alt,
  cite,
  // From here on, those that are kept only when assets are wanted.
  srcset,
  imagesrcset,
  poster,
  background,
  style,
  data_src,
  data_srcset,
  data_lazy,
  data_lazy_src,
  data_lazy_srcset,
  data_original,
  data_bg,
  data_poster,
  other,
  // The attributes of controls. Most go by many names, so control_attribute() finds them.
  action,
  type,
  classes,
  tooltip,
  confirmation,
  method,
  request,
  click_handler,
};
inline constexpr auto attribute_count = static_cast<std::size_t>(Attribute::click_handler) + 1;

// In the order of the enumeration.
inline constexpr auto attribute_names =
    std::to_array<std::string_view>({"href",          "xlink:href",
                                     "src",           "rel",
                                     "name",          "content",
                                     "http-equiv",    "charset",
                                     "data",          "id",
                                     "alt",           "cite",
                                     "srcset",        "imagesrcset",
                                     "poster",        "background",
                                     "style",         "data-src",
                                     "data-srcset",   "data-lazy",
                                     "data-lazy-src", "data-lazy-srcset",
                                     "data-original", "data-bg",
                                     "data-poster"});
static_assert(attribute_names.size() == static_cast<std::size_t>(Attribute::other));

using AttributeSet = std::uint64_t;

template <class... Attributes>
constexpr AttributeSet set_of(Attributes... attributes) {
  return ((AttributeSet{1} << static_cast<unsigned>(attributes)) | ...);
}

inline constexpr AttributeSet control_attributes = set_of(
    Attribute::action, Attribute::type, Attribute::classes, Attribute::tooltip,
    Attribute::confirmation, Attribute::method, Attribute::request, Attribute::click_handler);

// clang-format off
enum class Element : std::uint8_t {
  a, area, base, frame, iframe, link, meta,
  title, script, style, textarea, xmp, noembed, noframes, plaintext,
  svg, math, select, frameset, template_element,
  col, foreign_object, desc, mi, mo, mn, ms, mtext, annotation_xml,
  object, image, use, input,
  abbr, b, code, em, font, i, kbd, mark, s, small, span, strong, sub, sup, tt, u, var, wbr,
  other,
};
// clang-format on

enum ElementTrait : std::uint8_t {
  holds_text = 1,         // in HTML its content is not markup
  integration_point = 2,  // in SVG or MathML its content is HTML
  nested_only = 4,        // matters only where every tag is read, so the index passes over it
  phrase = 8,             // does not part the words on either side of it
};

struct ElementFacts {
  std::string_view name;
  unsigned traits = 0;
  AttributeSet attributes = 0;  // those whose values are kept
};

// In the order of the enumeration.
inline constexpr auto element_facts = std::to_array<ElementFacts>({
    {"a", phrase, set_of(Attribute::href, Attribute::xlink_href)},
    {"area", 0, set_of(Attribute::href)},
    {"base", 0, set_of(Attribute::href)},
    {"frame", 0, set_of(Attribute::src)},
    {"iframe", holds_text, set_of(Attribute::src)},
    {"link", 0, set_of(Attribute::href, Attribute::rel)},
    {"meta", 0,
     set_of(Attribute::name, Attribute::content, Attribute::http_equiv, Attribute::charset)},
    {"title", holds_text | integration_point},
    {"script", holds_text},
    {"style", holds_text},
    {"textarea", holds_text},
    {"xmp", holds_text},
    {"noembed", holds_text},
    {"noframes", holds_text},
    {"plaintext", holds_text},
    {"svg"},
    {"math"},
    {"select"},
    {"frameset"},
    {"template"},
    {"col", nested_only},
    {"foreignobject", nested_only | integration_point},
    {"desc", nested_only | integration_point},
    {"mi", nested_only | integration_point},
    {"mo", nested_only | integration_point},
    {"mn", nested_only | integration_point},
    {"ms", nested_only | integration_point},
    {"mtext", nested_only | integration_point},
    {"annotation-xml", nested_only | integration_point},
    {"object", nested_only, set_of(Attribute::data)},
    {"image", nested_only, set_of(Attribute::href, Attribute::xlink_href)},
    {"use", nested_only, set_of(Attribute::href, Attribute::xlink_href)},
    {"input", nested_only},
    {"abbr", nested_only | phrase},
    {"b", nested_only | phrase},
    {"code", nested_only | phrase},
    {"em", nested_only | phrase},
    {"font", nested_only | phrase},
    {"i", nested_only | phrase},
    {"kbd", nested_only | phrase},
    {"mark", nested_only | phrase},
    {"s", nested_only | phrase},
    {"small", nested_only | phrase},
    {"span", nested_only | phrase},
    {"strong", nested_only | phrase},
    {"sub", nested_only | phrase},
    {"sup", nested_only | phrase},
    {"tt", nested_only | phrase},
    {"u", nested_only | phrase},
    {"var", nested_only | phrase},
    {"wbr", nested_only | phrase},
    {"", nested_only},
});
static_assert(element_facts.size() == static_cast<std::size_t>(Element::other) + 1);

constexpr const ElementFacts& facts_of(Element element) {
  return element_facts[static_cast<std::size_t>(element)];
}
constexpr bool has_trait(Element element, ElementTrait trait) {
  return (facts_of(element).traits & trait) != 0;
}

}  // namespace crawler::inline web
