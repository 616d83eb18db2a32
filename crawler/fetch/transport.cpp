#include "crawler/fetch/transport.h"

#include <curl/curl.h>
#include <openssl/ssl.h>

#include <stdexcept>

namespace crawler {

Transport::Transport(TransportOptions options, storage::SpoolSpace& bodies)
    : options_(std::move(options)), bodies_(bodies) {
  if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
    throw std::runtime_error("cannot start libcurl");
  }
  if (!options_.cacert.empty() && !load_certificates()) {
    throw std::runtime_error("cannot read any PEM certificate from " + options_.cacert);
  }
}

bool Transport::load_certificates() {
  std::call_once(loaded_, [&] {
    std::shared_ptr<X509_STORE> store(X509_STORE_new(), X509_STORE_free);
    const char* file = options_.cacert.empty() ? curl_version_info(CURLVERSION_NOW)->cainfo
                                               : options_.cacert.c_str();
    if (!store || file == nullptr || X509_STORE_load_file(store.get(), file) != 1) return;
    X509_STORE_set_flags(store.get(), X509_V_FLAG_TRUSTED_FIRST | X509_V_FLAG_PARTIAL_CHAIN);
    certificates_ = std::move(store);
  });
  return certificates_ != nullptr;
}

bool Transport::trust(void* ssl_context) {
  if (!load_certificates()) return false;
  SSL_CTX_set1_cert_store(static_cast<SSL_CTX*>(ssl_context), certificates_.get());
  // Most connections are waiting, and need no buffers meanwhile.
  SSL_CTX_set_mode(static_cast<SSL_CTX*>(ssl_context), SSL_MODE_RELEASE_BUFFERS);
  // Many servers end a body by closing the socket, without TLS's own farewell.
  SSL_CTX_set_options(static_cast<SSL_CTX*>(ssl_context), SSL_OP_IGNORE_UNEXPECTED_EOF);
  return true;
}

void Transport::avoid_http2(std::string_view authority) {
  const std::lock_guard lock(mutex_);
  without_http2_.put(authority, true, 0);
}

bool Transport::avoids_http2(std::string_view authority) {
  const std::lock_guard lock(mutex_);
  return without_http2_.find(authority) != nullptr;
}

bool Transport::take_bandwidth(size_t bytes) {
  if (options_.bytes_per_second == 0) return true;
  // Credit for this long may build up while paused transfers wait to be looked at again.
  constexpr auto slack = std::chrono::milliseconds(100);
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  if (paid_until_ > now) return false;
  paid_until_ = std::max(paid_until_, now - slack) +
                std::chrono::nanoseconds(bytes * 1'000'000'000 / options_.bytes_per_second);
  return true;
}

}  // namespace crawler
