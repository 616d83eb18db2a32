#include "crawler/engine/robots_fetch.h"

#include <fmt/core.h>

#include "crawler/console/figures.h"

namespace crawler::inline engine {
namespace {

using frontier::Feedback;
using Report = frontier::Frontier::PrerequisiteReport;

constexpr int most_redirects = 5;

// One byte past the limit tells the parser that the last line is cut.
std::optional<std::string> decoded_text(const Response& response, const Headers& headers) {
  std::string text;
  const bool is_valid = decode_body(response, headers, [&](std::string_view bytes) {
    text += bytes.substr(0, max_robots_size + 1 - text.size());
    return text.size() <= max_robots_size;
  });
  if (!is_valid && response.failure == Failure::none && response.body.size() > 0) {
    return std::nullopt;
  }
  return text;
}

std::optional<storage::UrlRow> next_hop(const Visit& visit, std::string_view location,
                                        Shared& shared) {
  const uint8_t hops = visit.lease.task.url.hops;
  Url target;
  if (location.empty() || hops >= most_redirects ||
      resolve(location, &visit.url, target) != UrlStatus::ok) {
    return std::nullopt;
  }
  target.remove_fragment();
  target.remove_credentials();
  if (shared.rules->is_blocked(target) || shared.rules->judge_action(target)) return std::nullopt;
  return storage::UrlRow{.host = host_id(target, shared.key),
                         .url = std::string(target.href()),
                         .hops = static_cast<uint8_t>(hops + 1)};
}

void adopt(std::string_view text, const storage::UrlRow& waiting, Shared& shared,
           LinkIntake& intake, Report& report) {
  const Url url = Url::parse(waiting.url).value();
  Robots robots = Robots::parse(text, robots_token);
  report.crawl_delay = robots.crawl_delay().value_or(std::chrono::milliseconds());
  if (*report.crawl_delay > frontier::longest_wait) {
    shared.console.warn(fmt::format(
        "{} has a Crawl-delay of {:.0f} s ({}) in robots.txt; the crawl will not wait for it",
        url.authority(), std::chrono::duration<double>(*report.crawl_delay).count(),
        format_time(*report.crawl_delay)));
  }
  if (shared.rules->covers_site(url)) {
    const Url file = Url::parse(url.origin() + "/robots.txt").value();
    for (const std::string& sitemap : robots.sitemaps()) {
      intake.add_neighbour(sitemap, &file,
                           {waiting.row, waiting.depth, 1, storage::UrlKind::sitemap, waiting.url});
    }
    shared.journal.count(intake.take_counters());
  }
  // After the sitemaps: once the rules are committed, the file is not read again for a day.
  shared.uplink.robots.put(url, text, std::move(robots), storage::wall_now());
}

}  // namespace

storage::UrlRow robots_txt_for(const Visit& visit) {
  return {.host = visit.lease.task.url.host, .url = visit.url.origin() + "/robots.txt"};
}

Report conclude_robots_fetch(const Visit& visit, Shared& shared, LinkIntake& intake) {
  const Response& response = visit.response;
  const Headers headers(response);
  Report report{.feedback = feedback_of(response)};
  const auto wait = [&](storage::FailedTry failed_try) {
    // Until the rules can be had, everything is forbidden: the host's URLs wait, and are not lost.
    if (report.feedback.kind != Feedback::untrusted) report.feedback.kind = Feedback::unreachable;
    // The page itself was never asked for, so it has no status.
    const int status = std::exchange(failed_try.status, 0);
    const bool is_down =
        visit.lease.task.url.hops == 0 && (status == 0 || status == 502 || status == 504);
    if (!is_down) {
      failed_try.reason = storage::Reason::robots_unavailable;
      failed_try.error.insert(0, "robots.txt: ");
    }
    shared.journal.add_failed_try(visit.lease.task.waiting_url->row, std::move(failed_try));
  };

  if (report.feedback.kind != Feedback::answered || response.status == 0 ||
      response.status >= 500) {
    wait(failed_try_of(response));
  } else if (is_challenge(response, nullptr)) {
    wait({.status = response.status,
          .error = fmt::format("{} answers with a challenge for bots", visit.url.authority()),
          .at = response.date});
  } else if (response.status / 100 != 2) {
    // No file to be had, at the end of too many redirects too, means no rules.
    report.next = next_hop(visit, headers.location, shared);
    if (!report.next) adopt("", *visit.lease.task.waiting_url, shared, intake, report);
  } else if (const auto text = decoded_text(response, headers)) {
    adopt(*text, *visit.lease.task.waiting_url, shared, intake, report);
  } else {
    wait({.status = response.status, .error = "it cannot be decoded", .at = response.date});
  }
  return report;
}

}  // namespace crawler::inline engine
