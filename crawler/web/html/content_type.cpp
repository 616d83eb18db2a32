#include "crawler/web/html/content_type.h"

#include <algorithm>
#include <array>
#include <initializer_list>

#include "crawler/web/ascii.h"

namespace crawler::inline web {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::any_of(
      choices, [text](std::string_view choice) { return equals_ignoring_case(text, choice); });
}

// "type/subtype". Servers also end it with a comma or a space, where a semicolon belongs.
std::string_view essence_of(std::string_view header) {
  header = trim(header);
  return header.substr(0, header.find_first_of(";, \t"));
}

bool is_generic_xml(std::string_view essence) {
  return is_one_of(essence, {"application/xml", "text/xml"});
}

bool is_meaningless(std::string_view essence) {
  return essence.find('/') == nowhere || essence.starts_with('/') || essence.ends_with('/') ||
         is_one_of(essence, {"*/*", "unknown/unknown", "application/unknown",
                             "application/octet-stream", "binary/octet-stream"});
}

// Removes the value at the start of the parameters.
std::string_view take_parameter_value(std::string_view& parameters) {
  parameters = trim(parameters);
  if (parameters.starts_with('"') || parameters.starts_with('\'')) {
    const char quote = parameters.front();
    parameters.remove_prefix(1);
    return take_until(parameters, quote);
  }
  const std::string_view value = parameters.substr(0, parameters.find_first_of(";,"));
  parameters.remove_prefix(value.size());
  return value;
}

const Charset* charset_parameter(std::string_view parameters) {
  while (!parameters.empty()) {
    std::string_view name = take_until(parameters, '=');
    name = trim(name.substr(name.find_last_of(";,") + 1));
    const std::string_view value = take_parameter_value(parameters);
    if (equals_ignoring_case(name, "charset")) return find_charset(value);
  }
  return nullptr;
}

bool skip_enclosed(std::string_view& text, std::string_view opener, std::string_view closer) {
  if (!text.starts_with(opener)) return false;
  const std::size_t close = text.find(closer, opener.size());
  text = close == nowhere ? std::string_view() : trim(text.substr(close + closer.size()));
  return true;
}

// The MIME Sniffing Standard's test, but looking past comments and an XML declaration, which tell
// nothing: sitemaps and feeds begin with them too.
bool begins_like_html(std::string_view text, Syntax syntax) {
  text = trim(text);
  if (text.starts_with("<?xml")) syntax = Syntax::xml;
  const bool commented = text.starts_with("<!--");
  while (skip_enclosed(text, "<?", ">") || skip_enclosed(text, "<!--", "-->")) {
  }
  if (text.empty()) return commented && syntax == Syntax::html;
  if (!text.starts_with('<')) return false;

  const std::string_view name = text.substr(1, text.find_first_of(" \t\n\f\r/>") - 1);
  if (equals_ignoring_case(name, "!doctype")) {
    return starts_with_ignoring_case(trim(text.substr(1 + name.size())), "html");
  }
  if (syntax == Syntax::xml) return equals_ignoring_case(name, "html");
  return is_one_of(
      name, {"html", "head", "body", "title", "meta", "link", "base", "script", "style", "frameset",
             "iframe", "h1", "div", "font", "table", "a", "b", "br", "p"});
}

bool sniffs_as_html(std::string_view bytes, Syntax syntax) {
  std::array<char, 1024> narrowed;
  bytes = bytes.substr(0, narrowed.size());
  if (bytes.starts_with("\xEF\xBB\xBF")) {
    bytes.remove_prefix(3);
  } else if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    // Without its zero bytes, markup in UTF-16 is ASCII.
    bytes = {narrowed.data(), std::remove_copy(bytes.begin() + 2, bytes.end(), narrowed.data(), 0)};
  }
  return begins_like_html(bytes, syntax);
}

}  // namespace

ContentType parse_content_type(std::string_view header) {
  const std::string_view essence = essence_of(header);
  const bool xml =
      equals_ignoring_case(essence, "application/xhtml+xml") || is_generic_xml(essence);
  return {xml ? Syntax::xml : Syntax::html, charset_parameter(trim(header).substr(essence.size()))};
}

bool is_css(std::string_view content_type_header) {
  return is_one_of(essence_of(content_type_header), {"text/css"});
}

bool is_html(std::string_view content_type_header, std::string_view first_bytes) {
  const std::string_view essence = essence_of(content_type_header);
  if (is_one_of(essence, {"text/html", "application/xhtml+xml"})) return true;
  if (is_generic_xml(essence)) return sniffs_as_html(first_bytes, Syntax::xml);
  return is_meaningless(essence) && sniffs_as_html(first_bytes, Syntax::html);
}

}  // namespace crawler::inline web
