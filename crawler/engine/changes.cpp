#include "crawler/engine/changes.h"

namespace crawler::inline engine {

using storage::Change;
using storage::Result;

std::vector<std::string> conditions_from(const Result& earlier) {
  std::vector<std::string> headers;
  if (earlier.status != 200 || !earlier.error.empty() || earlier.digest.empty()) return headers;
  if (!earlier.etag.empty()) headers.push_back("If-None-Match: " + earlier.etag);
  if (!earlier.last_modified.empty())
    headers.push_back("If-Modified-Since: " + earlier.last_modified);
  return headers;
}

Result confirmed(Result earlier, const Result& answer) {
  if (earlier.original == 0) earlier.original = earlier.id;
  earlier.outcome = storage::Outcome::fetched;
  earlier.fetched_at = answer.fetched_at;
  earlier.latency = answer.latency;
  earlier.change = Change::unchanged;
  earlier.place = {};
  earlier.marks |=
      answer.marks & storage::any_signal;  // Its headers, or robots.txt, may have new ones.
  if (!answer.etag.empty()) earlier.etag = answer.etag;
  return earlier;
}

Change change_between(const std::optional<Result>& earlier, const Result& now) {
  if (now.outcome != storage::Outcome::fetched || storage::is_passing_error(now.status))
    return Change::unknown;
  const bool was_there = earlier && earlier->status < 400;
  if (now.status >= 400) {
    const auto is_gone = [](int status) { return status == 404 || status == 410; };
    if (!earlier) return Change::unknown;
    if (is_gone(now.status) && !is_gone(earlier->status)) return Change::gone;
    return was_there ? Change::changed : Change::unchanged;
  }
  if (!was_there) return Change::added;
  const bool is_same = now.status == earlier->status && now.redirect == earlier->redirect &&
                       (!now.redirect.empty() || now.digest == earlier->digest);
  return is_same ? Change::unchanged : Change::changed;
}

}  // namespace crawler::inline engine
