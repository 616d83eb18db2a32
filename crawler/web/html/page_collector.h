// Gathers what a page's tags say, as raw bytes, and decodes it once the charset is known.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "crawler/web/html/charset.h"
#include "crawler/web/html/css_scanner.h"
#include "crawler/web/html/detail_collector.h"
#include "crawler/web/html/page_scanner.h"
#include "crawler/web/html/tag.h"
#include "crawler/web/html/transcoder.h"

namespace crawler::inline web {

class PageCollector {
 public:
  void start(Wanted wanted);
  Wanted wanted() const { return wanted_; }
  DetailCollector& details() { return details_; }

  // `in_document` is false inside templates, SVG and MathML.
  void add_tag(const Tag& tag, bool in_document);
  // `tag` is the one that labels the link, if any does.
  void add_link(std::string_view href, LinkKind kind, const Tag* tag = nullptr);

  // False if the page has a title already. Its text is added together with the "</title" after it.
  bool begin_title();
  void add_to_title(std::string_view bytes);
  void end_title();

  // The text of a style element or sheet, piece by piece.
  void begin_style() { style_.reset(); }
  void add_style(std::string_view bytes) { scan_style(style_, bytes); }

  // Reading must pause at a limit, and after the first meta that names a charset, since the bytes
  // that follow it may need transcoding.
  bool paused() const { return paused_; }
  void resume() { paused_ = over_limit(); }
  bool over_limit() const { return page_.over_limit; }
  const Charset* declared_charset() const { return declared_charset_; }

  // `collected` is the charset of the bytes given here, which is not the page's if they were
  // transcoded on the way.
  const ScannedPage& finish(const Charset& page, const Charset& collected);

 private:
  // A piece of raw_hrefs_ or decoded_hrefs_, which move as they grow.
  struct Href {
    std::uint32_t offset;
    std::uint32_t size;
    LinkKind kind;
    bool decoded = false;
    std::uint32_t label = 0;
  };

  void add_control(const Tag& tag);
  void add_assets(const Tag& tag);
  void add_asset(std::string_view href, LinkKind kind, const Tag* tag = nullptr);
  void scan_style(CssScanner& scanner, std::string_view bytes);
  void add_meta(const Tag& tag);
  void set_base(std::string_view href);
  void decode_hrefs(const Charset& page, const Charset& collected);
  void decode_title(const Charset& collected);
  // The result lasts until the next call.
  std::string_view decode_value(std::string_view raw, const Charset& collected,
                                bool has_references = true);

  std::vector<Href> hrefs_;
  std::string raw_hrefs_;
  std::string decoded_hrefs_;
  std::vector<ScannedLink> links_;
  std::vector<LinkLabel> labels_;
  std::vector<std::string> form_actions_;
  std::vector<std::string_view> form_action_views_;
  std::string base_;
  std::string title_;
  std::string scratch_;
  std::string value_;
  CssScanner style_;
  Wanted wanted_;
  DetailCollector details_;
  bool has_base_ = false;
  bool has_title_ = false;
  bool paused_ = false;
  const Charset* declared_charset_ = nullptr;
  Transcoder transcoder_;
  ScannedPage page_;
};

}  // namespace crawler::inline web
