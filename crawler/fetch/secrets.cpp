#include "crawler/fetch/secrets.h"

#include <openssl/evp.h>

#include <algorithm>

#include "crawler/rules/credentials.h"
#include "crawler/web/site.h"

namespace crawler::inline fetch {
namespace {

std::string base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                  reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  return text;
}

bool is_secret_header(std::string_view name, const SecretSettings& secrets) {
  const auto has_name = [&](std::string_view header) {
    return equals_ignoring_case(take_until(header, ':'), name);
  };
  return has_name("authorization") || has_name("proxy-authorization") ||
         std::ranges::any_of(secrets.headers, has_name);
}

}  // namespace

bool add_secrets(Request& request, const Rules& rules) {
  const SecretSettings& secrets = rules.settings().secrets;
  const Url& url = *request.url;
  if (rules.may_send_secrets(url)) {
    request.headers = secrets.headers;
    // A browser's whole jar has thousands, and libcurl would parse them all for each request.
    const std::string_view site = registrable_domain(url.host());
    for (const std::string& cookie : secrets.cookies) {
      if (std::string_view(cookie).substr(0, cookie.find('\t')).ends_with(site) &&
          site_of_cookie(cookie) == site) {
        request.cookies.push_back(cookie);
      }
    }
  }
  if (const std::string* login = login_for(url, secrets)) {
    request.headers.push_back("Authorization: Basic " + base64(*login));
  }
  return !request.headers.empty() || !request.cookies.empty() || !secrets.proxy.empty();
}

void remove_secrets(Response& response, const SecretSettings& secrets,
                    std::span<const std::string> cookie_names) {
  std::string cleaned;
  for (std::string_view lines = response.request; !lines.empty();) {
    const std::string_view line = take_until(lines, '\n');
    const std::string_view name = line.substr(0, line.find(':'));
    if (is_secret_header(name, secrets) ||
        (!cookie_names.empty() && equals_ignoring_case(name, "cookie"))) {
      cleaned.append(name).append(": [redacted]\r\n");
    } else {
      cleaned.append(line).append("\n");
    }
  }
  response.request = std::move(cleaned);

  response.for_each_header([&](std::string_view header, std::string_view cookie) {
    if (!equals_ignoring_case(header, "set-cookie")) return;
    std::string_view value = take_until(cookie, ';');
    const std::string_view name = trim(take_until(value, '='));
    if (!std::ranges::contains(cookie_names, name)) return;
    std::fill_n(response.head.begin() + (value.data() - response.head.data()), value.size(), '*');
  });
}

}  // namespace crawler::inline fetch
