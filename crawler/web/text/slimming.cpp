#include "crawler/web/text/slimming.h"

#include <utility>

#include "crawler/web/html/tokenizer.h"
#include "crawler/web/html/tree_context.h"

namespace crawler {

std::string slimmed(std::string_view utf8, Syntax syntax, Code code) {
  std::string slim;
  slim.reserve(utf8.size());
  Tokenizer tokenizer;
  tokenizer.report_text(true);
  TreeContext context;
  bool is_emptying = false;
  while (!utf8.empty()) {
    const char* const from = utf8.data();
    const Token token = tokenizer.next(utf8);
    const std::string_view read(from, utf8.data());
    const Tag& tag = tokenizer.tag();
    const std::string_view name = facts_of(tag.element()).name;
    if (std::exchange(is_emptying, false)) {
      slim.append("</").append(name);
    } else if (token == Token::comment && read.starts_with("<!--") && context.surely_html()) {
      slim += "<!---->";
    } else {
      slim += read;
    }
    if (token == Token::end_tag) context.end_tag(tag.element());
    if (token != Token::start_tag) continue;

    if (has_trait(tag.element(), holds_text) && context.surely_html()) {
      if (syntax == Syntax::xml && tag.self_closing()) {
        slim.append("</").append(name).append(">");
      } else {
        tokenizer.begin_text(tag.element());
        is_emptying = code == Code::emptied &&
                      (tag.element() == Element::script || tag.element() == Element::style);
      }
    }
    context.start_tag(tag);
  }
  return slim;
}

}  // namespace crawler
