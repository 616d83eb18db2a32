// From a page's markup to its text and the fields that the user selected. It builds a Document.
#pragma once

#include <string>
#include <vector>

#include "crawler/text/text_writer.h"
#include "crawler/web/html/content_type.h"

namespace crawler::inline text {

struct ExtractionOptions {
  Style style = Style::plain;
  bool takes_whole_page = false;
  std::vector<std::string> selections;  // each fit for parse_selection()
  bool is_for_comparison =
      false;  // the text is then comparable_content(), and nothing else is given
};

struct PageSource {
  std::string_view utf8;
  Syntax syntax = Syntax::html;
  std::string_view base;  // empty if there is none
  std::string_view title;
};

struct Extraction {
  std::string language;
  std::string text;
  std::vector<std::vector<std::string>> fields;  // for each selection, every match
};

Extraction extract(const PageSource& page, const ExtractionOptions& options);

}  // namespace crawler::inline text
