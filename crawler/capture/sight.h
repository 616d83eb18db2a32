// What an answer shows: the page that was asked for, or a wall that stands in front of it.
#pragma once

#include "crawler/capture/response.h"
#include "crawler/web/html/page_scanner.h"
#include "crawler/web/url.h"

namespace crawler::inline capture {

enum class Sight : uint8_t {
  logged_in,  // a page with a way to log out
  served,
  other,      // a redirect, a 404 or any other error
  silent,     // a witness that crashed or did not answer
  mixed,      // a denial on a page that has a way to log out
  denial,     // a 2xx that has a password field, or says that access is denied
  login,      // a 401, or a redirect to a login page
  forbidden,  // a 403
  challenge,  // for bots
};

inline bool is_wall(Sight sight) {
  return sight >= Sight::denial;
}

// What a scan must find for sight_of() to tell a login, or its lack.
inline Wanted with_login_signs(Wanted wanted) {
  wanted.labels = wanted.text = wanted.controls = true;
  return wanted;
}

// `page` is null unless the body is HTML and has been scanned.
Sight sight_of(const Url& url, const Response& response, const Headers& headers,
               const ScannedPage* page);
bool is_challenge(const Response& response, const ScannedPage* page);

// Reads after a URL: "leads to the login page".
std::string_view describe(Sight sight);

}  // namespace crawler::inline capture
