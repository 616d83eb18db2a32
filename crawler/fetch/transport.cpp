#include "crawler/fetch/transport.h"

#include <curl/curl.h>

#include <algorithm>
#include <stdexcept>

#include "crawler/web/ascii.h"

namespace crawler::inline fetch {
namespace {

std::string naming_form_of(const std::string& proxy) {
  constexpr size_t scheme_size = 6;
  if (starts_with_ignoring_case(proxy, "socks4://")) return "socks4a" + proxy.substr(scheme_size);
  if (starts_with_ignoring_case(proxy, "socks5://")) return "socks5h" + proxy.substr(scheme_size);
  return {};
}

}  // namespace

Transport::Transport(TransportOptions options, storage::SpoolSpace& bodies)
    : options_(std::move(options)),
      bodies_(bodies),
      tls_(options_.cacert),
      sessions_(options_.session_bytes),
      naming_proxy_(naming_form_of(options_.proxy)) {
  if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
    throw std::runtime_error("cannot start libcurl");
  }
}

bool Transport::is_insecure(const Url& url) const {
  const std::vector<std::string>& hosts = options_.insecure_hosts;
  if (hosts.empty() || !url.is_https()) return false;
  const std::string with_port = std::string(url.host()) + ':' + std::to_string(url.port());
  return std::ranges::any_of(
      hosts, [&](const std::string& host) { return host == url.host() || host == with_port; });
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

}  // namespace crawler::inline fetch
