#include "crawler/web/html/assets.h"

#include <algorithm>

#include "crawler/web/ascii.h"
#include "crawler/web/html/css_scanner.h"

namespace crawler::inline web {
namespace {

using Take = std::function<void(std::string_view)>;

// A URL runs to a space and may hold commas. Its descriptors run to the next comma.
void read_srcset(std::string_view text, const Take& take) {
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\n\f\r,"), text.size()));
    if (text.empty()) return;
    const std::string_view url = take_word(text);
    take(url.substr(0, url.find_last_not_of(',') + 1));
    if (!url.ends_with(',')) take_until(text, ',');
  }
}

bool loads_asset(std::string_view rel) {
  while (!(rel = trim(rel)).empty()) {
    const std::string word = ascii_lower(take_word(rel));
    if (word == "stylesheet" || word == "preload" || word == "modulepreload" ||
        word == "manifest" || word.ends_with("icon") || word.starts_with("apple-touch-")) {
      return true;
    }
  }
  return false;
}

}  // namespace

void for_each_asset(const Tag& tag, const Take& take) {
  const auto take_all = [&](std::initializer_list<Attribute> attributes, const Take& read) {
    for (const Attribute attribute : attributes) {
      if (const auto value = tag[attribute]) read(*value);
    }
  };
  using enum Attribute;
  const Element element = tag.element();
  if (element == Element::frame || element == Element::iframe) return;  // They are links.
  take_all({src, poster, background}, take);
  take_all({data_src, data_lazy_src, data_lazy, data_original, data_bg, data_poster},
           [&](std::string_view value) {
             // No standard governs these: they also hold CSS, switches and titles.
             if (value.find("url(") != std::string_view::npos)
               return CssScanner().feed(value, take);
             if (value.find_first_of("./?") != std::string_view::npos) take(value);
           });
  take_all({srcset, imagesrcset, data_srcset, data_lazy_srcset},
           [&](std::string_view set) { read_srcset(set, take); });
  if (element == Element::object) take_all({data}, take);
  if (element == Element::image || element == Element::use ||
      (element == Element::link && loads_asset(tag[rel].value_or("")))) {
    take_all({href, xlink_href}, take);
  }
}

}  // namespace crawler::inline web
