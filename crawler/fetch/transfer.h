// One libcurl easy handle, reused from request to request.
#pragma once

#include <array>
#include <exception>
#include <functional>
#include <memory>
#include <optional>

#include "crawler/fetch/request.h"
#include "crawler/fetch/sockets.h"
#include "crawler/fetch/transfer_clock.h"
#include "crawler/fetch/transport.h"

struct curl_slist;
struct curl_sockaddr;

namespace crawler::inline fetch {

// How far a request that was never sent got. The further, the more its error tells.
enum class Reach : uint8_t { no_route, no_answer, refused, connected };

class Transfer {
 public:
  using Clock = std::chrono::steady_clock;

  Transfer(Transport& transport, Sockets& sockets);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() { sockets_.release(reserved_bytes_); }

  void* handle() const { return easy_.get(); }
  static Transfer& of(void* handle);

  // The request must last until finish(). Without an address, the proxy looks the host up.
  void prepare(const Request& request, const Address* address);
  // Lets a transfer that the rate limit paused try again. False if it was not paused.
  bool resume(Clock::time_point now);
  // True if it has made no real progress for the timeout, or does not end. Then finish it.
  bool has_timed_out(Clock::time_point now);
  bool is_making_headway(Clock::time_point now) const;
  struct Result {
    Response response;
    Reach reach = Reach::connected;
    std::string missing_issuer;  // the URL of a certificate with which another try may succeed
  };
  // Takes libcurl's result code.
  Result finish(int code);
  bool can_be_reused() const;

 private:
  using List = std::unique_ptr<curl_slist, void (*)(curl_slist*)>;

  void set_fixed_options();
  void set_route(const Address* address);
  void set_tls_options();
  void set_headers();
  bool set_up_tls(void* ssl_context);
  bool refuses_to_resend();
  bool on_connected();
  int open_socket(const curl_sockaddr& peer);
  size_t on_header(std::string_view line);
  size_t on_body(std::string_view bytes);
  void hear_what_is_sent(bool is_wanted);
  size_t on_sent(std::string_view bytes);
  void classify(int code);
  void fail_to_connect(int code, std::string detail);
  void fail_to_verify(const std::string& detail);
  void fail(Failure failure, std::string error);
  // Keeps an exception from passing through libcurl.
  template <class Call>
  size_t guarded(Call call) noexcept;

  Transport& transport_;
  Sockets& sockets_;
  List headers_;
  List connect_to_;
  std::unique_ptr<void, void (*)(void*)> easy_;
  std::array<char, 256> error_{};
  std::string_view usual_accept_;                  // of `headers_`, unless they hold a caller's own
  std::shared_ptr<const ChainFault> chain_fault_;  // of the last connection that it opened
  bool has_cookies_ = false;
  int64_t reserved_bytes_ = 0;  // for a connection that is not made yet

  const Request* request_ = nullptr;
  Response response_;
  std::exception_ptr exception_;
  struct Progress {
    bool offers_http2 = false;
    int new_socket = -1;
    int socket_error = 0;
    Reach reach = Reach::connected;
    std::string missing_issuer;
    std::optional<TransferClock> clock;  // once the request is sent
    bool may_be_live = false;
    bool may_skip = false;
    bool chunked = false;
    int cookies_set = 0;
    int status = 0;
    std::optional<uint64_t> length;  // as declared
  } progress_;
};

}  // namespace crawler::inline fetch
