// Finds a page's links, base, title and robots directives in one pass, without building a tree.
//
// Time is linear in the input however it is cut into chunks, and memory is bounded by the limits
// below. Where only a tree could tell markup from text, the scanner finds a link too many.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "crawler/web/html/directives.h"

namespace crawler::inline web {

// At either of these the scan stops, and the page is marked as over the limit.
inline constexpr std::size_t max_links_per_page = 500'000;
inline constexpr std::size_t max_link_bytes_per_page = std::size_t{12} << 20;
// A longer href is dropped and counted, and the scan goes on.
inline constexpr std::size_t max_href_bytes = std::size_t{64} << 10;
// A longer title is cut between two characters.
inline constexpr std::size_t max_title_bytes = 1024;
// Likewise a link's text, and its rel.
inline constexpr std::size_t max_label_bytes = 256;
// Of one page, before decoding. Later labels are empty, and later ids left out.
inline constexpr std::size_t max_detail_bytes = std::size_t{8} << 20;
// Of more forms than this, the first ones and the very last are kept. A longer action is left out.
inline constexpr std::size_t max_form_actions = 256;
inline constexpr std::size_t max_form_action_bytes = 2048;

enum class LinkKind : std::uint8_t {
  anchor,     // a, area
  frame,      // frame, iframe
  related,    // link rel=next, prev, first, last, alternate or sitemap
  refresh,    // meta http-equiv=refresh
  reference,  // any other link element that names a document, or a cite attribute
  asset,      // an image, style sheet, script or the like, named by an attribute
  styled,     // the same, named in CSS
};

// What to find beside the links. Each slows the scan.
struct Wanted {
  bool assets = false;
  bool labels = false;  // each link's text and rel
  bool ids = false;
  bool text = false;
  bool references = false;
  bool controls = false;  // forms, password fields and, together with labels, each link's guard
};

struct ScannedLink {
  // UTF-8 with character references decoded, and not trimmed. On a page in a legacy charset the
  // query is already percent-encoded in that charset, so a resolver need only know UTF-8.
  std::string_view href;
  LinkKind kind = LinkKind::anchor;

  bool is_asset() const { return kind >= LinkKind::asset; }
};

// UTF-8, whitespace collapsed.
struct LinkLabel {
  // An image counts as its alt text. If controls are wanted, a link with no text has its tooltip.
  std::string_view text;
  std::string_view rel;
  // What keeps a browser from simply fetching the link, such as "a confirmation". Mostly empty.
  std::string_view guard;
};

// Every view points into the scanner, never into the bytes that it was fed.
struct ScannedPage {
  std::span<const ScannedLink> links;     // in the order of the page, repeats included
  std::optional<std::string_view> base;   // encoded like an href; applies to earlier links too
  std::string_view title;                 // UTF-8, whitespace collapsed
  std::span<const LinkLabel> labels;      // if they are wanted, one for each link
  std::span<const std::string_view> ids;  // what a fragment can name
  bool has_more_ids = false;
  std::string_view text;  // all but the title, scripts and styles, a block to a line
  std::span<const std::string_view> form_actions;  // encoded like hrefs
  bool has_password_field = false;
  RobotsDirectives directives;
  std::string_view charset;  // its name in the Encoding Standard, such as "windows-1252"
  bool over_limit = false;
  std::size_t overlong_hrefs = 0;
};

// For one thread at a time. Reused from page to page, it allocates nothing once it is warm.
class PageScanner {
 public:
  PageScanner();
  ~PageScanner();

  // Begins a page. The header may be empty; application/xhtml+xml selects XML's rules, and
  // text/css those of a style sheet.
  void start(std::string_view content_type_header, Wanted wanted = {});

  // Takes the next bytes, which need not outlive the call. Any chunking gives the same result.
  // Returns false once a limit is reached, after which more bytes are of no use.
  bool feed(std::string_view bytes);

  // Ends the page; call it once. The result is valid until the next start().
  const ScannedPage& finish();

 private:
  class Stages;
  std::unique_ptr<Stages> stages_;
};

}  // namespace crawler::inline web
