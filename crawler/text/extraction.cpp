#include "crawler/text/extraction.h"

#include "crawler/text/comparable_content.h"
#include "crawler/text/main_content.h"
#include "crawler/text/selector.h"
#include "crawler/web/ascii.h"

namespace crawler::inline text {
namespace {

std::string_view declared_language(const Document& document) {
  for (const std::string_view name : {"lang", "xml:lang"}) {
    if (!trim(document[0][name]).empty()) return trim(document[0][name]);
  }
  std::string_view language;
  document.any_below(0, [&](const Node& node) {
    if (node.name == "body") language = node["lang"];
    if (node.name == "meta" && equals_ignoring_case(node["http-equiv"], "content-language")) {
      language = node["content"];
    }
    return !language.empty();
  });
  return trim(language);
}

std::vector<std::string> values_of(const Document& document, const Selection& selection) {
  std::vector<std::string> values;
  for (const NodeId id : select(document, selection.selectors)) {
    if (selection.attribute.empty()) {
      values.push_back(text_of(document, id));
    } else if (const auto value = document[id].find(selection.attribute)) {
      values.emplace_back(*value);
    }
  }
  return values;
}

}  // namespace

Extraction extract(const PageSource& page, const ExtractionOptions& options) {
  const Document document(page.utf8, page.syntax);
  const std::optional<Url> base = Url::parse(page.base);
  if (options.is_for_comparison)
    return {.text = comparable_content(document, base ? &*base : nullptr)};

  Content content =
      options.takes_whole_page ? whole_page(document) : main_content(document, page.title);
  // Plain text could not tell the headline from a sentence, and the title is a field of its own.
  if (content.headline != 0) content.omitted[content.headline] = options.style == Style::plain;

  Extraction extraction{
      .language = std::string(declared_language(document)),
      .text = render(document, 0, content.omitted, options.style, base ? &*base : nullptr)};
  for (const std::string& selection : options.selections) {
    extraction.fields.push_back(values_of(document, parse_selection(selection)));
  }
  return extraction;
}

}  // namespace crawler::inline text
