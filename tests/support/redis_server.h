// A real Redis on loopback, which saves only when it is told to.
#pragma once

#include <memory>

#include "tests/support/files.h"
#include "tests/support/port.h"
#include "tests/support/process.h"

namespace tests {

class RedisServer {
 public:
  // Is serving when this returns.
  explicit RedisServer(std::string password = "");

  // With no warning. It starts again from its last SAVE, or empty.
  void kill();
  void start();
  void signal(int number) { process_->signal(number); }

  std::string port() const { return std::to_string(port_.number); }
  std::string url() const { return "redis://127.0.0.1:" + port(); }
  // What redis-cli prints.
  std::string ask(const Arguments& command) const;

 private:
  ScratchFolder folder_;
  std::string password_;
  ReservedPort port_;
  std::unique_ptr<Process> process_;
};

}  // namespace tests
