// The charsets of the WHATWG Encoding Standard, and the labels that pages call them by.
#pragma once

#include <string_view>

namespace crawler::inline web {

// There is one object for each charset, so addresses can be compared.
struct Charset {
  std::string_view name;
  std::string_view labels;  // those besides the name, separated by spaces
  // ICU's converters, whose names are not the web's. Null where ICU is not used.
  const char* decoder = nullptr;
  const char* encoder = decoder;
  // Whether markup can be found in the raw bytes.
  bool ascii_compatible = true;
};

// Null if the label is unknown. Case and surrounding whitespace do not count.
const Charset* find_charset(std::string_view label);

const Charset& utf8_charset();
// windows-1252, which browsers assume in most of the world.
const Charset& default_charset();

}  // namespace crawler::inline web
