#include "crawler/web/sitemap_xml.h"

#include <expat.h>
#include <unicode/unistr.h>

#include <charconv>
#include <cstdlib>
#include <new>
#include <optional>

#include "crawler/web/ascii.h"
#include "crawler/web/one_of.h"

namespace crawler::inline web {
namespace {

// Expat scans an unfinished token again on each call, so it is never given small pieces.
constexpr size_t batch_size = size_t{64} * 1024;
// Bounds at once the nesting, the size of a tag or comment, and the number of distinct names.
constexpr size_t max_expat_memory = size_t{8} << 20;
constexpr size_t max_url_text = size_t{64} * 1024;
// A base is copied into each link, so this bounds the memory that the links of a batch take.
constexpr size_t max_base_size = 1024;
// Leaves room for <rss><channel><item><author><uri> in a wrapper or two.
constexpr size_t max_depth = 8;
constexpr char masked_ampersand = '\x7F';

// Expat's allocator takes no context. Frees need no counting: expat reuses what it has.
thread_local size_t allocated_by_expat = 0;

const XML_Memory_Handling_Suite counting_allocator = {[](size_t size) {
                                                        allocated_by_expat += size;
                                                        return std::malloc(size);
                                                      },
                                                      [](void* block, size_t size) {
                                                        allocated_by_expat += size;
                                                        return std::realloc(block, size);
                                                      },
                                                      [](void* block) { std::free(block); }};

char masked(char c) {
  if (c == '&') return masked_ampersand;
  return static_cast<uint8_t>(c) < ' ' || c == masked_ampersand ? '\n' : c;
}

// `name` is what stands between "&" and ";".
std::optional<UChar32> referenced_character(std::string_view name) {
  constexpr std::pair<std::string_view, char> predefined[] = {
      {"amp", '&'}, {"lt", '<'}, {"gt", '>'}, {"quot", '"'}, {"apos", '\''}};
  for (const auto& [entity, character] : predefined) {
    if (name == entity) return character;
  }
  if (!name.starts_with('#')) return std::nullopt;
  const bool is_hex = starts_with_ignoring_case(name, "#x");
  const char* const end = name.data() + name.size();
  UChar32 code = 0;
  const auto result = std::from_chars(name.data() + 1 + is_hex, end, code, is_hex ? 16 : 10);
  if (result.ptr != end || code <= 0 || !U_IS_UNICODE_CHAR(code)) return std::nullopt;
  return code;
}

std::string with_references_decoded(std::string_view text) {
  constexpr size_t longest_reference = 12;
  std::string decoded;
  for (size_t at = 0; (at = text.find(masked_ampersand)) != std::string_view::npos;) {
    decoded += text.substr(0, at);
    text.remove_prefix(at + 1);
    const size_t end = text.substr(0, longest_reference).find(';');
    const std::optional<UChar32> character =
        end == std::string_view::npos ? std::nullopt : referenced_character(text.substr(0, end));
    icu::UnicodeString(character.value_or('&')).toUTF8String(decoded);
    if (character) text.remove_prefix(end + 1);
  }
  return decoded += text;
}

std::optional<std::string_view> attribute(const char** attributes, std::string_view name) {
  for (; *attributes; attributes += 2) {
    if (name == attributes[0]) return attributes[1];
  }
  return std::nullopt;
}

// Whether a <link href> leads to a page, or to more of the feed, and not to a file or an API.
bool names_page(std::string_view relation) {
  relation.remove_prefix(relation.rfind('/') + 1);  // Atom allows a relation's full IANA URL
  return equals_any(ascii_lower(trim(relation)),
                    {"alternate", "related", "via", "replies", "first", "last", "next", "prev",
                     "previous", "current", "next-archive", "prev-archive"});
}

bool has_scheme(std::string_view url) {
  const size_t end = url.find_first_of(":/?#");
  return end != std::string_view::npos && url[end] == ':';
}

// The reference that leads where `reference` does from `base`. An xml:base may itself be relative
// to the feed's URL, which is not known here, so the URL parser cannot do this. Dot segments stay.
std::string joined(std::string_view base, std::string_view reference) {
  if (base.empty() || has_scheme(reference)) return std::string(reference);
  const size_t scheme_end = has_scheme(base) ? base.find(':') + 1 : 0;
  const bool has_host = base.substr(scheme_end).starts_with("//");
  const size_t path_start =
      has_host ? std::min(base.find_first_of("/?#", scheme_end + 2), base.size()) : scheme_end;
  const auto after = [&](size_t kept) { return std::string(base.substr(0, kept)) += reference; };
  if (reference.starts_with("//")) return after(scheme_end);
  if (reference.starts_with('/')) return after(path_start);
  if (reference.empty() || reference.starts_with('#')) return after(base.find('#'));
  if (reference.starts_with('?')) return after(base.find_first_of("?#"));

  base = base.substr(0, base.find_first_of("?#"));
  const size_t last_segment = base.rfind('/') + 1;
  const bool is_folder = base.size() == path_start ? has_host : base.substr(last_segment) == "..";
  return is_folder ? std::string(base).append("/").append(reference) : after(last_segment);
}

}  // namespace

struct XmlSitemapParser::Callbacks {
  static XmlSitemapParser& self(void* data) { return *static_cast<XmlSitemapParser*>(data); }

  static void declaration(void* data, const char*, const char* charset, int) {
    // A declaration that could be read byte by byte is wrong if it says UTF-16.
    if (charset && !self(data).is_utf8_ && !starts_with_ignoring_case(charset, "utf")) {
      self(data).charset_ = charset;
    }
  }
  // Default attributes cost time on every element, and no sitemap has a use for them.
  static void attribute_list(void* data, const char*, const char*, const char*, const char*, int) {
    XML_StopParser(self(data).expat_, XML_FALSE);
  }
  static void open(void* data, const char* name, const char** attributes) {
    self(data).open_element(name, attributes);
  }
  static void close(void* data, const char*) { self(data).close_element(); }
  static void open_cdata(void* data) { self(data).in_cdata_ = true; }
  static void close_cdata(void* data) { self(data).in_cdata_ = false; }
  static void text(void* data, const char* text, int size) {
    if (std::string* destination = self(data).text_destination()) {
      self(data).add_text({text, static_cast<size_t>(size)}, *destination);
    }
  }
};

XmlSitemapParser::XmlSitemapParser(SitemapReader::Sink sink, bool is_utf8)
    : sink_(std::move(sink)),
      expat_(XML_ParserCreate_MM("ISO-8859-1", &counting_allocator, nullptr)),
      is_utf8_(is_utf8) {
  if (!expat_) throw std::bad_alloc();
  XML_SetUserData(expat_, this);
  XML_SetXmlDeclHandler(expat_, Callbacks::declaration);
  XML_SetAttlistDeclHandler(expat_, Callbacks::attribute_list);
  XML_SetElementHandler(expat_, Callbacks::open, Callbacks::close);
  XML_SetCdataSectionHandler(expat_, Callbacks::open_cdata, Callbacks::close_cdata);
  XML_SetCharacterDataHandler(expat_, Callbacks::text);
}

XmlSitemapParser::~XmlSitemapParser() {
  XML_ParserFree(expat_);
}

bool XmlSitemapParser::feed(std::string_view bytes) {
  while (!bytes.empty() && !stopped_) {
    const std::string_view taken = bytes.substr(0, batch_size - batch_.size());
    batch_ += taken;
    bytes.remove_prefix(taken.size());
    if (batch_.size() == batch_size) parse_batch(false);
  }
  return !stopped_;
}

void XmlSitemapParser::finish() {
  if (!stopped_) parse_batch(true);
}

void XmlSitemapParser::parse_batch(bool is_last) {
  for (char& c : batch_) c = masked(c);
  const size_t allocated_before = allocated_by_expat;
  const XML_Status status =
      XML_Parse(expat_, batch_.data(), static_cast<int>(batch_.size()), is_last);
  expat_memory_ += allocated_by_expat - allocated_before;
  batch_.clear();

  if (!stopped_ && status != XML_STATUS_OK) {
    const XML_Error error = XML_GetErrorCode(expat_);
    const bool ran_out = error == XML_ERROR_NO_ELEMENTS || error == XML_ERROR_UNCLOSED_TOKEN ||
                         error == XML_ERROR_UNCLOSED_CDATA_SECTION;
    problem_ = ran_out ? "cut short" : "malformed XML";
    stopped_ = true;
  } else if (!stopped_ && expat_memory_ > max_expat_memory) {
    problem_ = "markup too large or too deeply nested";
    stopped_ = true;
  }
  for (const auto& [kind, url] : std::exchange(found_, {})) sink_(kind, url);
}

// Namespaces are so often wrong that they are ignored. An entry's own children are told from
// extensions such as <image:loc> by having the entry's prefix.
void XmlSitemapParser::open_element(std::string_view name, const char** attributes) {
  if (stopped_) return;
  if (ignored_depth_ > 0 || open_.size() == max_depth) {
    ++ignored_depth_;
    return;
  }
  const std::string_view prefix = name.substr(0, name.find(':') + 1);
  name.remove_prefix(prefix.size());
  Element element{.prefix = std::string(prefix),
                  .base = joined(open_.empty() ? "" : open_.back().base,
                                 decode_url(attribute_text(attributes, "xml:base")))};
  if (element.base.size() > max_base_size) {
    problem_ = "a URL is too long";
    stopped_ = true;
  } else if (open_.empty()) {
    element.role = open_root(name, attributes);
  } else {
    const Element& parent = open_.back();
    element.role = format_ == Format::sitemap ? role_in_sitemap(parent, prefix, name)
                                              : role_in_feed(parent, prefix, name, attributes);
    const bool is_in_index = format_ == Format::sitemap && equals_ignoring_case(name, "sitemap");
    element.kind = is_in_index ? SitemapEntry::sitemap : parent.kind;
    // Atom's link, which RSS borrows, and XHTML's, with which a sitemap names translations.
    if (name == "link" && attribute(attributes, "href") && recognised_) {
      element.role = Role::ignored;
      if (names_page(attribute(attributes, "rel").value_or("alternate"))) {
        report(SitemapEntry::page, element.base, attribute_text(attributes, "href"));
      }
    }
  }
  if (element.role == Role::entry) entry_url_.clear();
  if (element.role == Role::ignored) {
    ++ignored_depth_;
  } else {
    open_.push_back(std::move(element));
  }
}

// Other vocabularies have <RDF> or <feed> for a root too. Such a file is recognised by its
// namespace, or else by its first channel or entry.
XmlSitemapParser::Role XmlSitemapParser::open_root(std::string_view name, const char** attributes) {
  if (equals_any(ascii_lower(name), {"urlset", "sitemapindex"})) format_ = Format::sitemap;
  if (equals_any(name, {"rss", "RDF", "feed"})) format_ = Format::feed;
  stopped_ = format_ == Format::unknown;
  if (stopped_) XML_StopParser(expat_, XML_FALSE);
  recognised_ = format_ == Format::sitemap || name == "rss";
  for (; name == "feed" && *attributes; attributes += 2) {
    recognised_ |=
        equals_any(attributes[1], {"http://www.w3.org/2005/Atom", "http://purl.org/atom/ns#"});
  }
  return Role::list;
}

XmlSitemapParser::Role XmlSitemapParser::role_in_sitemap(const Element& parent,
                                                         std::string_view prefix,
                                                         std::string_view name) {
  if (parent.role == Role::list) {
    return equals_any(ascii_lower(name), {"url", "sitemap"}) ? Role::entry : Role::list;
  }
  const bool is_own = prefix == parent.prefix || prefix.empty();
  return is_own && equals_ignoring_case(name, "loc") ? Role::url : Role::ignored;
}

XmlSitemapParser::Role XmlSitemapParser::role_in_feed(const Element& parent,
                                                      std::string_view prefix,
                                                      std::string_view name,
                                                      const char** attributes) {
  if (parent.role == Role::list && equals_any(name, {"channel", "item", "entry"})) {
    recognised_ = true;
    return name == "channel" ? Role::list : Role::entry;
  }
  if (!recognised_) return Role::ignored;
  if (name == "commentRss") return Role::url;  // an extension: the feed of an item's comments
  if (prefix != parent.prefix && !prefix.empty()) return Role::ignored;
  if (parent.role == Role::person) return name == "uri" ? Role::url : Role::ignored;
  if (name == "author" || name == "contributor") return Role::person;
  if (name == "link" || name == "comments") return Role::url;
  const bool is_permalink =
      name == "guid" &&
      !equals_ignoring_case(attribute(attributes, "isPermaLink").value_or(""), "false");
  return is_permalink ? Role::permalink : Role::ignored;
}

void XmlSitemapParser::close_element() {
  if (stopped_) return;
  if (ignored_depth_ > 0) {
    --ignored_depth_;
    return;
  }
  const Element& element = open_.back();
  // Some sitemaps leave out <loc>, and have the URL as the entry's bare text.
  const bool may_be_url =
      element.role == Role::permalink || (element.role == Role::entry && entry_url_.empty());
  if (element.role == Role::url ||
      (may_be_url && starts_with_ignoring_case(element.text, "http"))) {
    report(element.kind, element.base, element.text);
  }
  open_.pop_back();
  // Whatever follows the root element, a cache's footer say, is of no concern.
  if (open_.empty()) stopped_ = true;
}

void XmlSitemapParser::report(SitemapEntry kind, std::string_view base, std::string_view text) {
  if (text.empty()) return;
  std::string url = joined(base, decode_url(trim(text)));
  if (text.size() > max_url_text) {
    problem_ = "a URL is too long";
  } else if (url != entry_url_) {
    if (entry_url_.empty()) entry_url_ = url;
    found_.emplace_back(kind, std::move(url));
  }
}

std::string* XmlSitemapParser::text_destination() {
  if (stopped_ || open_.empty() || ignored_depth_ > 0) return nullptr;
  return &open_.back().text;
}

std::string XmlSitemapParser::attribute_text(const char** attributes, std::string_view name) {
  std::string text;
  add_text(attribute(attributes, name).value_or(""), text);
  return text;
}

// Expat has turned each byte into a Latin-1 character in UTF-8, which this undoes.
void XmlSitemapParser::add_text(std::string_view text, std::string& destination) {
  if (destination.empty()) {
    while (!text.empty() && is_ascii_space(text.front())) text.remove_prefix(1);
  }
  for (size_t i = 0; i < text.size() && destination.size() <= max_url_text; ++i) {
    char c = text[i];
    if ((c & 0x80) != 0 && ++i < text.size())
      c = static_cast<char>((c & 3) << 6 | (text[i] & 0x3F));
    destination += in_cdata_ && c == masked_ampersand ? '&' : c;
  }
}

std::string XmlSitemapParser::decode_url(std::string_view text) const {
  const bool is_ascii = std::ranges::all_of(text, [](char c) { return !(c & 0x80); });
  if (charset_.empty() || is_ascii) return with_references_decoded(text);
  std::string utf8;
  icu::UnicodeString(text.data(), static_cast<int32_t>(text.size()), charset_.c_str())
      .toUTF8String(utf8);
  return with_references_decoded(utf8.empty() ? text : utf8);  // empty if ICU lacks the charset
}

}  // namespace crawler::inline web
