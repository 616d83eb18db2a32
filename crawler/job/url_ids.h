// The numbers by which a job knows a URL's host and site. `key` is that of the job's hashes.
#pragma once

#include "crawler/web/site.h"
#include "crawler/web/url.h"
#include "dedup/fingerprint.h"
#include "storage/rows.h"

namespace crawler::inline job {

inline storage::HostId host_id(const Url& url, uint64_t key) {
  const uint64_t hash = dedup::fingerprint(url.authority(), key).high;
  return static_cast<storage::HostId>(hash << 1 | (url.is_https() ? 1 : 0));
}

inline storage::SiteId site_id(const Url& url, uint64_t key) {
  return static_cast<storage::SiteId>(dedup::fingerprint(registrable_domain(url.host()), key).high |
                                      1);
}

}  // namespace crawler::inline job
