// The HTML standard's way of finding a page's charset.
#pragma once

#include <cstddef>
#include <string_view>

#include "crawler/web/html/charset.h"
#include "crawler/web/html/content_type.h"
#include "crawler/web/html/tokenizer.h"

namespace crawler::inline web {

inline constexpr std::size_t sniffed_bytes = 1024;

struct CharsetGuess {
  const Charset* charset = nullptr;  // null if nothing declares one
  bool certain = false;              // if not, the page's first meta that names one overrules it
  std::size_t bom_bytes = 0;
};

// Asks, in order: the byte order mark, the header, a meta in `head`, the XML declaration. `head` is
// the page's first sniffed_bytes. The tokenizer is lent for its buffers.
CharsetGuess sniff_charset(std::string_view head, const ContentType& type, Tokenizer& tokenizer);

// Null if the meta names no charset that we know.
const Charset* charset_of_meta(const Tag& meta);

}  // namespace crawler::inline web
