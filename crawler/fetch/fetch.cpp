#include "crawler/fetch/fetch.h"

#include "crawler/capture/sight.h"

namespace crawler::inline fetch {
namespace {

using frontier::Feedback;

Feedback::Kind kind_of(const Response& response) {
  switch (response.failure) {
    case Failure::unreachable:
      return Feedback::unreachable;
    case Failure::untrusted:
      return Feedback::untrusted;
    case Failure::timeout:
    case Failure::cut_off:
      return Feedback::no_answer;
    default:
      break;
  }
  // Asking again would not get past it. Whose wall it is, a page's or the host's, is settled later.
  if (response.status >= 400 && is_challenge(response, nullptr)) return Feedback::answered;
  switch (response.status) {
    case 403:  // With a time to come back, it is a rate limit.
      return response.retry_after.count() > 0 ? Feedback::busy : Feedback::answered;
    case 407:  // The proxy's answer, and not the page.
      return Feedback::unreachable;
    case 429:
    case 503:
      return Feedback::busy;
    case 408:
    case 502:
    case 504:
      return Feedback::no_answer;
    case 501:
    case 505:
      return Feedback::answered;
    default:
      return response.status / 100 == 5 ? Feedback::server_error : Feedback::answered;
  }
}

Purpose purpose_of(const frontier::Task& task) {
  using frontier::Prerequisite;
  if (task.prerequisite == Prerequisite::robots) return Purpose::robots_txt;
  if (task.prerequisite == Prerequisite::witness) return Purpose::witness;
  if (task.prerequisite == Prerequisite::anonymous_witness) return Purpose::anonymous_witness;
  if (task.url.kind == storage::UrlKind::page) return Purpose::page;
  return task.url.kind == storage::UrlKind::asset ? Purpose::asset : Purpose::sitemap;
}

}  // namespace

Fetch::Fetch(frontier::Lease leased)
    : lease(std::move(leased)),
      url(Url::parse(lease.task.url.url).value()),
      purpose(purpose_of(lease.task)) {}

Feedback feedback_of(const Response& response) {
  // With a page that was served, it says when to ask for that page again.
  const bool asks_for_a_pause = response.status / 100 != 2 || response.failure != Failure::none;
  return {kind_of(response), response.latency,
          asks_for_a_pause ? response.retry_after : std::chrono::seconds()};
}

storage::FailedTry failed_try_of(const Response& response) {
  return {.status = response.status,
          .reason = response.reason(),
          .error = response.error.empty()
                       ? "the server answered " + std::to_string(response.status) +
                             (response.retry_after.count() > 0 ? " with Retry-After" : "")
                       : response.error,
          .at = response.date};
}

}  // namespace crawler::inline fetch
