// The file of --cookies: Netscape's cookies.txt, as curl, wget and browsers' extensions write it,
// or the JSON of cookie editors, Playwright, Puppeteer and Selenium. No message shows a cookie's
// value.
#pragma once

#include <span>
#include <string>
#include <vector>
#include "crawler/console/console.h"

namespace crawler::inline job {

// Each cookie as a line in the strict form that libcurl reads. Throws std::invalid_argument, naming
// the line or the cookie.
std::vector<std::string> read_cookie_file(const std::string& path);

// Says which of those lines have expired, and so will not be sent.
void report_expired_cookies(std::span<const std::string> cookies, Console& console);

}  // namespace crawler::inline job
