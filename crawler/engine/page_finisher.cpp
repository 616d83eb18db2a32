#include "crawler/engine/page_finisher.h"

#include <fmt/core.h>

#include "crawler/commit/originals.h"
#include "crawler/engine/changes.h"
#include "crawler/engine/robots_fetch.h"
#include "crawler/fetch/secrets.h"
#include "crawler/web/contains_any.h"
#include "crawler/web/one_of.h"

namespace crawler::inline engine {
namespace {

using frontier::Clock;
using frontier::Feedback;
using storage::Counter;
using storage::UrlKind;

// About a millisecond's work.
constexpr uint64_t most_bytes_of_a_small_page = 1 << 20;
// They enter the journal even if it is full.
constexpr size_t most_links_of_a_small_page = 8192;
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
  const bool is_clean = std::ranges::none_of(value, [](unsigned char c) { return c < ' '; });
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

void PageFinisher::finish_prerequisite(Visit& visit) {
  frontier::Frontier::PrerequisiteReport report;
  if (visit.purpose == Purpose::robots_txt) {
    intake_.renew_rules();
    visit.echoes.mask_body(visit.response, max_scanned_bytes, shared_.spools);
    report = conclude_robots_fetch(visit, shared_, intake_);
    storage::Page file;
    encode(visit, storage::Texture::unknown, file);
    shared_.journal.add_records(std::move(file.records));
  } else {
    report = hear_witness(visit);
  }
  shared_.frontier.finish_prerequisite(std::move(visit.lease), std::move(report), Clock::now());
}

frontier::Frontier::PrerequisiteReport PageFinisher::hear_witness(const Visit& visit) {
  const Response& response = visit.response;
  frontier::Frontier::PrerequisiteReport report{.feedback = feedback_of(response)};
  const auto testify = [&](Sight sight) {
    report.feedback.kind = Feedback::answered;
    report.testimony = {visit.lease.task.url.url, visit.purpose == Purpose::anonymous_witness,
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
    shared_.journal.add_failed_try(visit.lease.task.waiting_url->row, failed_try_of(response));
  }
  return report;
}

std::optional<Reading> PageFinisher::read(Visit& visit) {
  const Response& response = visit.response;
  const bool is_on_a_loop = visit.stage != Stage::large;
  const uint64_t most_bytes = is_on_a_loop ? most_bytes_of_a_small_page : max_scanned_bytes;
  if (is_on_a_loop && response.body.size() > most_bytes) return std::nullopt;
  if (!visit.echoes.mask_body(visit.response, most_bytes, shared_.spools) && is_on_a_loop)
    return std::nullopt;
  Headers headers(response);

  const std::optional<storage::Result>& earlier = visit.earlier;
  const bool has_same_head =
      earlier && earlier->status == response.status && headers.location.empty();
  const bool has_same_bytes = has_same_head && earlier->bytes == response.body.size() &&
                              earlier->digest == storage::digest_of(response.body);
  const bool must_be_compared = has_same_head && !has_same_bytes && response.status / 100 == 2;
  if (must_be_compared && is_on_a_loop) return std::nullopt;

  intake_.renew_rules();
  intake_.keep_left_out(!has_same_bytes || earlier->rules != shared_.rules_version);
  const bool is_crawled = intake_.rules().is_to_be_crawled(visit.url, visit.lease.task.url);
  BodyScan scan = scan_body(response, headers, scan_request(visit, headers, is_crawled), scanner_);
  if (is_on_a_loop &&
      (scan.cut || (scan.page != nullptr && scan.page->links.size() > most_links_of_a_small_page)))
    return std::nullopt;
  intake_.flush();  // A sitemap's entries.
  const Sight sight =
      sight_of(visit.url, response, headers, scan.is_style_sheet ? nullptr : scan.page);
  return Reading{std::move(headers), std::move(scan), sight, is_crawled, must_be_compared};
}

std::optional<storage::Page> PageFinisher::discard(const Visit& visit, const Reading& reading) {
  const auto page = [&](storage::Outcome outcome, storage::Reason reason, std::string why) {
    return storage::Page{.result = {.outcome = outcome,
                                    .status = visit.response.status,
                                    .reason = reason,
                                    .error = std::move(why),
                                    .fetched_at = visit.response.date}};
  };
  if (is_wrong_guess(visit, reading.headers, reading.scan))
    return page(storage::Outcome::skipped, storage::Reason::other,
                "it was only a guess, and the site has no sitemap there");
  if (reading.sight != Sight::challenge) return std::nullopt;
  return page(storage::Outcome::failed, storage::Reason::challenge,
              fmt::format("challenge: the page {}", describe(reading.sight)));
}

void PageFinisher::record(Visit& visit, const Reading& reading, storage::Page& page) {
  const Response& response = visit.response;
  storage::Result& result = page.result;
  intake_.counters()[Counter::bytes] += static_cast<int64_t>(response.body.size());
  if (!visit.conditions.empty() && response.status == 304 && result.error.empty()) {
    result = confirmed(*visit.earlier, result);
    page.exchange = std::make_unique<storage::Exchange>(exchange_of(visit));
  } else {
    const bool reads_the_same =
        reading.must_be_compared &&
        shared_.comparer.has_same_content(*visit.earlier, visit.url, response);
    encode(visit, texture_of(reading.headers, reading.scan), page);
    result.change = change_between(visit.earlier, result);
    if (reads_the_same && result.change == storage::Change::changed)
      result.change = storage::Change::bytes_only;
  }
  if (!result.warning.empty() && !response.was_skipped)
    shared_.console.warn(fmt::format("{:.200}: {}", visit.url.href(), result.warning));
}

ScanRequest PageFinisher::scan_request(const Visit& visit, const Headers& headers,
                                       bool is_crawled) {
  const UrlKind kind = visit.lease.task.url.kind;
  const bool is_success = visit.response.status / 100 == 2;
  const bool has_credentials = intake_.rules().has_credentials();
  ScanRequest request{.wanted = {.assets = intake_.rules().settings().fetches_assets,
                                 .labels = has_credentials,
                                 .references = intake_.rules().settings().follows_references,
                                 .controls = has_credentials},
                      .is_named_as_css = visit.url.path().ends_with(".css"),
                      .may_be_sitemap = is_success && is_crawled,
                      .must_be_sitemap = is_success && kind == UrlKind::sitemap};
  if (visit.has_credentials) request.wanted = with_login_signs(request.wanted);
  if (visit.stage != Stage::large) {
    request.most_bytes = most_bytes_of_a_small_page;
  } else {
    // A sitemap is named so that it is followed, whatever the headers of all the site's files say.
    const bool nofollow = kind == UrlKind::page && visit.lease.task.url.depth > 0 &&
                          intake_.rules().settings().obeys_nofollow() &&
                          directives_of(headers, nullptr).nofollow;
    request.on_sitemap_entry = [this, &visit, nofollow](SitemapEntry entry, std::string_view href) {
      follower_.follow_sitemap_entry(visit, entry, href, nofollow);
    };
  }
  return request;
}

storage::Page PageFinisher::follow_links(const Visit& visit, const Reading& reading) {
  const auto& [headers, scan, sight, is_crawled, must_be_compared] = reading;
  const storage::UrlRow& row = visit.lease.task.url;
  storage::Page page{.result = result_of(visit.response, headers),
                     .site_has_cookies = !visit.cookies.empty() || visit.response.cookies};
  storage::Result& result = page.result;
  result.marks = marks_of(visit, headers, scan, is_crawled);
  result.rules = shared_.rules_version;
  result.depth = row.depth;
  if (visit.response.cookies) {  // The next pass may need them, and a 304 would not set them.
    result.etag.clear();
    result.last_modified.clear();
  }
  if (scan.page != nullptr) result.title = scan.page->title;
  if (result.warning.empty()) result.warning = scan.warning;
  RobotsDirectives directives = directives_of(headers, scan.page);
  add_content_signal(directives, visit.robots.content_signal);
  result.marks |= signals_of(directives);

  // A site may have been named after its home page was met as a link.
  const bool is_home = is_crawled && intake_.rules().settings().scope <= ScopeKind::host &&
                       visit.url.target() == "/";
  const bool is_html =
      (visit.response.status / 100 == 2 && scan.page != nullptr) || visit.response.status == 304;
  if (is_html && (is_home || (row.depth == 0 && row.kind == UrlKind::page)) &&
      !visit.robots.names_sitemaps) {
    follower_.guess_sitemap(visit);
  }
  if (!headers.location.empty()) follower_.follow_redirect(visit, headers.location, result);
  // An error page's links lead nowhere new, and relative ones would make a trap.
  if (visit.response.status / 100 == 2) {
    const bool is_page = is_crawled && !scan.is_style_sheet;
    if (intake_.rules().settings().fetches_assets && scan.page != nullptr &&
        (is_page || scan.is_style_sheet))
      follower_.follow_assets(visit, *scan.page);
    if (is_page)
      follower_.follow_links(visit, headers, scan.page,
                             directives.nofollow && intake_.rules().settings().obeys_nofollow());
  }
  intake_.flush();
  return page;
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

void PageFinisher::encode(Visit& visit, storage::Texture texture, storage::Page& page) {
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

}  // namespace crawler::inline engine
