#include "crawler/ui/metrics.h"

#include <fmt/core.h>

#include <utility>  // before Boost 1.74's Asio, which forgets it

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <deque>
#include <thread>

#include "crawler/web/ascii.h"

namespace crawler::inline ui {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using storage::Counter;

constexpr size_t longest_request = 16 << 10;
// One more closes the oldest, so clients that hang keep nobody out.
constexpr size_t most_clients = 8;

// `counters` has the highest value so far of each of the job's counts.
std::string exposition(const storage::Counters& counters, const RunStatus& status) {
  std::string text;
  const auto declare = [&](std::string_view name, std::string_view help) {
    text += fmt::format("# HELP bloomcrawl_{0} {1}\n# TYPE bloomcrawl_{0} {2}\n", name, help,
                        name.ends_with("_total") ? "counter" : "gauge");
  };
  const auto add = [&](std::string_view name, auto value, std::string_view help) {
    declare(name, help);
    text += fmt::format("bloomcrawl_{} {}\n", name, value);
  };
  add("seen_total", counters[Counter::seen], "URLs admitted.");
  add("fetched_total", counters[Counter::fetched], "URLs with a whole answer, of any status.");
  add("failed_total", counters[Counter::failed], "URLs given up on.");
  add("skipped_total", counters[Counter::skipped], "URLs that a rule took off the queue.");
  add("http_errors_total", counters[Counter::http_errors], "Answers with a status of 400 or more.");
  add("warnings_total", counters[Counter::warnings], "Pages past a limit.");
  add("revisits_total", counters[Counter::revisits], "Pages whose content was stored already.");
  add("downloaded_bytes_total", counters[Counter::bytes], "Bytes of bodies, as they came.");
  add("false_positives_total", counters[Counter::false_positives],
      "New URLs that the filter was caught taking for old.");
  add("queued", status.counters.queued(), "URLs that have no result yet.");
  add("depth", status.counters[Counter::deepest], "The greatest depth of any URL.");
  add("open_requests", status.progress.open, "Requests under way.");
  add("active_hosts", status.progress.hosts, "Hosts that the crawl is working on.");
  add("filter_bytes", status.filter.bits / 8, "The size of the Bloom filter.");
  add("filter_fill_ratio",
      static_cast<double>(status.filter.bits_set) /
          static_cast<double>(std::max<uint64_t>(status.filter.bits, 1)),
      "The share of its bits that are set.");
  declare("not_followed_total", "Links that a rule kept out.");
  for (size_t i = storage::first_reason; i < counters.values.size(); ++i) {
    text += fmt::format("bloomcrawl_not_followed_total{{reason=\"{}\"}} {}\n",
                        storage::counter_names[i], counters.values[i]);
  }
  return text;
}

std::string answer_to(std::string_view request, std::string_view metrics) {
  const std::string_view method = take_until(request, ' ');
  std::string_view target = take_word(request);
  const bool is_found =
      (method == "GET" || method == "HEAD") && take_until(target, '?') == "/metrics";
  const std::string_view body = is_found ? metrics : "Try GET /metrics.\n";
  return fmt::format(
      "HTTP/1.1 {}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
      "Content-Length: {}\r\nConnection: close\r\n\r\n{}",
      is_found ? "200 OK" : "404 Not Found", body.size(), method == "HEAD" ? "" : body);
}

struct Client {
  tcp::socket socket;
  std::string bytes;
};

}  // namespace

struct MetricsServer::State {
  asio::io_context loop;
  tcp::acceptor acceptor{loop};
  asio::steady_timer pause{loop};
  std::deque<std::weak_ptr<Client>> clients;
  std::string metrics;  // empty until the crawl has recovered its counts
  uint16_t port = 0;
  std::jthread thread;

  void accept() {
    acceptor.async_accept([this](error_code error, tcp::socket socket) {
      if (!error) {
        serve(std::make_shared<Client>(Client{std::move(socket)}));
        return accept();
      }
      pause.expires_after(std::chrono::seconds(1));  // Most likely, out of descriptors.
      pause.async_wait([this](error_code) { accept(); });
    });
  }

  void serve(const std::shared_ptr<Client>& client) {
    std::erase_if(clients, [](const auto& other) { return other.expired(); });
    if (clients.size() == most_clients) {
      error_code ignored;
      clients.front().lock()->socket.close(ignored);
      clients.pop_front();
    }
    clients.push_back(client);
    asio::async_read_until(client->socket, asio::dynamic_buffer(client->bytes, longest_request),
                           "\r\n\r\n", [this, client](error_code error, size_t) {
                             if (error) return;
                             client->bytes = answer_to(client->bytes, metrics);
                             asio::async_write(client->socket, asio::buffer(client->bytes),
                                               [client](error_code, size_t) {});
                           });
  }
};

MetricsServer::MetricsServer(uint16_t port) : state_(std::make_unique<State>()) {
  try {
    state_->acceptor = tcp::acceptor(state_->loop, {asio::ip::address_v4::loopback(), port});
  } catch (const boost::system::system_error& error) {
    throw std::runtime_error(
        fmt::format("--metrics: cannot listen on 127.0.0.1:{}: {}", port, error.code().message()));
  }
  state_->port = state_->acceptor.local_endpoint().port();
  state_->accept();
  state_->thread = std::jthread([this] { state_->loop.run(); });
}

MetricsServer::~MetricsServer() {
  state_->loop.stop();
  state_->thread.join();
}

uint16_t MetricsServer::port() const {
  return state_->port;
}

void MetricsServer::publish(const RunStatus& status) {
  // A count falls when a finished URL is queued again, and Prometheus would take that for a
  // restart.
  for (size_t i = 0; i < highest_.values.size(); ++i)
    highest_.values[i] = std::max(highest_.values[i], status.counters.values[i]);
  asio::post(state_->loop, [this, text = exposition(highest_, status)] { state_->metrics = text; });
}

}  // namespace crawler::inline ui
