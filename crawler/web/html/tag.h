// A tag as the tokenizer reports it.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "crawler/web/html/page_scanner.h"
#include "crawler/web/html/vocabulary.h"

namespace crawler::inline web {

// Holds only the attributes that the vocabulary lists for its element, and those asked for.
class Tag {
 public:
  Element element() const { return element_; }
  bool self_closing() const { return self_closing_; }

  // The bytes of the page, undecoded. A value is cut one byte past max_href_bytes.
  std::optional<std::string_view> operator[](Attribute attribute) const {
    if ((present_ & set_of(attribute)) == 0) return std::nullopt;
    return values_[static_cast<std::size_t>(attribute)];
  }

  void reset(Element element) {
    element_ = element;
    self_closing_ = false;
    present_ = 0;
  }
  void also_keep(AttributeSet attributes) { also_kept_ = attributes; }
  bool keeps_controls() const { return (also_kept_ & control_attributes) != 0; }
  void mark_self_closing() { self_closing_ = true; }

  // Whether the attribute's value is to be kept. Of two with one name, the first wins.
  bool add(Attribute attribute) {
    if (((facts_of(element_).attributes | also_kept_) & ~present_ & set_of(attribute)) == 0)
      return false;
    present_ |= set_of(attribute);
    values_[static_cast<std::size_t>(attribute)].clear();
    return true;
  }
  void append(Attribute attribute, std::string_view bytes) {
    std::string& value = values_[static_cast<std::size_t>(attribute)];
    value.append(bytes.substr(0, max_href_bytes + 1 - value.size()));
  }

 private:
  Element element_ = Element::other;
  bool self_closing_ = false;
  AttributeSet present_ = 0;
  AttributeSet also_kept_ = 0;
  std::array<std::string, attribute_count> values_;
};

}  // namespace crawler::inline web
