#include "crawler/capture/body_scan.h"

#include <fmt/core.h>

#include <optional>

#include "crawler/web/html/content_type.h"

namespace crawler::inline capture {
namespace {

// Feeds are often served as text/html, and nearly every page must be spared the closer look.
bool begins_as_html(std::string_view bytes) {
  bytes = trim(bytes.substr(0, 256));
  if (bytes.starts_with("<?xml")) {
    take_until(bytes, '>');
    bytes = trim(bytes);
  }
  return starts_with_ignoring_case(bytes, "<!doctype html") ||
         starts_with_ignoring_case(bytes, "<html");
}

// Chooses a reader by the first bytes, and feeds it.
class BodyScanner {
 public:
  BodyScanner(const Headers& headers, const ScanRequest& request, PageScanner& scanner)
      : headers_(headers), request_(request), scanner_(scanner) {}

  bool feed(std::string_view bytes, bool is_last = false) {
    if (route_ == Route::undecided) {
      constexpr size_t enough_to_tell = 4096;
      if (!first_.empty() || (bytes.size() < enough_to_tell && !is_last)) {
        bytes = first_.append(bytes);
        if (first_.size() < enough_to_tell && !is_last) return true;
      }
      choose(bytes);
    }
    if (route_ == Route::none) return false;
    const uint64_t room = request_.most_bytes - fed_;
    scan_.cut |= bytes.size() > room;
    bytes = bytes.substr(0, room);
    fed_ += bytes.size();
    return (route_ == Route::html ? scanner_.feed(bytes) : sitemap_->feed(bytes)) && !scan_.cut;
  }

  BodyScan finish(bool is_corrupt) {
    if (route_ == Route::undecided) feed({}, true);
    if (route_ == Route::html) finish_html();
    if (route_ == Route::sitemap) finish_sitemap();
    if (is_corrupt) {
      scan_.warning = fmt::format("the body is not valid {:.40}", headers_.content_encoding);
    } else if (scan_.cut) {
      scan_.warning = fmt::format("only the first {} MiB were searched for links", fed_ >> 20);
    }
    return std::move(scan_);
  }

 private:
  enum class Route { undecided, html, sitemap, none };

  void choose(std::string_view first) {
    const bool is_page = is_html(headers_.content_type, first);
    const std::string_view type =
        !is_page && headers_.content_type.empty() && request_.is_named_as_css
            ? "text/css"
            : headers_.content_type;
    route_ = Route::none;
    if ((request_.may_be_sitemap && !(is_page && begins_as_html(first)) &&
         looks_like_sitemap(first.substr(0, 8192))) ||
        (request_.must_be_sitemap && !is_page)) {
      scan_.cut = !request_.on_sitemap_entry;
      if (scan_.cut) return;
      route_ = Route::sitemap;
      scan_.is_sitemap = true;
      sitemap_.emplace(request_.on_sitemap_entry);
    } else if (is_page || (request_.wanted.assets && is_css(type))) {
      route_ = Route::html;
      scan_.is_style_sheet = !is_page;
      scanner_.start(type, request_.wanted);
    }
  }

  void finish_html() {
    scan_.page = &scanner_.finish();
    if (scan_.page->over_limit) {
      scan_.warning = fmt::format("over the limit on links: only the first {} were taken",
                                  scan_.page->links.size());
    }
  }

  void finish_sitemap() {
    sitemap_->finish();
    if (!sitemap_->problem().empty()) {
      scan_.warning = fmt::format("sitemap: {}", sitemap_->problem());
    }
  }

  const Headers& headers_;
  const ScanRequest& request_;
  PageScanner& scanner_;
  Route route_ = Route::undecided;
  std::string first_;
  uint64_t fed_ = 0;
  std::optional<SitemapReader> sitemap_;
  BodyScan scan_;
};

}  // namespace

BodyScan scan_body(const Response& response, const Headers& headers, const ScanRequest& request,
                   PageScanner& scanner) {
  if (response.body.size() == 0) return {};
  BodyScanner body(headers, request, scanner);
  const bool is_valid =
      decode_body(response, headers, [&](std::string_view bytes) { return body.feed(bytes); });
  return body.finish(!is_valid && response.failure == Failure::none);
}

Url base_of(const Url& url, const ScannedPage& page) {
  Url named;
  return page.base && resolve(*page.base, &url, named) == UrlStatus::ok ? named : url;
}

RobotsDirectives directives_of(const Headers& headers, const ScannedPage* page) {
  RobotsDirectives directives = page != nullptr ? page->directives : RobotsDirectives();
  for (const std::string_view tag : headers.robots_tags) add_robots_header(directives, tag);
  add_content_signal(directives, headers.content_signal);
  add_tdm_reservation(directives, headers.tdm_reservation);
  return directives;
}

uint8_t signals_of(const RobotsDirectives& directives) {
  return static_cast<uint8_t>((directives.noindex ? storage::noindex : 0) |
                              (directives.noarchive ? storage::noarchive : 0) |
                              (directives.noai ? storage::noai : 0) |
                              (directives.tdm_reserved ? storage::tdm_reserved : 0));
}

}  // namespace crawler::inline capture
