#include "crawler/fetch/http_client.h"

#include <curl/curl.h>

#include <algorithm>
#include <stdexcept>
#include <unordered_set>

namespace crawler::inline fetch {
namespace {

using Clock = EventLoop::Clock;
using std::chrono::milliseconds;

// For one request. An issuer that has left the cache again must not be fetched for ever.
constexpr int most_issuers_fetched = 5;

void require(CURLMcode code) {
  if (code != CURLM_OK)
    throw std::runtime_error(std::string("libcurl: ") + curl_multi_strerror(code));
}

milliseconds progress_interval(const TransportOptions& options) {
  if (options.bytes_per_second != 0) return milliseconds(20);
  return std::clamp(options.timeout / 8, milliseconds(10), milliseconds(1000));
}

}  // namespace

// One multi handle and its connections.
class HttpClient::Pool {
 public:
  explicit Pool(HttpClient& client)
      : client_(client), alarm_(client.loop_, [this] { act(CURL_SOCKET_TIMEOUT, 0); }) {
    start_afresh();
  }

  // Closes all of its connections. It must have no transfer.
  void start_afresh() {
    multi_.reset(curl_multi_init());
    if (!multi_) throw std::bad_alloc();
    // The frontier decides which to keep. libcurl's own limit walks an entry for every host that it
    // has ever evicted.
    curl_multi_setopt(handle(), CURLMOPT_MAXCONNECTS, 1L << 30);
    // One request to a connection, so that --per-host means the same under HTTP/2.
    curl_multi_setopt(handle(), CURLMOPT_PIPELINING, static_cast<long>(CURLPIPE_NOTHING));
    curl_multi_setopt(handle(), CURLMOPT_SOCKETDATA, this);
    curl_multi_setopt(handle(), CURLMOPT_SOCKETFUNCTION, &Pool::on_socket);
  }

  CURLM* handle() const { return multi_.get(); }

  void act(curl_socket_t socket, int events) {
    int running = 0;
    require(curl_multi_socket_action(handle(), socket, events, &running));
    int left = 0;
    while (const CURLMsg* message = curl_multi_info_read(handle(), &left)) {
      client_.finish(Transfer::of(message->easy_handle), message->data.result);
    }
    long wait = -1;
    require(curl_multi_timeout(handle(), &wait));
    if (wait >= 0) alarm_.ring_by(Clock::now() + milliseconds(wait));
  }

 private:
  static int on_socket(CURL* /*easy*/, curl_socket_t socket, int what, Pool* pool, void* /*data*/) {
    const EventLoop::Readiness wanted{.read = what == CURL_POLL_IN || what == CURL_POLL_INOUT,
                                      .write = what == CURL_POLL_OUT || what == CURL_POLL_INOUT};
    try {
      HttpClient& client = pool->client_;
      client.loop_.watch(socket, wanted, [pool](int ready, EventLoop::Readiness readiness) {
        pool->client_.before_reading_();
        pool->act(ready, (readiness.read ? CURL_CSELECT_IN : 0) |
                             (readiness.write ? CURL_CSELECT_OUT : 0));
      });
      if (what == CURL_POLL_REMOVE && !client.sockets_.has(socket)) client.loop_.forget(socket);
      return 0;
    } catch (const std::exception&) {
      return -1;  // libcurl then fails the call that we are in.
    }
  }

  HttpClient& client_;
  EventLoop::Alarm alarm_;
  std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> multi_{nullptr, curl_multi_cleanup};
};

HttpClient::HttpClient(EventLoop& loop, Transport& transport, Resolver& resolver,
                       MemoryWatch& memory, int connections, std::function<void()> before_reading)
    : loop_(loop),
      transport_(transport),
      resolver_(resolver),
      issuer_fetcher_(transport, resolver,
                      [this](Request request) { start_and_flush({std::move(request)}); }),
      before_reading_(std::move(before_reading)),
      sockets_(loop, memory),
      pools_(static_cast<size_t>(std::clamp(connections / 32, 1, 256))),
      progress_alarm_(loop, [this] { check_progress(); }) {}

HttpClient::~HttpClient() {
  for (const auto& [transfer, open] : open_) {
    curl_multi_remove_handle(open.pool->handle(), transfer->handle());
  }
}

void HttpClient::fetch(Request request) {
  start({std::move(request)});
}

// Null if the proxy is given the host's name.
const Address* HttpClient::address_for(const Pending& pending) const {
  const Request& request = pending.request;
  if (!transport_.options().proxy.empty() &&
      (request.addresses.empty() ||
       (!transport_.proxy_takes_addresses() && !resolver_.is_fixed(*request.url)))) {
    return nullptr;
  }
  return &request.addresses.at(pending.address);
}

void HttpClient::start_and_flush(Pending pending) {
  start(std::move(pending));
  loop_.post([this] { flush(); });
}

void HttpClient::start(Pending pending) {
  std::unique_ptr<Pool>& pool = pools_[pending.request.pool % pools_.size()];
  if (!pool) pool = std::make_unique<Pool>(*this);
  if (idle_.empty()) idle_.push_back(std::make_unique<Transfer>(transport_, sockets_));
  Transfer* transfer = idle_.back().get();
  const Open& open = open_[transfer] = {std::move(idle_.back()), pool.get(), std::move(pending)};
  transfer->prepare(open.pending.request, address_for(open.pending));
  require(curl_multi_add_handle(pool->handle(), transfer->handle()));
  idle_.pop_back();
  if (!std::ranges::contains(unflushed_, pool.get())) {
    unflushed_.push_back(pool.get());
  }
}

void HttpClient::flush() {
  while (!unflushed_.empty()) {
    Pool* pool = unflushed_.back();
    unflushed_.pop_back();
    pool->act(CURL_SOCKET_TIMEOUT, 0);
  }
  if (!open_.empty()) {
    progress_alarm_.ring_by(Clock::now() + progress_interval(transport_.options()));
  }
}

bool HttpClient::drop(const Url* url, Spare spare) {
  const auto found = std::ranges::find(
      open_, url, [](const auto& entry) { return entry.second.pending.request.url; });
  if (found == open_.end() ||
      (spare == Spare::downloads && found->first->is_making_headway(Clock::now())))
    return false;
  require(curl_multi_remove_handle(found->second.pool->handle(), found->first->handle()));
  open_.erase(found);
  return true;
}

void HttpClient::close_idle_connections() {
  idle_.clear();
  std::unordered_set<const Pool*> busy;
  for (const auto& [transfer, open] : open_) busy.insert(open.pool);
  for (const std::unique_ptr<Pool>& pool : pools_) {
    if (pool && !busy.contains(pool.get())) pool->start_afresh();
  }
}

void HttpClient::finish(Transfer& transfer, int code) {
  const auto node = open_.extract(&transfer);
  Open& open = node.mapped();
  require(curl_multi_remove_handle(open.pool->handle(), transfer.handle()));
  Transfer::Result result = transfer.finish(code);
  // A handle keeps the headers of its last answer.
  constexpr size_t longest_usual_head = 16 << 10;
  if (transfer.can_be_reused() && result.response.head.size() <= longest_usual_head)
    idle_.push_back(std::move(open.transfer));
  try_again_or_answer(std::move(open.pending), std::move(result));
}

void HttpClient::try_again_or_answer(Pending pending, Transfer::Result result) {
  if (!result.missing_issuer.empty() && pending.issuers_fetched++ < most_issuers_fetched) {
    return issuer_fetcher_.fetch(result.missing_issuer,
                                 [this, waiting = std::make_shared<Pending>(std::move(pending))] {
                                   start_and_flush(std::move(*waiting));
                                 });
  }
  const Request& request = pending.request;
  if (result.response.failure == Failure::unreachable) {
    if (pending.furthest_failure && pending.furthest_failure->reach >= result.reach) {
      result = std::move(*pending.furthest_failure);
    }
    if (address_for(pending) != nullptr && ++pending.address < request.addresses.size()) {
      pending.furthest_failure = std::make_unique<Transfer::Result>(std::move(result));
      return start_and_flush(std::move(pending));
    }
    resolver_.forget_if_partial(*request.url);
  } else if (pending.address > 0 && result.response.status != 0) {
    resolver_.prefer(*request.url, request.addresses[pending.address]);
  }
  request.on_done(std::move(result.response));
}

void HttpClient::check_progress() {
  const Clock::time_point now = Clock::now();
  std::vector<Transfer*> timed_out;
  for (const auto& [transfer, open] : open_) {
    if (transfer->resume(now)) unflushed_.push_back(open.pool);
    if (transfer->has_timed_out(now)) timed_out.push_back(transfer);
  }
  for (Transfer* transfer : timed_out) finish(*transfer, CURLE_OPERATION_TIMEDOUT);
  flush();
}

}  // namespace crawler::inline fetch
