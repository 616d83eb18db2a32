#include "crawler/fetch/cookie_jar.h"

#include <fmt/format.h>

#include <algorithm>

#include "crawler/web/ascii.h"
#include "crawler/web/site.h"

namespace crawler::inline fetch {
namespace {

size_t memory_of(const CookieJar::Cookies& cookies) {
  size_t bytes = 0;
  for (const std::string& cookie : cookies) bytes += cookie.size() + 64;
  return bytes;
}

bool has(const CookieJar::Cookies& cookies, const std::string& line) {
  return std::ranges::contains(cookies, line);
}

}  // namespace

CookieJar::Cookies& CookieJar::load(std::string_view site) {
  if (Cookies* cached = cache_.find(site)) return *cached;
  Cookies cookies;
  const auto stored =
      store_ != nullptr ? store_->find<storage::SiteCookies>(std::string(site)) : std::nullopt;
  for (std::string_view lines = stored ? stored->lines : std::string_view(); !lines.empty();)
    cookies.emplace_back(take_until(lines, '\n'));
  const size_t bytes = memory_of(cookies);
  return cache_.put(site, std::move(cookies), bytes);
}

CookieJar::Cookies CookieJar::for_site_of(const Url& url) {
  const std::string_view site = registrable_domain(url.host());
  const std::lock_guard lock(mutex_);
  return load(site);
}

void CookieJar::update(const Url& url, const Cookies& before, const Cookies& after) {
  if (before == after) return;
  const std::string_view site = registrable_domain(url.host());
  const std::lock_guard lock(mutex_);
  const Cookies& current = load(site);
  Cookies cookies = current;
  std::erase_if(cookies,
                [&](const std::string& line) { return has(before, line) && !has(after, line); });
  for (const std::string& line : after) {
    if (has(before, line)) continue;
    std::erase_if(cookies, [&](const std::string& old) {
      return cookie_identity(old) == cookie_identity(line);
    });
    cookies.push_back(line);
  }
  while (memory_of(cookies) > max_cookie_bytes_per_site) cookies.erase(cookies.begin());
  if (cookies == current) return;
  if (store_ != nullptr)
    store_->put(
        storage::SiteCookies{std::string(site), fmt::format("{}", fmt::join(cookies, "\n"))});
  const size_t bytes = memory_of(cookies);
  cache_.put(site, std::move(cookies), bytes);
}

}  // namespace crawler::inline fetch
