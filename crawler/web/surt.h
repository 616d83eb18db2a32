// The keys by which replay tools look URLs up in an index. They are lossy, and for nothing else.
#pragma once

#include <string>

#include "crawler/web/url.h"

namespace crawler::inline web {

// pywb's: "com,example)/a?b=1&c=2" for "https://www.example.com/A/?c=2&b=1".
std::string pywb_key(const Url& url);

// ReplayWeb.page's, which keeps a trailing slash, escapes and session ids.
std::string replayweb_key(const Url& url);

}  // namespace crawler::inline web
