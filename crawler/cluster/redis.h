// One blocking connection to Redis, through hiredis. One thread at a time.
#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>
#include "crawler/job/redis_address.h"

struct redisContext;

namespace crawler::inline cluster {

// Redis keeps numbers as text. Nil is 0.
inline int64_t number_of(const std::string& text) {
  return std::strtoll(text.c_str(), nullptr, 10);
}

class Redis {
 public:
  // Redis cannot be reached, or cannot serve for now. The connection is of no more use.
  class Outage : public std::runtime_error {
    using std::runtime_error::runtime_error;
  };

  struct Reply {
    std::string text;  // empty for nil
    int64_t number = 0;
    std::vector<Reply> items;
    bool is_error = false;
  };
  using Command = std::vector<std::string>;

  // Throws Outage, or std::runtime_error for a refusal that waiting would not mend. So do the
  // others.
  explicit Redis(const RedisAddress& address);

  Reply call(const Command& command);
  // An error that is about the command alone is returned.
  Reply attempt(const Command& command);
  // One transaction, with a reply or an error for each command.
  std::vector<Reply> call_all(const std::vector<Command>& commands);

 private:
  void log_in(const RedisAddress& address);
  void send(const Command& command);
  Reply receive_any();
  // Throws for an error that is not about the command alone.
  Reply receive();

  std::string name_;
  std::unique_ptr<redisContext, void (*)(redisContext*)> context_;
};

}  // namespace crawler::inline cluster
