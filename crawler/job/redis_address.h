// The value of --cluster.
#pragma once

#include <cstdint>
#include <string>

namespace crawler::inline job {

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

}  // namespace crawler::inline job
