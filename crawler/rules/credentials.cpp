#include "crawler/rules/credentials.h"

#include "crawler/web/contains_any.h"
#include "crawler/web/cookie_line.h"
#include "crawler/web/one_of.h"
#include "crawler/web/site.h"

namespace crawler::inline rules {

bool is_credential(std::string_view header) {
  const std::string name = ascii_lower(trim(take_until(header, ':')));
  return !name.starts_with("accept") && !name.starts_with("sec-") &&
         !equals_any(name, {"user-agent", "from", "referer", "origin", "host", "dnt",
                            "cache-control", "pragma", "connection", "upgrade-insecure-requests"});
}

bool has_credentials(const SecretSettings& secrets) {
  return !secrets.cookies.empty() || !secrets.logins.empty() ||
         std::ranges::any_of(secrets.headers, is_credential);
}

bool names_a_session(std::string_view name) {
  return contains_any(ascii_lower(name), {"sess", "sid", "auth", "login", "logged", "token",
                                          "remember", "jwt", "key", "secret"});
}

bool may_hold_a_session(std::string_view cookie) {
  return cookie.starts_with("#HttpOnly_") || names_a_session(cookie_name(cookie));
}

std::string site_of_cookie(std::string_view cookie) {
  constexpr std::string_view http_only = "#HttpOnly_";
  if (cookie.starts_with(http_only)) cookie.remove_prefix(http_only.size());
  if (cookie.starts_with('.')) cookie.remove_prefix(1);
  const auto url = Url::parse("http://" + std::string(take_until(cookie, '\t')));
  return url ? std::string(registrable_domain(url->host())) : "";
}

// A password typed for http also holds once the site has moved us to https, never the reverse.
const std::string* login_for(const Url& url, const SecretSettings& secrets) {
  if (secrets.logins.empty()) return nullptr;
  for (const std::string& origin : {url.origin(), "http://" + std::string(url.authority())}) {
    if (const auto found = secrets.logins.find(origin); found != secrets.logins.end()) {
      return &found->second;
    }
  }
  return nullptr;
}

}  // namespace crawler::inline rules
