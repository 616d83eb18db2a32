#include "crawler/engine/cookies.h"

#include <algorithm>

namespace crawler {
namespace {

using Cookies = CookieJar::Cookies;

std::vector<std::string> names_in(const Request& request) {
  std::vector<std::string> names;
  for (const std::string& cookie : request.cookies) names.emplace_back(cookie_name(cookie));
  for (std::string_view header : request.headers) {
    if (!equals_ignoring_case(take_until(header, ':'), "cookie")) continue;
    while (!header.empty()) {
      std::string_view pair = take_until(header, ';');
      names.emplace_back(trim(take_until(pair, '=')));
    }
  }
  return names;
}

}  // namespace

void lend_cookies(Visit& visit, Request& request, const Shared& shared) {
  visit.secret_cookie_names = names_in(request);
  const auto lend = [&](const Cookies& cookies) {
    request.cookies.insert(request.cookies.end(), cookies.begin(), cookies.end());
    return cookies.size();
  };
  visit.site_cookies = lend(shared.cookies.for_site_of(visit.url));
  if (!visit.secret_cookie_names.empty()) lend(shared.renewed_cookies.for_site_of(visit.url));
  visit.cookies = request.cookies;
}

void keep_cookies(const Visit& visit, const Shared& shared) {
  if (!visit.response.cookies) return;
  for (const bool are_secret : {false, true}) {
    const auto those_of = [&](Cookies cookies) {
      std::erase_if(cookies, [&](const std::string& cookie) {
        const auto& names = visit.secret_cookie_names;
        return (std::count(names.begin(), names.end(), cookie_name(cookie)) > 0) != are_secret;
      });
      return cookies;
    };
    (are_secret ? shared.renewed_cookies : shared.cookies)
        .update(visit.url, those_of(visit.cookies), those_of(*visit.response.cookies));
  }
}

bool has_missed_a_cookie(const Visit& visit, const Shared& shared) {
  return is_redirect(visit.response.status) && !visit.is_errand() &&
         shared.cookies.for_site_of(visit.url).size() > visit.site_cookies;
}

}  // namespace crawler
