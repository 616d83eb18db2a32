#include "tests/support/redis_server.h"

#include <csignal>
#include <stdexcept>

namespace tests {

RedisServer::RedisServer(std::string password) : password_(std::move(password)) {
  start();
}

void RedisServer::kill() {
  process_->signal(SIGKILL);
  process_->wait();
}

void RedisServer::start() {
  process_ = std::make_unique<Process>(
      Command{{require_program("redis-server"), "--bind", "127.0.0.1", "--port", port(), "--save",
               "", "--dir", folder_.path(), "--requirepass", password_}});
  if (!eventually([&] { return ask({"PING"}) == "PONG\n"; }))
    throw std::runtime_error("redis-server did not start");
}

std::string RedisServer::ask(const Arguments& command) const {
  const Environment environment =
      password_.empty() ? Environment() : Environment{{"REDISCLI_AUTH", password_}};
  return run({Arguments{require_program("redis-cli"), "-h", "127.0.0.1", "-p", port()} + command,
              environment})
      .out;
}

}  // namespace tests
