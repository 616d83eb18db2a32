// What can be known about the open elements without building the tree.
#pragma once

#include <cstddef>

#include "crawler/web/html/tag.h"

namespace crawler::inline web {

// Whether <style> and its kin begin text, and whether CDATA exists, is the tree builder's choice.
// It is an easy one outside svg, math, select, frameset and a template of columns. This class
// knows when we are surely outside them: its counts may be too high, but are never too low.
class TreeContext {
 public:
  void start_tag(const Tag& tag);
  void end_tag(Element element);

  // Narrows the context by supposing that the tag about to be given was parsed as HTML.
  void suppose_html();
  // Widens the context to cover another.
  void include(const TreeContext& other);

  bool surely_html() const { return !lost_ && svg_ + math_ + select_ == 0; }
  // Whether a title or base here is the document's own.
  bool in_document() const { return svg_ + math_ + template_ == 0; }
  // If not, only start tags that the index stops at can change the context.
  bool needs_every_tag() const { return svg_ + math_ + select_ + template_ != 0; }

 private:
  // Open elements of each kind.
  std::size_t svg_ = 0;
  std::size_t math_ = 0;
  std::size_t select_ = 0;
  std::size_t template_ = 0;
  Element integration_point_ = Element::other;  // the one that is open, if any
  bool lost_ = false;  // end tags may have been ignored, so the counts prove nothing any more
};

}  // namespace crawler::inline web
