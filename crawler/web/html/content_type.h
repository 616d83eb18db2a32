// What a Content-Type header says about how to read a page.
#pragma once

#include <string_view>

#include "crawler/web/html/charset.h"

namespace crawler::inline web {

enum class Syntax { html, xml };

struct ContentType {
  Syntax syntax = Syntax::html;
  const Charset* charset = nullptr;  // null if none is named, or an unknown one
};

ContentType parse_content_type(std::string_view header);

// Whether a response is HTML or XHTML. When the type is missing or meaningless the first bytes of
// the body decide; 1,024 of them are enough.
bool is_html(std::string_view content_type_header, std::string_view first_bytes);

bool is_css(std::string_view content_type_header);

}  // namespace crawler::inline web
