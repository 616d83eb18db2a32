#include "crawler/fetch/transfer.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <system_error>
#include <utility>

#include <sys/socket.h>
#include "crawler/fetch/request_headers.h"
#include "crawler/web/html/content_type.h"
#include "crawler/web/one_of.h"

namespace crawler::inline fetch {
namespace {

// A new connection costs more than reading this much.
constexpr uint64_t longest_file_not_skipped = 256 << 10;

// By the declared type, or else by the first bytes if they can be read as they are.
bool may_hold_links(const Response& response) {
  const Headers headers(response);
  const std::string_view type = headers.content_type;
  if (is_css(type) || type.contains("xml")) return true;
  bool is_page = is_html(type, "<html>");
  if (is_page && headers.content_encoding.empty()) {
    response.body.read([&](std::string_view first) {
      is_page = is_html(type, first);
      return false;
    });
  }
  return is_page;
}

bool is_type_of_a_stream(std::string_view type) {
  return equals_any(ascii_lower(take_until(type, '/')), {"audio", "video", "multipart"}) ||
         type.starts_with("event-stream");
}

// What an idle connection holds, nearly all of it in OpenSSL and nghttp2.
constexpr int64_t plain_connection_bytes = 6 << 10;
constexpr int64_t tls_connection_bytes = 56 << 10;
constexpr int64_t http2_connection_bytes = 128 << 10;

// libcurl takes no more from one answer, and then none from us for the next request.
constexpr int most_cookies_in_an_answer = 50;

#if LIBCURL_VERSION_NUM >= 0x080600
constexpr CURLcode header_too_large = CURLE_TOO_LARGE;
#else
constexpr CURLcode header_too_large = CURLE_OUT_OF_MEMORY;
#endif

template <class T>
std::optional<T> leading_number(std::string_view text) {
  T number{};
  if (std::from_chars(text.begin(), text.end(), number).ec != std::errc()) return std::nullopt;
  return number;
}

// The proxy's answer to CONNECT, or 0.
long tunnel_status(CURL* handle) {
  long status = 0;
  curl_easy_getinfo(handle, CURLINFO_HTTP_CONNECTCODE, &status);
  return status;
}

}  // namespace

Transfer::Transfer(Transport& transport, Sockets& sockets)
    : transport_(transport),
      sockets_(sockets),
      headers_(nullptr, curl_slist_free_all),
      connect_to_(nullptr, curl_slist_free_all),
      easy_(curl_easy_init(), curl_easy_cleanup) {
  static_assert(sizeof(error_) >= CURL_ERROR_SIZE);
  if (!easy_) throw std::bad_alloc();
  set_fixed_options();
}

Transfer& Transfer::of(void* handle) {
  Transfer* transfer = nullptr;
  curl_easy_getinfo(handle, CURLINFO_PRIVATE, &transfer);
  return *transfer;
}

template <class Call>
size_t Transfer::guarded(Call call) noexcept {
  try {
    return call();
  } catch (...) {
    exception_ = std::current_exception();
    return 0;
  }
}

void Transfer::set_fixed_options() {
  const TransportOptions& options = transport_.options();
  const auto set = [&](CURLoption option, auto value) {
    curl_easy_setopt(handle(), option, value);
  };
  set(CURLOPT_PRIVATE, this);
  set(CURLOPT_ERRORBUFFER, error_.data());
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_PATH_AS_IS, 1L);

  set(CURLOPT_UPLOAD_BUFFERSIZE, 16L << 10);  // Over TLS, a request goes through it.
  set(CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(options.timeout.count()));
  set(CURLOPT_USERAGENT, options.user_agent.c_str());
  set(CURLOPT_COOKIEFILE, "");
  set(CURLOPT_PROXY, options.proxy.c_str());
  set(CURLOPT_NOPROXY, "");
  set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  // Addresses are given as numbers, so its cache of names would only grow.
  if (options.proxy.empty()) set(CURLOPT_DNS_CACHE_TIMEOUT, 0L);

  set(CURLOPT_CAINFO, static_cast<char*>(nullptr));
  set(CURLOPT_CAPATH, static_cast<char*>(nullptr));
  set(CURLOPT_SSL_SESSIONID_CACHE, 0L);
  set(CURLOPT_SSL_CTX_DATA, this);
  set(
      CURLOPT_SSL_CTX_FUNCTION, +[](CURL*, void* context, Transfer* self) {
        return self->guarded([&] { return self->set_up_tls(context); }) != 0
                   ? CURLE_OK
                   : CURLE_SSL_CACERT_BADFILE;
      });

  set(CURLOPT_OPENSOCKETDATA, this);
  set(
      CURLOPT_OPENSOCKETFUNCTION, +[](Transfer* self, curlsocktype, curl_sockaddr* address) {
        return self->open_socket(*address);
      });
  set(CURLOPT_CLOSESOCKETDATA, &sockets_);
  set(
      CURLOPT_CLOSESOCKETFUNCTION,
      +[](Sockets* sockets, curl_socket_t socket) { return sockets->close(socket); });
  set(CURLOPT_PREREQDATA, this);
  set(
      CURLOPT_PREREQFUNCTION, +[](Transfer* self, char*, char*, int, int) {
        return self->guarded([&] { return self->on_connected(); }) != 0 ? CURL_PREREQFUNC_OK
                                                                        : CURL_PREREQFUNC_ABORT;
      });
  set(CURLOPT_HEADERDATA, this);
  set(
      CURLOPT_HEADERFUNCTION, +[](char* bytes, size_t, size_t size, Transfer* self) {
        return self->guarded([&] { return self->on_header({bytes, size}); });
      });
  set(CURLOPT_WRITEDATA, this);
  set(
      CURLOPT_WRITEFUNCTION, +[](char* bytes, size_t, size_t size, Transfer* self) {
        return self->guarded([&] { return self->on_body({bytes, size}); });
      });
  set(CURLOPT_DEBUGDATA, this);
  set(
      CURLOPT_DEBUGFUNCTION,
      +[](CURL*, curl_infotype type, char* bytes, size_t size, Transfer* self) {
        if (type == CURLINFO_HEADER_OUT)
          self->guarded([&] { return self->on_sent({bytes, size}); });
        return 0;
      });
}

void Transfer::set_route(const Address* address) {
  const Url& url = *request_->url;
  if (transport_.proxy_takes_addresses()) {
    // libcurl must never look a name up itself, past the address guard and --dns-server.
    const std::string& proxy =
        address != nullptr ? transport_.options().proxy : transport_.naming_proxy();
    curl_easy_setopt(handle(), CURLOPT_PROXY, proxy.c_str());
  }
  curl_easy_setopt(handle(), CURLOPT_REQUEST_TARGET,
                   address != nullptr ? std::string(url.target()).c_str() : nullptr);
  connect_to_.reset();
  if (address != nullptr) response_.address = address->text();
  if (address != nullptr && !url.host_is_address()) {
    const std::string rule =
        address->is_v6() ? "::[" + response_.address + "]:" : "::" + response_.address + ":";
    connect_to_.reset(curl_slist_append(nullptr, rule.c_str()));
    if (!connect_to_) throw std::bad_alloc();
  }
  curl_easy_setopt(handle(), CURLOPT_CONNECT_TO, connect_to_.get());
}

void Transfer::set_tls_options() {
  const Url& url = *request_->url;
  progress_.offers_http2 = !request_->avoids_http2 && !transport_.avoids_http2(url.authority());
  curl_easy_setopt(handle(), CURLOPT_HTTP_VERSION,
                   long{progress_.offers_http2 ? CURL_HTTP_VERSION_2TLS : CURL_HTTP_VERSION_1_1});
  // libcurl reuses a connection only for the same host, port and values of these.
  const bool verifies = !transport_.is_insecure(url);
  curl_easy_setopt(handle(), CURLOPT_SSL_VERIFYPEER, verifies ? 1L : 0L);
  curl_easy_setopt(handle(), CURLOPT_SSL_VERIFYHOST, verifies ? 2L : 0L);
}

void Transfer::set_headers() {
  const std::vector<std::string>& extra = request_->headers;
  // libcurl leaves this out if the list below has a Referer.
  const std::string referer = referer_value(request_->referrer, *request_->url);
  curl_easy_setopt(handle(), CURLOPT_REFERER, referer.empty() ? nullptr : referer.c_str());

  const std::string_view accept = accept_header(request_->destination, *request_->url);
  if (extra.empty() && accept == usual_accept_) return;
  usual_accept_ = extra.empty() ? accept : "";
  curl_slist* list = nullptr;
  // Given apart, these join the site's cookies in the one header that a request may have.
  constexpr std::string_view cookie = "cookie:";
  std::string cookies;
  for (const std::string& header : extra) {
    if (starts_with_ignoring_case(header, cookie)) {
      cookies.append(cookies.empty() ? "" : "; ")
          .append(trim(std::string_view(header).substr(cookie.size())));
    } else {
      list = curl_slist_append(list, header.c_str());
    }
  }
  curl_easy_setopt(handle(), CURLOPT_COOKIE, cookies.empty() ? nullptr : cookies.c_str());
  // Accept-Encoding is a plain header, so that libcurl leaves the body as it came.
  for (const std::string_view usual : {accept, accept_encoding_header}) {
    const std::string_view name = usual.substr(0, usual.find(':') + 1);
    if (std::ranges::none_of(extra, [&](const std::string& header) {
          return starts_with_ignoring_case(header, name);
        })) {
      list = curl_slist_append(list, std::string(usual).c_str());
    }
  }
  headers_.reset(list);
  curl_easy_setopt(handle(), CURLOPT_HTTPHEADER, list);
}

void Transfer::prepare(const Request& request, const Address* address) {
  curl_easy_setopt(handle(), CURLOPT_FORBID_REUSE, request.closes_connection ? 1L : 0L);
  // Seconds that a connection may lie idle.
  curl_easy_setopt(handle(), CURLOPT_MAXAGE_CONN, sockets_.can_keep_more() ? 118L : 10L);

  request_ = &request;
  response_ = {.date = storage::wall_now(), .body = storage::Spool(transport_.bodies())};
  progress_ = {};
  progress_.may_skip = request.skips_files;
  error_[0] = '\0';

  const Url& url = *request_->url;
  // TLS hands over one record at a time, and needs memory of its own.
  curl_easy_setopt(handle(), CURLOPT_BUFFERSIZE, url.is_https() ? 16L << 10 : 48L << 10);
  if (url.is_https()) set_tls_options();
  curl_easy_setopt(handle(), CURLOPT_URL, std::string(url.href()).c_str());
  set_route(address);
  set_headers();
  if (std::exchange(has_cookies_, !request_->cookies.empty())) {
    curl_easy_setopt(handle(), CURLOPT_COOKIELIST, "ALL");
  }
  for (const std::string& cookie : request_->cookies) {
    curl_easy_setopt(handle(), CURLOPT_COOKIELIST, cookie.c_str());
  }
}

int Transfer::open_socket(const curl_sockaddr& peer) {
  if (refuses_to_resend()) return CURL_SOCKET_BAD;
  int64_t bytes = request_->url->is_https() ? tls_connection_bytes : plain_connection_bytes;
  if (progress_.offers_http2) bytes = http2_connection_bytes;
  sockets_.release(std::exchange(reserved_bytes_, request_->closes_connection ? 0 : bytes));
  sockets_.reserve(reserved_bytes_);
  const int socket = progress_.new_socket =
      ::socket(peer.family, peer.socktype | SOCK_CLOEXEC, peer.protocol);
  progress_.socket_error = socket < 0 ? errno : 0;
  response_.peer.assign(reinterpret_cast<const char*>(&peer.addr), peer.addrlen);
  return socket;
}

bool Transfer::set_up_tls(void* ssl_context) {
  // Behind such a proxy, we could not tell its connection from the host's.
  if (!starts_with_ignoring_case(transport_.options().proxy, "https://"))
    transport_.sessions().set_up(ssl_context, request_->url->authority());
  chain_fault_ = transport_.tls().set_up(ssl_context, request_->url->host());
  return chain_fault_ != nullptr || transport_.is_insecure(*request_->url);
}

// Called whenever libcurl looks for a connection. If the request has been sent already, libcurl is
// about to send it again at once, with no regard for the host's delay. Then the transfer fails.
bool Transfer::refuses_to_resend() {
  if (!progress_.clock) return false;
  if (response_.failure != Failure::none) return true;
  const Url& url = *request_->url;
  if (response_.peer.empty()) {
    fail(Failure::stale_connection, "the server closed a kept connection");
  } else if (progress_.offers_http2) {
    // On a new connection, only an HTTP/2 server's refusal of the stream leads here.
    transport_.avoid_http2(url.authority());
    fail(Failure::stale_connection, "the server refused the request over HTTP/2");
  } else {
    fail(Failure::cut_off, "the server refused the request");
  }
  return true;
}

bool Transfer::on_connected() {
  if (refuses_to_resend()) return false;
  if (progress_.new_socket >= 0)
    sockets_.adopt(progress_.new_socket, std::exchange(reserved_bytes_, 0));
  progress_.clock.emplace(transport_.options().timeout, Clock::now());
  response_.date = storage::wall_now();
  response_.is_insecure = transport_.is_insecure(*request_->url);
  hear_what_is_sent(true);
  return true;
}

// Only a verbose handle tells, and that also words a dozen messages for each request.
void Transfer::hear_what_is_sent(bool is_wanted) {
  curl_easy_setopt(handle(), CURLOPT_VERBOSE, is_wanted ? 1L : 0L);
}

size_t Transfer::on_sent(std::string_view bytes) {
  // Not sooner: a pause just before the sending would come off the gap to the next request.
  if (response_.request.empty()) request_->on_send();
  response_.request += bytes;
  if (response_.request.ends_with("\r\n\r\n")) hear_what_is_sent(false);
  return bytes.size();
}

size_t Transfer::on_header(std::string_view line) {
  const size_t size = line.size();
  if (response_.status != 0) return size;  // a trailer
  std::string& head = response_.head;
  if (head.size() + size > max_header_bytes) {
    fail(Failure::permanent, fmt::format("the headers are over {} KiB", max_header_bytes >> 10));
    return 0;
  }
  while (line.ends_with('\n') || line.ends_with('\r')) line.remove_suffix(1);

  if (head.empty()) {
    response_.latency = Clock::now() - progress_.clock->sent();
    head.reserve(512);
    std::string_view rest = line;
    response_.over_http2 = take_until(rest, ' ').starts_with("HTTP/2");
    progress_.status = leading_number<int>(trim(rest)).value_or(200);
    if (response_.over_http2) {  // WARC readers choke on any other version.
      head = "HTTP/1.1 ";
      line = rest;
    }
  } else if (line.empty()) {
    if (progress_.status / 100 == 1) {
      head.clear();
      return size;
    }
    response_.status = progress_.status;
  } else if (is_ascii_space(line[0])) {  // It goes on from the last line.
    head.resize(head.size() - 2);
  } else if (starts_with_ignoring_case(line, "content-length:")) {
    progress_.length = leading_number<uint64_t>(trim(line.substr(line.find(':') + 1)));
  } else if (starts_with_ignoring_case(line, "content-type:")) {
    progress_.may_be_live = is_type_of_a_stream(trim(line.substr(line.find(':') + 1)));
  } else if (starts_with_ignoring_case(line, "transfer-encoding:")) {
    progress_.chunked = true;
  } else if (starts_with_ignoring_case(line, "set-cookie:")) {
    has_cookies_ = true;
    ++progress_.cookies_set;
  } else if (starts_with_ignoring_case(line, "retry-after:")) {
    response_.has_retry_after = true;
  }
  head.append(line).append("\r\n");
  return size;
}

size_t Transfer::on_body(std::string_view bytes) {
  if (!transport_.take_bandwidth(bytes.size())) {
    progress_.clock->pause(Clock::now());
    return CURL_WRITEFUNC_PAUSE;
  }
  storage::Spool& body = response_.body;
  if (body.size() == 0 && progress_.length) {
    body.expect(std::min(*progress_.length, request_->max_body));
  }
  if (progress_.may_skip && body.size() + bytes.size() > longest_file_not_skipped) {
    progress_.may_skip = false;
    if (!may_hold_links(response_)) {
      response_.was_skipped = true;
      fail(Failure::too_long, "the rest of the file was not downloaded (--skip-files)");
      return 0;
    }
  }
  const uint64_t room = request_->max_body - body.size();
  body.append(bytes.substr(0, room));
  if (bytes.size() <= room) return bytes.size();
  fail(Failure::too_long, fmt::format("the body was cut at {} bytes (--max-body)", body.size()));
  return 0;
}

bool Transfer::resume(Clock::time_point now) {
  if (!progress_.clock || !progress_.clock->resume(now)) return false;
  curl_easy_pause(handle(), CURLPAUSE_CONT);
  return true;
}

bool Transfer::has_timed_out(Clock::time_point now) {
  if (!progress_.clock) return false;  // libcurl times the connecting.
  const auto length = progress_.length.transform(
      [&](uint64_t stated) { return std::min(stated, request_->max_body); });
  if (auto verdict =
          progress_.clock->judge({response_.body.size(), length, progress_.may_be_live}, now))
    fail(verdict->failure, std::move(verdict->error));
  return response_.failure != Failure::none;
}

bool Transfer::is_making_headway(Clock::time_point now) const {
  return progress_.clock && progress_.clock->is_making_headway(response_.body.size(), now);
}

bool Transfer::can_be_reused() const {
  return progress_.cookies_set < most_cookies_in_an_answer;
}

void Transfer::fail(Failure failure, std::string error) {
  response_.failure = failure;
  response_.error = std::move(error);
}

void Transfer::classify(int code) {
  const auto result = static_cast<CURLcode>(code);
  if (response_.failure != Failure::none) return;
  if (result == CURLE_OK) {
    if (response_.status == 0) fail(Failure::cut_off, "the connection ended within the headers");
    return;
  }
  if (request_->url->is_https() && response_.head.empty())
    transport_.sessions().forget(request_->url->authority());
  if (result == CURLE_HTTP2 || result == CURLE_HTTP2_STREAM)
    transport_.avoid_http2(request_->url->authority());
  const std::string detail = error_[0] != '\0' ? error_.data() : curl_easy_strerror(result);
  if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE) {
    fail_to_verify(detail);
  } else if (result == header_too_large && progress_.clock) {
    fail(Failure::permanent, "a header is over 100 KiB");
  } else if (result == CURLE_URL_MALFORMAT) {
    fail(Failure::permanent, detail);
  } else if (result == CURLE_UNSUPPORTED_PROTOCOL && progress_.clock) {
    fail(Failure::cut_off, "the answer is not HTTP");
  } else if (progress_.clock) {
    fail(Failure::cut_off, detail);
  } else {
    fail_to_connect(code, detail);
  }
}

void Transfer::fail_to_connect(int code, std::string detail) {
  if (detail.starts_with("Unsupported proxy")) {  // libcurl goes on to quote it, password and all.
    detail = "the URL of --proxy cannot be read: percent-encode its user and password";
  } else if (code == CURLE_COULDNT_CONNECT) {
    long error = progress_.socket_error;
    if (error == 0) curl_easy_getinfo(handle(), CURLINFO_OS_ERRNO, &error);
    progress_.reach = error == ECONNREFUSED ? Reach::refused : Reach::no_route;
    if (error != 0) detail += " (" + std::generic_category().message(static_cast<int>(error)) + ')';
  } else if (code == CURLE_OPERATION_TIMEDOUT) {
    progress_.reach = Reach::no_answer;
  } else if (tunnel_status(handle()) >= 400 && !response_.address.empty()) {
    detail += " (with --resolve, the proxy must allow CONNECT to that address and port)";
  }
  fail(Failure::unreachable, std::move(detail));
}

void Transfer::fail_to_verify(const std::string& detail) {
  const Url& url = *request_->url;
  if (starts_with_ignoring_case(transport_.options().proxy, "https://") &&
      (!url.is_https() || tunnel_status(handle()) / 100 != 2)) {
    return fail(Failure::untrusted, "the proxy's certificate was refused: " + detail +
                                        " (--cacert names the certificates to trust)");
  }
  const ChainFault fault = chain_fault_ ? *chain_fault_ : ChainFault{.lacks_only_a_root = true};
  progress_.missing_issuer = fault.missing_issuer;
  fail(fault.is_transient ? Failure::unreachable : Failure::untrusted,
       fmt::format("{}{}{} ({}--insecure {} accepts any certificate from this host)", detail,
                   fault.issuer_error.empty() ? "" : "; ", fault.issuer_error,
                   fault.lacks_only_a_root ? "--cacert names the certificates to trust, or " : "",
                   url.authority()));
}

Transfer::Result Transfer::finish(int code) {
  sockets_.release(std::exchange(reserved_bytes_, 0));
  if (exception_) std::rethrow_exception(std::exchange(exception_, nullptr));
  classify(code);
  if (progress_.chunked) response_.disown_header("transfer-encoding");
  if (progress_.length && *progress_.length != response_.body.size()) {
    response_.disown_header("content-length");
  }
  if (response_.has_retry_after) {
    curl_off_t seconds = 0;
    curl_easy_getinfo(handle(), CURLINFO_RETRY_AFTER, &seconds);
    constexpr curl_off_t a_year = 365 * 24 * 3600;
    response_.retry_after = std::chrono::seconds(std::clamp<curl_off_t>(seconds, 0, a_year));
  }
  if (progress_.cookies_set > 0) {
    curl_slist* first = nullptr;
    curl_easy_getinfo(handle(), CURLINFO_COOKIELIST, &first);
    const List cookies(first, curl_slist_free_all);
    response_.cookies.emplace();
    for (const curl_slist* cookie = first; cookie != nullptr; cookie = cookie->next) {
      response_.cookies->emplace_back(cookie->data);
    }
  }
  if (response_.over_http2) {
    constexpr std::string_view version = " HTTP/2\r\n";
    if (const size_t place = response_.request.find(version); place != std::string::npos) {
      response_.request.replace(place, version.size(), " HTTP/1.1\r\n");
    }
  }
  chain_fault_.reset();
  return {std::exchange(response_, {}), progress_.reach, std::move(progress_.missing_issuer)};
}

}  // namespace crawler::inline fetch
