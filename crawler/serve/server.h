// Carries sessions over TCP, on one thread.
#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "crawler/serve/filter_store.h"

namespace crawler::inline serve {

struct ServerOptions {
  std::string address;
  uint16_t port = 0;
  std::string password;
  // For the unfinished requests and unsent replies of all clients. Past it, the client that holds
  // most is dropped.
  size_t buffer_bytes = 0;
  size_t most_clients = 0;
};

class Server {
 public:
  // Starts to listen. Throws std::invalid_argument, before any socket is opened, for an address
  // that is none, or that is not loopback and has no password.
  explicit Server(const ServerOptions& options);
  ~Server();

  // "127.0.0.1:6379"
  std::string endpoint() const;
  // Call it once.
  void run(FilterStore& store, const std::stop_token& stop);

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

// Whether a server there would be out of other machines' reach. Throws std::invalid_argument.
bool is_loopback_address(const std::string& address);

}  // namespace crawler::inline serve
