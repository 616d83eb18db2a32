#include "crawler/engine/cookies.h"

#include <algorithm>

#include "crawler/engine/credentials.h"

namespace crawler {
namespace {

using Cookies = CookieJar::Cookies;

// Takes out of the user's Cookie headers what the site has renewed. Returns the size of the rest.
size_t drop_renewed(std::vector<std::string>& headers, const Cookies& renewed) {
  size_t size = 0;
  for (std::string& header : headers) {
    std::optional<std::string> kept;
    for_each_cookie_pair(header, [&](std::string_view pair, std::string_view name) {
      std::string& pairs = kept ? *kept : kept.emplace();
      const auto renews = [&](const std::string& cookie) { return cookie_name(cookie) == name; };
      if (std::none_of(renewed.begin(), renewed.end(), renews))
        pairs.append(pairs.empty() ? "" : "; ").append(pair);
    });
    if (!kept) continue;
    header = "Cookie: " + *kept;
    size += kept->size();
  }
  return size;
}

// In a Cookie header.
size_t size_of(const Cookies& cookies) {
  size_t size = 0;
  for (const std::string& cookie : cookies)
    size += cookie_name(cookie).size() + cookie.size() - cookie.rfind('\t') + 2;
  return size;
}

}  // namespace

void lend_cookies(Visit& visit, Request& request, const Shared& shared) {
  std::vector<std::string>& names = visit.secret_cookie_names = {};
  for (const std::string& cookie : request.cookies) names.emplace_back(cookie_name(cookie));
  for (const std::string& header : request.headers) {
    for_each_cookie_pair(
        header, [&](std::string_view, std::string_view name) { names.emplace_back(name); });
  }
  visit.own_cookie_names = names.size();

  Cookies sites = shared.cookies.for_site_of(visit.url);
  visit.site_cookies = sites.size();
  // What the site gave to an earlier, anonymous run must not take the place of the user's own.
  std::erase_if(sites, [&](const std::string& cookie) {
    return std::ranges::contains(names, cookie_name(cookie));
  });
  Cookies renewed;
  if (!names.empty() || visit.has_credentials) {
    renewed = shared.renewed_cookies.for_site_of(visit.url);
    for (const std::string& cookie : renewed) names.emplace_back(cookie_name(cookie));
    const size_t taken =
        drop_renewed(request.headers, renewed) + size_of(request.cookies) + size_of(renewed);
    // Past its limit libcurl leaves cookies out, and it must not choose the user's.
    constexpr size_t most_bytes_sent = 8000;
    while (!sites.empty() && taken + size_of(sites) > most_bytes_sent) sites.erase(sites.begin());
  }
  for (const Cookies* more : {&sites, &renewed})
    request.cookies.insert(request.cookies.end(), more->begin(), more->end());
  visit.cookies = request.cookies;
}

void keep_cookies(Visit& visit, const Shared& shared) {
  if (!visit.response.cookies) return;
  for (const std::string& cookie : *visit.response.cookies) {
    const bool is_new = std::count(visit.cookies.begin(), visit.cookies.end(), cookie) == 0;
    if (visit.has_credentials && is_new && may_hold_a_session(cookie))
      visit.secret_cookie_names.emplace_back(cookie_name(cookie));
  }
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

std::optional<std::string> cleared_session_cookie(const Visit& visit) {
  if (!visit.response.cookies) return std::nullopt;
  const auto names = std::span(visit.secret_cookie_names).first(visit.own_cookie_names);
  const Cookies& left = *visit.response.cookies;
  std::optional<std::string> cleared;
  visit.response.for_each_header([&](std::string_view header, std::string_view cookie) {
    if (!equals_ignoring_case(header, "set-cookie")) return;
    const std::string_view name = trim(take_until(cookie, '='));
    const auto has_a_value = [&](const std::string& line) {
      return cookie_name(line) == name && !is_cleared(line);
    };
    if (std::count(names.begin(), names.end(), name) > 0 &&
        (names.size() == 1 || names_a_session(name)) &&
        std::none_of(left.begin(), left.end(), has_a_value)) {
      cleared = name;
    }
  });
  return cleared;
}

bool has_missed_a_cookie(const Visit& visit, const Shared& shared) {
  return is_redirect(visit.response.status) && !visit.is_prerequisite() &&
         shared.cookies.for_site_of(visit.url).size() > visit.site_cookies;
}

}  // namespace crawler
