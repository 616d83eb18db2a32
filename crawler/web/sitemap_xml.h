// The XML forms of a sitemap: urlset, sitemapindex, RSS 1.0 and 2.0, and Atom.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "crawler/web/sitemap.h"

struct XML_ParserStruct;

namespace crawler::inline web {

// An XML parser must stop at the first error, and real sitemaps have three kinds that should cost
// no pages: a bare "&", a control character, and a byte that is wrong for the charset. So expat is
// shown only the structure. It reads the bytes as Latin-1 with the first two kinds masked, and
// references and the charset are decoded here, in URLs alone. No declared entity can ever expand.
class XmlSitemapParser {
 public:
  // `is_utf8` overrides the charset that the document declares.
  XmlSitemapParser(SitemapReader::Sink sink, bool is_utf8);
  XmlSitemapParser(const XmlSitemapParser&) = delete;
  XmlSitemapParser& operator=(const XmlSitemapParser&) = delete;
  ~XmlSitemapParser();

  // False when it wants no more.
  bool feed(std::string_view bytes);
  void finish();

  bool recognised() const { return recognised_; }
  std::string_view problem() const { return problem_; }

 private:
  enum class Format { unknown, sitemap, feed };
  // What an element is to us. Nothing inside an `ignored` one matters.
  enum class Role {
    ignored,
    list,       // the root, or an RSS channel
    entry,      // <url>, <sitemap>, <item> or <entry>
    person,     // an Atom author or contributor
    url,        // its text is a URL
    permalink,  // an RSS guid: its text may be a URL
  };
  struct Element {
    Role role = Role::ignored;
    SitemapEntry kind = SitemapEntry::page;  // of the URL in its text
    std::string prefix;
    std::string base;  // the xml:base in force, which may be relative
    std::string text;
  };
  struct Callbacks;

  void parse_batch(bool is_last);
  void open_element(std::string_view name, const char** attributes);
  Role open_root(std::string_view name, const char** attributes);
  Role role_in_sitemap(const Element& parent, std::string_view prefix, std::string_view name);
  Role role_in_feed(const Element& parent, std::string_view prefix, std::string_view name,
                    const char** attributes);
  void close_element();
  void report(SitemapEntry kind, std::string_view base, std::string_view text);
  std::string* text_destination();
  void add_text(std::string_view text, std::string& destination);
  std::string attribute_text(const char** attributes, std::string_view name);
  std::string decode_url(std::string_view text) const;

  SitemapReader::Sink sink_;
  XML_ParserStruct* expat_;
  std::string batch_;
  std::vector<std::pair<SitemapEntry, std::string>> found_;  // kept until expat has returned
  size_t expat_memory_ = 0;
  bool stopped_ = false;
  std::string_view problem_;

  bool is_utf8_;
  std::string charset_;  // empty for UTF-8
  Format format_ = Format::unknown;
  bool recognised_ = false;
  bool in_cdata_ = false;
  std::vector<Element> open_;  // from the root down, but for the ignored ones
  size_t ignored_depth_ = 0;   // how many of those are open
  std::string entry_url_;      // the current entry's first URL, which its other fields often repeat
};

}  // namespace crawler::inline web
