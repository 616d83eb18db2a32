// Readies a page for Gumbo, which spends 50 ns on every byte and knows only HTML's syntax.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "crawler/web/html/character_references.h"
#include "crawler/web/html/content_type.h"

namespace crawler::inline text {

// The page with a short stand-in for each long text, script and attribute value, and with its
// comments emptied. That changes no node's place in the tree. It also closes XHTML's `<script/>`
// and its kin, which to HTML would hold all the rest.
class SlimPage {
 public:
  // It keeps views of the page.
  SlimPage(std::string_view utf8, Syntax syntax);

  std::string_view markup() const { return markup_; }
  // What a text or a value in the tree of markup() stands for. It is a view of `text`, of the page
  // or of `scratch`.
  std::string_view restored(std::string_view text, std::string& scratch) const;

 private:
  enum class Place { text, value, script };
  struct Original {
    std::string_view bytes;
    Place place;
  };

  void add(std::string_view bytes, Place place);
  void add_tag(std::string_view tag);

  const bool has_stand_ins_;
  std::string markup_;
  std::vector<Original> originals_;
};

}  // namespace crawler::inline text
