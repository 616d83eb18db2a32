// What came of one HTTP request. A failure is a value like any other.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "crawler/web/ascii.h"
#include "storage/rows.h"
#include "storage/spool.h"

namespace crawler::inline capture {

inline constexpr size_t max_header_bytes = 256 << 10;

enum class Failure : uint8_t {
  none,
  unreachable,  // nothing was sent
  untrusted,    // the certificate
  // The connection could not carry the request, as when the server had just closed a kept one.
  // Nobody is to blame, and a new connection may: ask again.
  stale_connection,
  timeout,
  cut_off,    // the connection ended before the answer did
  too_long,   // the body reached its limit
  endless,    // a body of unstated length went on too long
  too_slow,   // a body of stated length would take too long
  permanent,  // asking again would give the same
};

struct Response {
  Failure failure = Failure::none;
  std::string error;
  bool was_refused = false;  // by the address guard
  bool was_skipped = false;  // too_long, and only because the request skips files

  storage::WallTime date;
  std::string address;
  std::string peer;     // the socket address, if a connection was opened for it
  std::string request;  // as sent
  bool over_http2 = false;
  bool is_insecure = false;  // it came over TLS from a host whose certificate was not verified
  std::chrono::steady_clock::duration latency{};  // until the first byte

  int status = 0;  // 0 unless the whole head arrived
  // The status line and headers of the final answer, in HTTP/1.1's form.
  std::string head;
  // Without chunking, and still in its content coding.
  storage::Spool body;
  bool has_retry_after = false;
  std::chrono::seconds retry_after{};
  // All the cookies that the request had or got, if the answer set any.
  std::optional<std::vector<std::string>> cookies;

  template <class Take>
  void for_each_header(Take take) const {
    std::string_view lines = head;
    take_until(lines, '\n');
    while (!lines.empty()) {
      std::string_view value = take_until(lines, '\n');
      const std::string_view name = take_until(value, ':');
      take(name, trim(value));
    }
  }

  // Keeps a header that does not describe the stored body, under a name that readers pass over.
  void disown_header(std::string_view name);
  // For an answer that is not the page.
  storage::Reason reason() const {
    if (was_refused) return storage::Reason::private_address;
    return has_retry_after ? storage::Reason::retry_after : storage::Reason::other;
  }
  // The WARC-Truncated reason. Empty if the body is whole.
  std::string_view truncation() const;
};

// The headers that a crawler acts on. The views are into the response's head.
struct Headers {
  explicit Headers(const Response& response);

  std::string_view content_type;
  std::string content_encoding;
  std::string_view content_language;
  bool is_chunked = false;
  std::string_view location;  // only of a redirect
  std::string_view etag;
  std::string_view last_modified;
  std::string_view date;
  std::string_view refresh;
  std::string_view content_signal;
  std::string_view tdm_reservation;
  std::vector<std::string_view> robots_tags;
};

// Gives the body without its content coding, until `take` returns false. False if it is corrupt.
bool decode_body(const Response& response, const Headers& headers,
                 std::function<bool(std::string_view)> take);

bool is_redirect(int status);

}  // namespace crawler::inline capture
