#include "crawler/fetch/issuer_fetcher.h"

#include <fmt/core.h>

namespace crawler::inline fetch {
namespace {

constexpr size_t most_bytes = 64 << 10;  // Chromium's limit
constexpr int most_redirects = 3;

Issuers issuers_in(const Response& response, const Headers& headers) {
  if (response.failure == Failure::too_long) {
    return {.error = fmt::format("it is over {} KiB", most_bytes >> 10)};
  }
  if (response.failure != Failure::none) {
    return {.error = response.error, .is_transient = response.failure != Failure::permanent};
  }
  if (response.status != 200) {
    return {.error = fmt::format("the server answered {}", response.status),
            .is_transient = response.status == 429 || response.status >= 500};
  }
  std::string bytes;
  decode_body(response, headers, [&](std::string_view more) {
    bytes.append(more.substr(0, most_bytes - bytes.size()));
    return bytes.size() < most_bytes;
  });
  Issuers issuers{.certificates = parse_certificates(bytes)};
  if (issuers.certificates.empty()) issuers.error = "it is not a certificate";
  return issuers;
}

}  // namespace

void IssuerFetcher::fetch(const std::string& url, std::function<void()> done) {
  const auto [place, is_new] = downloads_.try_emplace(url, Download{url, Url::parse(url).value()});
  place->second.waiting.push_back(std::move(done));
  if (is_new) start_hop(place->second);
}

void IssuerFetcher::start_hop(Download& download) {
  if (transport_.options().is_blocked(download.url)) {
    return finish(download, {.error = "the blocklist has its host"});
  }
  resolver_.resolve(download.url, [this, &download](const Resolution& resolution) {
    on_resolved(download, resolution);
  });
}

void IssuerFetcher::on_resolved(Download& download, const Resolution& resolution) {
  const TransportOptions& options = transport_.options();
  if (resolution.addresses.empty() && options.proxy.empty()) {
    return finish(download, {.error = resolution.error, .is_transient = !resolution.no_such_name});
  }
  for (const Address& address : resolution.addresses) {
    if (options.may_connect(download.url, address)) continue;
    return finish(download,
                  {.error = fmt::format("{0} is not a public address (--allow-net {0} allows it)",
                                        address.text())});
  }
  send_({.url = &download.url,
         .addresses = resolution.addresses,
         .max_body = most_bytes,
         .closes_connection = true,
         .on_send = [] {},
         .on_done = [this, &download](Response&& response) { on_response(download, response); }});
}

void IssuerFetcher::on_response(Download& download, const Response& response) {
  if (response.failure == Failure::stale_connection) return start_hop(download);
  const Headers headers(response);
  if (headers.location.empty()) return finish(download, issuers_in(response, headers));
  Url next;
  if (resolve(headers.location, &download.url, next) != UrlStatus::ok || next.is_https()) {
    return finish(download, {.error = "it redirects to something other than an http URL"});
  }
  if (++download.redirects > most_redirects) {
    return finish(download, {.error = "it redirects too often"});
  }
  next.remove_credentials();
  next.remove_fragment();
  download.url = std::move(next);
  start_hop(download);
}

void IssuerFetcher::finish(Download& download, Issuers issuers) {
  transport_.tls().issuers().put(download.key, std::move(issuers));
  const auto finished = downloads_.extract(download.key);
  for (const std::function<void()>& done : finished.mapped().waiting) done();
}

}  // namespace crawler::inline fetch
