#include "crawler/engine/page_finisher.h"

#include <fmt/core.h>

#include "crawler/engine/changes.h"
#include "crawler/engine/originals.h"
#include "crawler/engine/robots_errand.h"
#include "crawler/engine/secrets.h"
#include "crawler/web/html/refresh.h"
#include "crawler/web/one_of.h"

namespace crawler {
namespace {

using storage::Counter;

// About a millisecond's work.
constexpr uint64_t most_bytes_of_a_small_page = 1 << 20;
constexpr size_t longest_stored_header = 1024;

Provenance linked_from(const storage::UrlRow& page) {
  return {.referrer = page.row, .depth = page.depth + 1, .referrer_url = page.url};
}

bool is_named_as_asset(std::string_view path) {
  return equals_any(ascii_lower(path.substr(path.rfind('.') + 1)),
                    {"apng", "avif", "bmp", "css", "gif", "ico", "jpeg", "jpg", "js", "mjs", "otf",
                     "png", "svg", "ttf", "webp", "woff", "woff2"});
}

storage::Texture texture_of(const Headers& headers, const BodyScan& scan) {
  if (equals_any(headers.content_encoding, {"gzip", "br", "zstd", "deflate"}) ||
      equals_any(headers.content_type,
                 {"image/jpeg", "image/png", "image/webp", "image/avif", "image/gif", "video/mp4",
                  "video/webm", "audio/mpeg", "audio/ogg", "font/woff2", "application/zip",
                  "application/gzip"})) {
    return storage::Texture::compressed;
  }
  return scan.page != nullptr ? storage::Texture::text : storage::Texture::unknown;
}

// It will go back to the server in a header of ours.
std::string validator(std::string_view value) {
  const bool is_clean =
      std::none_of(value.begin(), value.end(), [](unsigned char c) { return c < ' '; });
  return std::string(is_clean && value.size() <= longest_stored_header ? value : "");
}

// A body that we chose to cut is a page with a warning. One that the server cut is a failure.
storage::Result result_of(const Response& response, const Headers& headers) {
  const bool cut_by_us =
      response.failure == Failure::too_long || response.failure == Failure::endless;
  const bool fetched = response.status != 0 && (response.failure == Failure::none || cut_by_us);
  return {.outcome = fetched ? storage::Outcome::fetched : storage::Outcome::failed,
          .status = response.status,
          .error = response.error,
          .warning = cut_by_us ? response.error : "",
          .content_type = std::string(headers.content_type.substr(0, longest_stored_header)),
          .bytes = response.body.size(),
          .fetched_at = response.date,
          .etag = validator(headers.etag),
          // A page may change again within the second that it was served in.
          .last_modified =
              validator(headers.last_modified == headers.date ? "" : headers.last_modified),
          .latency = std::chrono::ceil<std::chrono::microseconds>(response.latency)};
}

}  // namespace

bool PageFinisher::finish_if_small(Visit& visit) {
  return visit.response.body.size() <= most_bytes_of_a_small_page &&
         finish(visit, {.most_bytes = most_bytes_of_a_small_page});
}

void PageFinisher::finish(Visit& visit) {
  finish(visit, {.on_sitemap_entry = [&](SitemapEntry entry, std::string_view href) {
           follow_sitemap_entry(visit, entry, href);
         }});
}

void PageFinisher::finish_robots(Visit& visit) {
  frontier::Frontier::ErrandReport report = conclude_robots_errand(visit, shared_, intake_);
  storage::Page file;
  record(visit, storage::Texture::unknown, file);
  report.records = std::move(file.records);
  shared_.frontier.finish_errand(std::move(visit.lease), std::move(report), frontier::Clock::now());
}

bool PageFinisher::finish(Visit& visit, ScanRequest request) {
  const storage::UrlRow& row = visit.lease.task.url;
  const Response& response = visit.response;
  const Headers headers(response);
  // An error page's links lead nowhere new, and relative ones would make a trap.
  const bool is_success = response.status / 100 == 2;
  request.must_be_sitemap = is_success && row.kind == storage::UrlKind::sitemap;
  request.may_be_sitemap = request.must_be_sitemap ||
                           (is_success && row.depth == 0 && row.kind == storage::UrlKind::page);
  request.wanted = {.assets = shared_.settings.fetches_assets,
                    .references = shared_.settings.follows_references};
  request.is_named_as_css = visit.url.path().ends_with(".css");
  const BodyScan scan = scan_body(response, headers, request, scanner_);
  if (scan.cut && request.most_bytes < max_scanned_bytes) return false;

  storage::Page page{.result = result_of(response, headers),
                     .site_has_cookies = !visit.cookies.empty() || response.cookies};
  storage::Result& result = page.result;
  RobotsDirectives directives = directives_of(headers, scan.page);
  if (visit.robots) add_content_signal(directives, visit.robots->content_signal());
  result.signals = signals_of(directives);
  result.rules = shared_.rules;
  result.depth = row.depth;
  if (response.cookies) {  // The next pass may need them, and a 304 would not set them.
    result.etag.clear();
    result.last_modified.clear();
  }
  if (scan.page != nullptr) result.title = scan.page->title;
  if (result.warning.empty()) result.warning = scan.warning;

  if (!headers.location.empty()) {
    follow_redirect(visit, headers.location, result);
  } else if (is_success) {
    const bool is_page =
        !scan.is_style_sheet && shared_.scope.is_to_be_crawled(visit.url, row.kind);
    if (shared_.settings.fetches_assets && scan.page != nullptr && (is_page || scan.is_style_sheet))
      follow_assets(visit, *scan.page);
    if (is_page) {
      follow_links(visit, scan.page, headers.refresh,
                   directives.nofollow && !shared_.settings.ignore_robots &&
                       !shared_.settings.ignore_nofollow);
    }
  }
  intake_.flush();
  intake_.counters()[Counter::bytes] += static_cast<int64_t>(result.bytes);
  if (visit.is_conditional && response.status == 304 && result.error.empty()) {
    result = confirmed(*visit.earlier, result);
    page.exchange = std::make_unique<storage::Exchange>(exchange_of(visit));
  } else {
    record(visit, texture_of(headers, scan), page);
    result.change = change_between(visit.earlier, result);
  }

  if (!result.warning.empty() && !response.was_skipped)
    shared_.console.warn(fmt::format("{:.200}: {}", row.url, result.warning));
  shared_.frontier.finish(std::move(visit.lease), std::move(page), intake_.take_counters(),
                          frontier::Clock::now());
  return true;
}

void PageFinisher::follow_redirect(const Visit& visit, std::string_view location,
                                   storage::Result& result) {
  const storage::UrlRow& row = visit.lease.task.url;
  // A redirect that leads back here must find this row, to be known for a loop.
  shared_.seen.remember({dedup::fingerprint(row.url, shared_.key), row.row});
  // A URL is fetched once, so one that a page linked to may be another page's asset.
  const bool is_asset = shared_.settings.fetches_assets && is_named_as_asset(visit.url.path());
  const LinkIntake::Arrival target =
      intake_.add_neighbour(location, &visit.url,
                            {row.row, row.depth, static_cast<uint8_t>(row.hops + 1),
                             is_asset ? storage::UrlKind::asset : row.kind, row.url});
  result.redirect = target.url ? target.url->href() : location;
  result.redirect_row = target.row;
  if (!target.url) {
    result.error = "the redirect is not to an http or https URL";
  } else if (target.is_too_far) {
    result.error = fmt::format("too many redirects: over {}", frontier::most_hops);
  } else if (target.refusal && target.refusal->reason == Counter::out_of_scope && row.depth == 0) {
    shared_.console.warn(fmt::format(
        "the seed {0:.200} redirects to {1:.200}, which is out of scope. To crawl there, add it as "
        "a seed: bloomcrawl crawl {1:.200}",
        row.url, result.redirect));
  }
}

void PageFinisher::follow_links(const Visit& visit, const ScannedPage* page,
                                std::string_view refresh, bool nofollow) {
  const storage::UrlRow& row = visit.lease.task.url;
  const Provenance from = linked_from(row);
  if (const auto target = refresh_target(refresh)) intake_.add_link(*target, visit.url, from);
  if (page == nullptr) return;
  intake_.counters()[Counter::trap] += static_cast<int64_t>(page->overlong_hrefs);
  if (nofollow) {
    intake_.counters()[Counter::nofollow] +=
        std::count_if(page->links.begin(), page->links.end(),
                      [](const ScannedLink& link) { return !link.is_asset(); });
    return;
  }
  const Url& base = base_of(visit, *page);
  const bool has_base = &base != &visit.url;
  // Links to the parts of one page come in runs, and only the first of a run need be resolved.
  std::string_view last_before_fragment = has_base ? "" : "#";
  for (const ScannedLink& link : page->links) {
    if (link.is_asset()) continue;
    std::string_view href = link.href;
    if (const size_t hash = href.find('#'); hash != std::string_view::npos) {
      href = href.substr(0, hash + 1);
      if ((hash == 0 && !has_base) || std::exchange(last_before_fragment, href) == href) continue;
    }
    intake_.add_link(href, base, from);
  }
}

void PageFinisher::follow_assets(const Visit& visit, const ScannedPage& page) {
  const Url& base = base_of(visit, page);
  for (const ScannedLink& link : page.links) {
    if (link.is_asset()) intake_.add_asset(link.href, base, visit.lease.task.url);
  }
}

const Url& PageFinisher::base_of(const Visit& visit, const ScannedPage& page) {
  return page.base && resolve(*page.base, &visit.url, base_) == UrlStatus::ok ? base_ : visit.url;
}

void PageFinisher::follow_sitemap_entry(const Visit& visit, SitemapEntry entry,
                                        std::string_view href) {
  const storage::UrlRow& row = visit.lease.task.url;
  if (entry == SitemapEntry::page) return intake_.add_link(href, visit.url, linked_from(row));
  intake_.add_neighbour(
      href, &visit.url,
      {row.row, row.depth, static_cast<uint8_t>(row.hops + 1), storage::UrlKind::sitemap, row.url});
}

storage::Exchange PageFinisher::exchange_of(Visit& visit) {
  Response& response = visit.response;
  if (visit.has_secrets)
    remove_secrets(response, shared_.settings.secrets, visit.secret_cookie_names);
  return {.url = std::string(visit.url.href()),
          .address = response.address,
          .date = response.date,
          .over_http2 = response.over_http2,
          .request = std::move(response.request),
          .response_head = std::move(response.head)};
}

void PageFinisher::record(Visit& visit, storage::Texture texture, storage::Page& page) {
  const Response& response = visit.response;
  if (!shared_.settings.stores_warc || response.status == 0) return;
  if (!encoder_) encoder_.emplace();
  page.records = storage::Spool(shared_.spools);
  // HTML shrinks to about a fifth.
  page.records.expect(1536 + response.body.size() / 4);
  storage::Exchange exchange = exchange_of(visit);
  page.result.digest =
      encoder_->encode(exchange, {&response.body, response.truncation(), texture}, page.records);
  if (can_be_original(page.result))
    page.exchange = std::make_unique<storage::Exchange>(std::move(exchange));
}

}  // namespace crawler
