#include "tests/support/socks_proxy.h"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <system_error>

namespace tests {
namespace {

using namespace std::string_view_literals;

// Zeros stand for what did not come.
std::string receive(int socket, size_t size) {
  std::string bytes(size, '\0');
  if (size > 0) ::recv(socket, bytes.data(), size, MSG_WAITALL);
  return bytes;
}

std::string receive_counted(int socket) {
  return receive(socket, static_cast<unsigned char>(receive(socket, 1)[0]));
}

void send(int socket, std::string_view bytes) {
  ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

void copy_until_closed(int from, int to) {
  std::array<char, 4096> bytes{};
  for (ssize_t size = 0; (size = ::recv(from, bytes.data(), bytes.size(), 0)) > 0;) {
    send(to, {bytes.data(), static_cast<size_t>(size)});
  }
  ::shutdown(to, SHUT_RDWR);
}

// RFC 1928, without authentication.
std::string read_destination(int client) {
  receive(client, 1);       // the version
  receive_counted(client);  // the ways to authenticate
  send(client, "\5\0"sv);
  const bool is_name = receive(client, 4)[3] == '\3';
  std::string destination = is_name ? receive_counted(client) : receive(client, 4);
  receive(client, 2);  // the port
  if (is_name) return destination;
  std::array<char, INET_ADDRSTRLEN> text{};
  return ::inet_ntop(AF_INET, destination.data(), text.data(), text.size());
}

}  // namespace

SocksProxy::SocksProxy(std::uint16_t upstream_port) : upstream_port_(upstream_port) {
  if (::listen(port_.socket, SOMAXCONN) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start the SOCKS proxy");
  }
  acceptor_ = std::jthread([this] {
    std::vector<std::jthread> connections;
    for (int client = 0; (client = ::accept4(port_.socket, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
      connections.emplace_back([this, client] { serve(client); });
    }
  });
}

SocksProxy::~SocksProxy() {
  ::shutdown(port_.socket, SHUT_RDWR);  // ends accept4()
}

std::vector<std::string> SocksProxy::destinations() const {
  const std::lock_guard lock(mutex_);
  return destinations_;
}

void SocksProxy::serve(int client) {
  {
    std::string destination = read_destination(client);
    const std::lock_guard lock(mutex_);
    destinations_.push_back(std::move(destination));
  }
  const int upstream = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const sockaddr_in address{.sin_family = AF_INET,
                            .sin_port = htons(upstream_port_),
                            .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (::connect(upstream, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) {
    send(client, "\5\0\0\1\0\0\0\0\0\0"sv);
    const std::jthread answers(copy_until_closed, upstream, client);
    copy_until_closed(client, upstream);
  }
  ::close(upstream);
  ::close(client);
}

}  // namespace tests
