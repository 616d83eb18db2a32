// A request's cookies. The site's own are kept in the job. The user's are secrets, and so is any
// new value that the site gives to one of them, and any session that it opens in answer to the
// user's credentials: those are kept in memory alone.
#pragma once

#include "crawler/engine/shared.h"
#include "crawler/engine/visit.h"
#include "crawler/fetch/transfer.h"

namespace crawler {

// For a request that has its secrets already.
void lend_cookies(Visit& visit, Request& request, const Shared& shared);
void keep_cookies(Visit& visit, const Shared& shared);
// The name of a cookie that the answer takes away, if it may be what kept the user logged in.
std::optional<std::string> cleared_session_cookie(const Visit& visit);
// A redirect may be a gate that another request has passed since this one set out.
bool has_missed_a_cookie(const Visit& visit, const Shared& shared);

}  // namespace crawler
