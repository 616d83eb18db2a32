#include "crawler/web/html/tree_context.h"

#include <algorithm>

namespace crawler::inline web {

void TreeContext::start_tag(const Tag& tag) {
  // An HTML element left open inside SVG makes the tree builder ignore "</svg>".
  if (integration_point_ != Element::other) lost_ = true;

  const Element element = tag.element();
  if (!tag.self_closing()) {
    if (svg_ + math_ != 0 && has_trait(element, integration_point)) integration_point_ = element;
    if (element == Element::svg) ++svg_;
    if (element == Element::math) ++math_;
  }
  if (element == Element::select) ++select_;
  if (element == Element::template_element) ++template_;
  if (element == Element::frameset || (element == Element::col && template_ != 0) ||
      (element == Element::template_element && select_ != 0)) {
    lost_ = true;
  }
}

void TreeContext::end_tag(Element element) {
  if (element == Element::svg && svg_ != 0) --svg_;
  if (element == Element::math && math_ != 0) --math_;
  if (element == Element::select && select_ != 0) --select_;
  if (element == Element::template_element && template_ != 0) --template_;
  if (element == integration_point_ || svg_ + math_ == 0) integration_point_ = Element::other;
}

void TreeContext::suppose_html() {
  if (!lost_ && integration_point_ == Element::other) svg_ = math_ = 0;
}

void TreeContext::include(const TreeContext& other) {
  svg_ = std::max(svg_, other.svg_);
  math_ = std::max(math_, other.math_);
  select_ = std::max(select_, other.select_);
  template_ = std::max(template_, other.template_);
  lost_ |= other.lost_;
  if (other.integration_point_ != Element::other) {
    lost_ |= integration_point_ != Element::other && integration_point_ != other.integration_point_;
    integration_point_ = other.integration_point_;
  }
}

}  // namespace crawler::inline web
