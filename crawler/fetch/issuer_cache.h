// Certificates fetched from the URLs at which other certificates say that their issuers are
// (RFC 5280's Authority Information Access). Nobody vouches for them: they may only link a server's
// certificate to a root that is trusted already.
#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "crawler/fetch/lru_cache.h"

struct x509_st;

namespace crawler::inline fetch {

using Certificate = std::shared_ptr<x509_st>;

// The first few certificates in DER, PEM or PKCS #7. None if the bytes are something else.
std::vector<Certificate> parse_certificates(std::string_view bytes);

// What came of asking one URL.
struct Issuers {
  std::vector<Certificate> certificates;
  std::string error;          // when there are none
  bool is_transient = false;  // the error may be gone at the next try
};

// Any thread may call anything.
class IssuerCache {
 public:
  std::optional<Issuers> find(std::string_view url);
  void put(std::string_view url, Issuers issuers);

 private:
  using Clock = std::chrono::steady_clock;
  struct Cached {
    Issuers issuers;
    Clock::time_point expires;
  };

  std::mutex mutex_;
  LruCache<Cached> cache_{1 << 20};
};

}  // namespace crawler::inline fetch
