// What the HTTP clients of all threads share: settings, trusted certificates, TLS sessions, the
// rate limit, and the hosts whose HTTP/2 fails.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "crawler/fetch/lru_cache.h"
#include "crawler/fetch/tls.h"
#include "crawler/fetch/tls_sessions.h"
#include "crawler/web/address.h"
#include "crawler/web/url.h"
#include "storage/spool.h"

namespace crawler::inline fetch {

struct TransportOptions {
  std::string user_agent;
  std::string proxy;   // empty for none, whatever the environment says
  std::string cacert;  // empty for the system's
  std::chrono::milliseconds timeout{};
  uint64_t bytes_per_second = 0;  // 0 for no limit
  size_t session_bytes = 0;       // for the TLS sessions
  // Whose certificates are not verified: "host" for any port, or "host:port".
  std::vector<std::string> insecure_hosts;
  // The rules for the one kind of request that the client makes unasked, which is for the issuer
  // of a certificate. They are called from any thread.
  std::function<bool(const Url&)> is_blocked;
  std::function<bool(const Url&, const Address&)> may_connect;
};

// Any thread may call anything.
class Transport {
 public:
  using Clock = std::chrono::steady_clock;

  // Throws if the `cacert` file holds no certificates.
  Transport(TransportOptions options, storage::SpoolSpace& bodies);

  const TransportOptions& options() const { return options_; }
  storage::SpoolSpace& bodies() const { return bodies_; }

  Tls& tls() { return tls_; }
  TlsSessions& sessions() { return sessions_; }
  // Whether the URL is https, and the user has said not to verify its host's certificate.
  bool is_insecure(const Url& url) const;

  // Whether the proxy is socks4:// or socks5://, whose clients look names up themselves.
  bool proxy_takes_addresses() const { return !naming_proxy_.empty(); }
  // That proxy as socks4a:// or socks5h://, for a name that we could not look up.
  const std::string& naming_proxy() const { return naming_proxy_; }

  // False if the rate limit has no room for more bytes now.
  bool take_bandwidth(size_t bytes);

  // A host whose HTTP/2 has failed is asked in HTTP/1.1 from then on, as browsers do.
  void avoid_http2(std::string_view authority);
  bool avoids_http2(std::string_view authority);

 private:
  TransportOptions options_;
  storage::SpoolSpace& bodies_;
  Tls tls_;
  TlsSessions sessions_;
  std::string naming_proxy_;
  std::mutex mutex_;
  Clock::time_point paid_until_;
  LruCache<bool> without_http2_{256 << 10};
};

}  // namespace crawler::inline fetch
