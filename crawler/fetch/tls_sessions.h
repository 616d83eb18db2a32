// The TLS sessions of the hosts that were lately connected to. Resuming one spares both sides the
// certificates and their signatures. libcurl's own cache holds a handful.
#pragma once

#include <mutex>
#include <string>
#include "crawler/fetch/lru_cache.h"

namespace crawler::inline fetch {

// Any thread may call anything.
class TlsSessions {
 public:
  explicit TlsSessions(size_t bytes) : cache_(bytes) {}

  // Has the one connection of an OpenSSL context resume its server's session, and store the next.
  void set_up(void* ssl_context, std::string_view authority);
  // After a failure, in case the server cannot resume.
  void forget(std::string_view authority) { put(authority, {}); }

 private:
  std::string find(std::string_view authority);
  void put(std::string_view authority, std::string session);

  std::mutex mutex_;
  LruCache<std::string> cache_;  // in DER, which takes a tenth of the room
};

}  // namespace crawler::inline fetch
