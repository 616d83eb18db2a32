// What the HTTP clients of all threads share: settings, trusted certificates, the rate limit, and
// the hosts whose HTTP/2 fails.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "crawler/fetch/lru_cache.h"
#include "crawler/web/address.h"
#include "crawler/web/url.h"
#include "storage/spool.h"

struct x509_store_st;

namespace crawler {

struct TransportOptions {
  std::string user_agent;
  std::string proxy;   // empty for none, whatever the environment says
  std::string cacert;  // empty for the system's
  std::chrono::milliseconds timeout{};
  uint64_t bytes_per_second = 0;  // 0 for no limit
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

  // Makes an OpenSSL context trust our certificates. They are read once: libcurl would read them
  // for each multi handle, at 37 ms and a megabyte a time.
  bool trust(void* ssl_context);

  // False if the rate limit has no room for more bytes now.
  bool take_bandwidth(size_t bytes);

  // A host whose HTTP/2 has failed is asked in HTTP/1.1 from then on, as browsers do.
  void avoid_http2(std::string_view authority);
  bool avoids_http2(std::string_view authority);

 private:
  bool load_certificates();

  TransportOptions options_;
  storage::SpoolSpace& bodies_;
  std::once_flag loaded_;
  std::shared_ptr<x509_store_st> certificates_;
  std::mutex mutex_;
  Clock::time_point paid_until_;
  LruCache<bool> without_http2_{256 << 10};
};

}  // namespace crawler
