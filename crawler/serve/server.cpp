#include "crawler/serve/server.h"

#include <fmt/core.h>

#include <utility>  // before Boost 1.74's Asio, which forgets it

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <sstream>
#include <unordered_set>

#include "crawler/serve/session.h"

namespace crawler::inline serve {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

asio::ip::address address_of(const std::string& text) {
  error_code error;
  asio::ip::address address =
      asio::ip::make_address(text == "localhost" ? "127.0.0.1" : text, error);
  if (error) throw std::invalid_argument(fmt::format("\"{}\" is not an IP address", text));
  return address;
}

struct Client {
  Client(tcp::socket accepted, FilterStore& store, const ServerOptions& options)
      : socket(std::move(accepted)), session(store, options.password, options.buffer_bytes / 2) {}

  tcp::socket socket;
  Session session;
  size_t sent = 0;     // of the session's output
  size_t counted = 0;  // among the buffered bytes
  bool has_hung_up = false;
  bool waits_to_write = false;
};
using ClientPointer = std::shared_ptr<Client>;

}  // namespace

bool is_loopback_address(const std::string& address) {
  return address_of(address).is_loopback();
}

// A client is read even while its replies wait, since many send a whole pipeline before they read.
class Server::Listener {
 public:
  explicit Listener(ServerOptions options) : options_(std::move(options)) {
    if (!is_loopback_address(options_.address) && options_.password.empty()) {
      throw std::invalid_argument(
          options_.address +
          " can be reached from other machines, so it needs a password: give --password-file");
    }
    try {
      acceptor_ = tcp::acceptor(context_, {address_of(options_.address), options_.port});
    } catch (const boost::system::system_error& error) {
      throw std::runtime_error(fmt::format("cannot listen on {}, port {}: {}", options_.address,
                                           options_.port, error.code().message()));
    }
  }

  tcp::endpoint endpoint() const { return acceptor_.local_endpoint(); }

  void run(FilterStore& store, const std::stop_token& stop) {
    const std::stop_callback on_stop(stop, [this] { context_.stop(); });
    accept(store);
    context_.run();
  }

 private:
  void accept(FilterStore& store) {
    acceptor_.async_accept([this, &store](error_code error, tcp::socket socket) {
      if (error) {  // Most likely there is no descriptor to spare just now.
        pause_.expires_after(std::chrono::milliseconds(100));
        return pause_.async_wait([this, &store](error_code) { accept(store); });
      }
      socket.non_blocking(true, error);
      socket.set_option(tcp::no_delay(true), error);
      socket.set_option(tcp::socket::keep_alive(true), error);
      welcome(std::make_shared<Client>(std::move(socket), store, options_));
      accept(store);
    });
  }

  void welcome(const ClientPointer& client) {
    if (clients_.size() == options_.most_clients) {
      // Those without the password must not be able to shut out those with it.
      const auto stranger = std::ranges::find_if(
          clients_, [](const auto& other) { return !other->session.is_trusted(); });
      if (stranger == clients_.end()) return drop(client, "-ERR max number of clients reached\r\n");
      drop(ClientPointer(*stranger));
    }
    clients_.insert(client);
    read(client);
  }

  // All clients share one buffer, so a read waits for bytes and then takes them at once.
  void read(const ClientPointer& client) {
    client->socket.async_wait(tcp::socket::wait_read, [this, client](error_code error) {
      const size_t count = error ? 0 : client->socket.read_some(asio::buffer(chunk_), error);
      if (error == asio::error::would_block) return read(client);
      if (error && error != asio::error::eof) return drop(client);
      client->has_hung_up = count == 0;
      // After an error the rest is read and ignored: closing on unread bytes would lose the reply.
      if (!client->session.is_over()) client->session.receive({chunk_.data(), count});
      if (!client->waits_to_write) write(client);
      count_buffers(*client);
      drop_greediest_while_over();
      if (client->socket.is_open() && !client->has_hung_up) read(client);
    });
  }

  void write(const ClientPointer& client) {
    std::string& output = client->session.output();
    error_code error;
    while (client->sent < output.size() && !error) {
      client->sent += client->socket.write_some(asio::buffer(output) + client->sent, error);
    }
    if (2 * client->sent >= output.size()) {
      output.erase(0, std::exchange(client->sent, 0));
      if (output.capacity() > 2 * output.size() + 1024) output.shrink_to_fit();
    }
    client->waits_to_write = error == asio::error::would_block;
    if (client->waits_to_write) {
      client->socket.async_wait(tcp::socket::wait_write, [this, client](error_code failure) {
        failure ? drop(client) : write(client);
        count_buffers(*client);
      });
    } else if (error || client->has_hung_up) {
      drop(client);
    } else if (client->session.is_over()) {
      client->socket.shutdown(tcp::socket::shutdown_send, error);
    }
  }

  void count_buffers(Client& client) {
    const size_t bytes = client.socket.is_open() ? client.session.buffered_bytes() : 0;
    buffered_ += bytes - std::exchange(client.counted, bytes);
  }

  void drop_greediest_while_over() {
    while (buffered_ > options_.buffer_bytes) {
      const ClientPointer greediest = *std::ranges::max_element(clients_, {}, &Client::counted);
      drop(greediest, greediest->waits_to_write
                          ? ""
                          : "-OOM requests and replies have used their share of --memory\r\n");
    }
  }

  void drop(const ClientPointer& client, std::string_view last_words = "") {
    error_code ignored;
    if (!last_words.empty()) client->socket.write_some(asio::buffer(last_words), ignored);
    client->socket.close(ignored);
    count_buffers(*client);
    clients_.erase(client);
  }

  const ServerOptions options_;
  asio::io_context context_{1};
  tcp::acceptor acceptor_{context_};
  asio::steady_timer pause_{context_};
  std::unordered_set<ClientPointer> clients_;
  size_t buffered_ = 0;
  std::array<char, 64 << 10> chunk_{};
};

Server::Server(const ServerOptions& options) : listener_(std::make_unique<Listener>(options)) {}
Server::~Server() = default;

std::string Server::endpoint() const {
  return (std::ostringstream() << listener_->endpoint()).str();
}

void Server::run(FilterStore& store, const std::stop_token& stop) {
  listener_->run(store, stop);
}

}  // namespace crawler::inline serve
