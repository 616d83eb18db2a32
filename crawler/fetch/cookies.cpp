#include "crawler/fetch/cookies.h"

#include <algorithm>

#include "crawler/rules/credentials.h"

namespace crawler::inline fetch {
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
      if (std::ranges::none_of(renewed, renews))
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

void lend_cookies(Fetch& fetch, Request& request, CookieJars& jars) {
  std::vector<std::string>& names = fetch.secret_cookie_names = {};
  for (const std::string& cookie : request.cookies) names.emplace_back(cookie_name(cookie));
  for (const std::string& header : request.headers) {
    for_each_cookie_pair(
        header, [&](std::string_view, std::string_view name) { names.emplace_back(name); });
  }
  fetch.own_cookie_names = names.size();

  Cookies sites = jars.sites.for_site_of(fetch.url);
  fetch.site_cookies = sites.size();
  // What the site gave to an earlier, anonymous run must not take the place of the user's own.
  std::erase_if(sites, [&](const std::string& cookie) {
    return std::ranges::contains(names, cookie_name(cookie));
  });
  Cookies renewed;
  if (!names.empty() || fetch.has_credentials) {
    renewed = jars.renewed.for_site_of(fetch.url);
    for (const std::string& cookie : renewed) names.emplace_back(cookie_name(cookie));
    const size_t taken =
        drop_renewed(request.headers, renewed) + size_of(request.cookies) + size_of(renewed);
    // Past its limit libcurl leaves cookies out, and it must not choose the user's.
    constexpr size_t most_bytes_sent = 8000;
    while (!sites.empty() && taken + size_of(sites) > most_bytes_sent) sites.erase(sites.begin());
  }
  for (const Cookies* more : {&sites, &renewed})
    request.cookies.insert(request.cookies.end(), more->begin(), more->end());
  fetch.cookies = request.cookies;
}

void keep_cookies(Fetch& fetch, CookieJars& jars) {
  if (!fetch.response.cookies) return;
  for (const std::string& cookie : *fetch.response.cookies) {
    const bool is_new = !std::ranges::contains(fetch.cookies, cookie);
    if (fetch.has_credentials && is_new && may_hold_a_session(cookie))
      fetch.secret_cookie_names.emplace_back(cookie_name(cookie));
  }
  for (const bool are_secret : {false, true}) {
    const auto those_of = [&](Cookies cookies) {
      std::erase_if(cookies, [&](const std::string& cookie) {
        const auto& names = fetch.secret_cookie_names;
        return (std::ranges::contains(names, cookie_name(cookie))) != are_secret;
      });
      return cookies;
    };
    (are_secret ? jars.renewed : jars.sites)
        .update(fetch.url, those_of(fetch.cookies), those_of(*fetch.response.cookies));
  }
}

std::optional<std::string> cleared_session_cookie(const Fetch& fetch) {
  if (!fetch.response.cookies) return std::nullopt;
  const auto names = std::span(fetch.secret_cookie_names).first(fetch.own_cookie_names);
  const Cookies& left = *fetch.response.cookies;
  std::optional<std::string> cleared;
  fetch.response.for_each_header([&](std::string_view header, std::string_view cookie) {
    if (!equals_ignoring_case(header, "set-cookie")) return;
    const std::string_view name = trim(take_until(cookie, '='));
    const auto has_a_value = [&](const std::string& line) {
      return cookie_name(line) == name && !is_cleared(line);
    };
    if (std::ranges::contains(names, name) && (names.size() == 1 || names_a_session(name)) &&
        std::ranges::none_of(left, has_a_value)) {
      cleared = name;
    }
  });
  return cleared;
}

bool has_missed_a_cookie(const Fetch& fetch, CookieJars& jars) {
  return is_redirect(fetch.response.status) && !fetch.is_prerequisite() &&
         jars.sites.for_site_of(fetch.url).size() > fetch.site_cookies;
}

}  // namespace crawler::inline fetch
