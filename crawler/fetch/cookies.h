// A request's cookies. The site's own are kept in the job. The user's are secrets, and so is any
// new value that the site gives to one of them, and any session that it opens in answer to the
// user's credentials: those are kept in memory alone.
#pragma once

#include "crawler/fetch/cookie_jar.h"
#include "crawler/fetch/fetch.h"

namespace crawler::inline fetch {

struct CookieJars {
  CookieJar sites;
  CookieJar renewed;  // the user's, as their sites have changed them
};

// For a request that has its secrets already.
void lend_cookies(Fetch& fetch, Request& request, CookieJars& jars);
void keep_cookies(Fetch& fetch, CookieJars& jars);
// The name of a cookie that the answer takes away, if it may be what kept the user logged in.
std::optional<std::string> cleared_session_cookie(const Fetch& fetch);
// A redirect may be a gate that another request has passed since this one set out.
bool has_missed_a_cookie(const Fetch& fetch, CookieJars& jars);

}  // namespace crawler::inline fetch
