// One blocking connection to Redis, through hiredis. One thread at a time.
#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

struct redisContext;

namespace crawler {

struct RedisAddress {
  std::string host;
  uint16_t port = 6379;
  std::string user;
  std::string password;
  // What stands alone before the "@". As in redis-cli it is the password, unless it is the name of
  // a user whose password the environment has.
  std::string lone_word;
  std::string database;

  // redis://[[USER:]PASSWORD@]HOST[:PORT][/DATABASE]. Without a password it takes the
  // environment's. Throws std::invalid_argument, which does not repeat the text.
  static RedisAddress parse(std::string_view text);
  std::string name() const { return host + ":" + std::to_string(port); }
};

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

}  // namespace crawler
