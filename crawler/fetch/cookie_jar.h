// One view of each site's cookies for all threads. libcurl parses and matches them; since its jars
// cannot be shared between threads, each request is lent the site's cookies and reports changes.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "crawler/fetch/lru_cache.h"
#include "crawler/web/cookie_line.h"
#include "crawler/web/url.h"
#include "storage/site_store.h"

namespace crawler::inline fetch {

// A site's oldest cookies make way past this.
inline constexpr size_t max_cookie_bytes_per_site = 32 << 10;

// Cookies are lines in Netscape's format. Any thread may call anything.
class CookieJar {
 public:
  using Cookies = std::vector<std::string>;

  // Without a store, the cookies are in memory alone.
  CookieJar(storage::SiteStore* store, size_t memory) : store_(store), cache_(memory) {}

  Cookies for_site_of(const Url& url);
  // Applies the difference between the cookies that a request was lent and those it ended with.
  void update(const Url& url, const Cookies& before, const Cookies& after);

 private:
  Cookies& load(std::string_view site);

  storage::SiteStore* store_;
  std::mutex mutex_;
  LruCache<Cookies> cache_;
};

}  // namespace crawler::inline fetch
