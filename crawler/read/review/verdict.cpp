#include "crawler/read/review/verdict.h"

#include "crawler/capture/response.h"
#include "crawler/web/url.h"

namespace crawler::inline read {
namespace {

// The server knows the page, and will not give it to us. 999 is what some sites send to robots.
bool is_refusal(int status) {
  return status == 401 || status == 402 || status == 403 || status == 407 || status == 429 ||
         status == 451 || status == 999;
}

}  // namespace

Judgement judge_result(const storage::Result& result, bool is_outside) {
  using storage::Reason;
  const std::string& error = result.error;
  if (result.reason == Reason::challenge) return {Verdict::blocked, result.status, error};
  const auto judged = [&](Verdict verdict) {
    return Judgement{
        verdict, result.status,
        result.status >= 400 || error.empty() ? "status " + std::to_string(result.status) : error};
  };
  // Maintenance, load shedding and bot filters all answer 503.
  const bool may_pass =
      result.status == 503 && (is_outside || result.reason == Reason::retry_after);
  if (is_refusal(result.status) || may_pass || result.reason == Reason::private_address ||
      result.reason == Reason::robots_unavailable || result.reason == Reason::robots_forbids) {
    return judged(Verdict::blocked);
  }
  if (result.outcome == storage::Outcome::skipped) return judged(Verdict::unchecked);
  if (result.outcome == storage::Outcome::failed || result.status >= 400)
    return judged(Verdict::dead);
  if (!is_redirect(result.status) || (!result.redirect.empty() && error == result.warning))
    return {};
  if (result.redirect.empty())
    return {Verdict::dead, result.status, "a redirect without a Location"};
  Url target;
  return judged(resolve(result.redirect, nullptr, target) == UrlStatus::other_scheme
                    ? Verdict::unchecked
                    : Verdict::dead);
}

}  // namespace crawler::inline read
