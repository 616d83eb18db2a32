#include "crawler/engine/page_finisher.h"

#include <fmt/core.h>

#include "crawler/engine/changes.h"
#include "crawler/engine/content_comparer.h"
#include "crawler/engine/originals.h"
#include "crawler/engine/robots_fetch.h"
#include "crawler/engine/secrets.h"
#include "crawler/engine/walls.h"
#include "crawler/web/contains_any.h"
#include "crawler/web/one_of.h"

namespace crawler {
namespace {

using frontier::Clock;
using frontier::Feedback;
using storage::Counter;
using storage::UrlKind;

// About a millisecond's work.
constexpr uint64_t most_bytes_of_a_small_page = 1 << 20;
constexpr size_t longest_stored_header = 1024;

// Many sites answer whatever they lack with their home page, or with a redirect to it.
bool is_wrong_guess(const Visit& visit, const Headers& headers, const BodyScan& scan) {
  if (visit.lease.task.url.kind != UrlKind::guess || visit.earlier || scan.is_sitemap) return false;
  std::string_view location = headers.location;
  return !contains_any(ascii_lower(take_until(location, '?')), {"sitemap", ".xml"});
}

// By the answer where it can tell, so that the order in which a URL was met does not matter.
bool is_asset(const Visit& visit, const Headers& headers, const BodyScan& scan, bool is_crawled) {
  if (scan.page != nullptr && !scan.is_style_sheet && is_crawled &&
      visit.response.status / 100 == 2)
    return false;
  return visit.lease.task.url.kind == UrlKind::asset ||
         contains_any(headers.content_type, {"image/", "font/", "text/css", "javascript"});
}

uint8_t marks_of(const Visit& visit, const Headers& headers, const BodyScan& scan,
                 bool is_crawled) {
  const bool has_unread_links =
      !is_crawled && visit.response.status / 100 == 2 &&
      (scan.page != nullptr
           ? !scan.is_style_sheet
           : contains_any(headers.content_type, {"rss", "atom", "/xml", "feed+json"}));
  return static_cast<uint8_t>((is_asset(visit, headers, scan, is_crawled) ? storage::asset : 0) |
                              (has_unread_links ? storage::outside : 0) |
                              (scan.is_sitemap ? storage::read_as_sitemap : 0) |
                              (visit.response.is_insecure ? storage::insecure : 0));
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
          .reason = fetched && response.status < 400 ? storage::Reason::none : response.reason(),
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
  return visit.response.body.size() <= most_bytes_of_a_small_page && finish(visit, true);
}

void PageFinisher::finish(Visit& visit) {
  finish(visit, false);
}

void PageFinisher::finish_robots(Visit& visit) {
  visit.echoes.mask_body(visit.response, max_scanned_bytes, shared_.spools);
  frontier::Frontier::PrerequisiteReport report = conclude_robots_fetch(visit, shared_, intake_);
  storage::Page file;
  record(visit, storage::Texture::unknown, file);
  report.records = std::move(file.records);
  shared_.frontier.finish_prerequisite(std::move(visit.lease), std::move(report), Clock::now());
}

void PageFinisher::finish_witness(Visit& visit) {
  const Response& response = visit.response;
  frontier::Frontier::PrerequisiteReport report{.feedback = feedback_of(response)};
  const auto testify = [&](Sight sight) {
    report.feedback.kind = Feedback::answered;
    report.testimony = {visit.lease.task.url.url,
                        visit.lease.task.prerequisite == frontier::Prerequisite::anonymous_witness,
                        std::to_underlying(sight), visit.lease.started};
  };
  if (report.feedback.kind == Feedback::answered && response.status != 0) {
    const Headers headers(response);
    const BodyScan scan = scan_body(
        response, headers,
        {.most_bytes = 4 * most_bytes_of_a_small_page, .wanted = with_login_signs({})}, scanner_);
    testify(sight_of(visit.url, response, headers, scan.page));
  } else if (report.feedback.kind == Feedback::server_error ||
             report.feedback.kind == Feedback::no_answer) {
    testify(Sight::silent);  // One broken page must not hold up its host.
  } else {
    // The host backs off, and the witness is asked for again.
    report.feedback.kind = Feedback::unreachable;
    report.failed_try = failed_try_of(response);
  }
  shared_.frontier.finish_prerequisite(std::move(visit.lease), std::move(report), Clock::now());
}

bool PageFinisher::finish(Visit& visit, bool is_on_a_loop) {
  const storage::UrlRow& row = visit.lease.task.url;
  const Response& response = visit.response;
  if (!visit.echoes.mask_body(visit.response,
                              is_on_a_loop ? most_bytes_of_a_small_page : max_scanned_bytes,
                              shared_.spools) &&
      is_on_a_loop)
    return false;
  const Headers headers(response);

  // What the last pass stored, if the answer differs from it in its bytes alone, if at all.
  const storage::Result* const twin =
      visit.earlier && visit.earlier->status == response.status && headers.location.empty()
          ? &*visit.earlier
          : nullptr;
  const bool has_same_bytes = twin != nullptr && twin->bytes == response.body.size() &&
                              twin->digest == storage::digest_of(response.body);
  const bool must_be_compared = twin != nullptr && !has_same_bytes && response.status / 100 == 2;
  if (must_be_compared && is_on_a_loop) return false;
  intake_.keep_left_out(!has_same_bytes || twin->rules != shared_.rules);

  const bool is_crawled = shared_.scope.is_to_be_crawled(visit.url, row);
  const BodyScan scan = scan_body(response, headers,
                                  scan_request(visit, headers, is_crawled, is_on_a_loop), scanner_);
  if (scan.cut && is_on_a_loop) return false;
  intake_.flush();  // A sitemap's entries.

  const ScannedPage* const html = scan.is_style_sheet ? nullptr : scan.page;
  const Sight sight = sight_of(visit.url, response, headers, html);
  if (response.status != 0 && !shared_.walls.lets_through(visit, sight, html)) return true;
  if (is_wrong_guess(visit, headers, scan)) {
    discard(visit, storage::Outcome::skipped,
            "it was only a guess, and the site has no sitemap there");
    return true;
  }
  if (sight == Sight::challenge) {
    discard(visit, storage::Outcome::failed,
            fmt::format("challenge: the page {}", describe(sight)));
    return true;
  }

  storage::Page page{.result = result_of(response, headers),
                     .site_has_cookies = !visit.cookies.empty() || response.cookies};
  storage::Result& result = page.result;
  result.marks = marks_of(visit, headers, scan, is_crawled);
  result.rules = shared_.rules;
  result.depth = row.depth;
  if (response.cookies) {  // The next pass may need them, and a 304 would not set them.
    result.etag.clear();
    result.last_modified.clear();
  }
  if (scan.page != nullptr) result.title = scan.page->title;
  if (result.warning.empty()) result.warning = scan.warning;
  follow(visit, headers, scan, is_crawled, result);
  intake_.counters()[Counter::bytes] += static_cast<int64_t>(response.body.size());

  if (visit.is_conditional && response.status == 304 && result.error.empty()) {
    result = confirmed(*visit.earlier, result);
    page.exchange = std::make_unique<storage::Exchange>(exchange_of(visit));
  } else {
    const bool reads_the_same =
        must_be_compared && shared_.comparer.has_same_content(*twin, visit.url, response);
    record(visit, texture_of(headers, scan), page);
    result.change = change_between(visit.earlier, result);
    if (reads_the_same && result.change == storage::Change::changed)
      result.change = storage::Change::bytes_only;
  }
  if (!result.warning.empty() && !response.was_skipped)
    shared_.console.warn(fmt::format("{:.200}: {}", row.url, result.warning));
  shared_.frontier.finish(std::move(visit.lease), std::move(page), intake_.take_counters(),
                          Clock::now());
  return true;
}

ScanRequest PageFinisher::scan_request(const Visit& visit, const Headers& headers, bool is_crawled,
                                       bool is_on_a_loop) {
  const UrlKind kind = visit.lease.task.url.kind;
  const bool is_success = visit.response.status / 100 == 2;
  const bool has_credentials = shared_.scope.has_credentials();
  ScanRequest request{.wanted = {.assets = shared_.settings.fetches_assets,
                                 .labels = has_credentials,
                                 .references = shared_.settings.follows_references,
                                 .controls = has_credentials},
                      .is_named_as_css = visit.url.path().ends_with(".css"),
                      .may_be_sitemap = is_success && is_crawled,
                      .must_be_sitemap = is_success && kind == UrlKind::sitemap};
  if (visit.has_credentials) request.wanted = with_login_signs(request.wanted);
  if (is_on_a_loop) {
    request.most_bytes = most_bytes_of_a_small_page;
  } else {
    // A sitemap is named so that it is followed, whatever the headers of all the site's files say.
    const bool nofollow = kind == UrlKind::page && visit.lease.task.url.depth > 0 &&
                          shared_.settings.obeys_nofollow() &&
                          directives_of(headers, nullptr).nofollow;
    request.on_sitemap_entry = [this, &visit, nofollow](SitemapEntry entry, std::string_view href) {
      follower_.follow_sitemap_entry(visit, entry, href, nofollow);
    };
  }
  return request;
}

void PageFinisher::follow(const Visit& visit, const Headers& headers, const BodyScan& scan,
                          bool is_crawled, storage::Result& result) {
  RobotsDirectives directives = directives_of(headers, scan.page);
  if (visit.robots) add_content_signal(directives, visit.robots->content_signal());
  result.signals = signals_of(directives);

  const storage::UrlRow& row = visit.lease.task.url;
  // A site may have been named after its home page was met as a link.
  const bool is_home =
      is_crawled && shared_.settings.scope <= ScopeKind::host && visit.url.target() == "/";
  const bool is_html =
      (visit.response.status / 100 == 2 && scan.page != nullptr) || visit.response.status == 304;
  if (is_html && (is_home || (row.depth == 0 && row.kind == UrlKind::page)) &&
      (!visit.robots || visit.robots->sitemaps().empty())) {
    follower_.guess_sitemap(visit);
  }
  if (!headers.location.empty()) follower_.follow_redirect(visit, headers.location, result);
  // An error page's links lead nowhere new, and relative ones would make a trap.
  if (visit.response.status / 100 == 2) {
    const bool is_page = is_crawled && !scan.is_style_sheet;
    if (shared_.settings.fetches_assets && scan.page != nullptr && (is_page || scan.is_style_sheet))
      follower_.follow_assets(visit, *scan.page);
    if (is_page)
      follower_.follow_links(visit, headers, scan.page,
                             directives.nofollow && shared_.settings.obeys_nofollow());
  }
  intake_.flush();
}

void PageFinisher::discard(Visit& visit, storage::Outcome outcome, std::string why) {
  storage::Page page{.result = {.outcome = outcome,
                                .status = visit.response.status,
                                .reason = outcome == storage::Outcome::failed
                                              ? storage::Reason::challenge
                                              : storage::Reason::other,
                                .error = std::move(why),
                                .fetched_at = visit.response.date}};
  shared_.frontier.finish(std::move(visit.lease), std::move(page), intake_.take_counters(),
                          Clock::now());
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
