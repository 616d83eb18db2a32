// One client's conversation: bytes in, bytes out, and no socket.
#pragma once

#include <optional>

#include "crawler/serve/bloom_commands.h"

namespace crawler::inline serve {

class Session {
 public:
  // An empty password lets everyone in. Both it and the store must outlast the session.
  Session(FilterStore& store, std::string_view password, size_t longest_request);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // Answers every request that the bytes complete.
  void receive(std::string_view bytes);
  // The replies that are not sent yet. The caller removes what it sends.
  std::string& output() { return reply_.out; }
  // Nothing more is read. Close the connection once the output is sent.
  bool is_over() const { return is_over_; }
  bool is_trusted() const { return is_trusted_; }
  size_t buffered_bytes() const;

 private:
  struct Handler;
  static const Handler* handler_of(std::string_view name);

  // Returns how much of the input was whole requests.
  size_t answer(std::string_view input);
  void execute(Words words, std::string_view request);

  void log_in(std::string_view user, std::string_view password);
  void auth(Words words);
  void hello(Words words);
  void client(Words words);
  void multi(Words words);
  void exec(Words words);
  void discard(Words words);

  FilterStore& store_;
  const std::string_view password_;
  const size_t longest_request_;
  bool is_trusted_;
  bool is_over_ = false;
  std::string unfinished_;
  RequestReader reader_;
  ReplyWriter reply_;
  BloomCommands bloom_{store_, reply_};

  struct Transaction {
    std::string requests;
    size_t count = 0;
    bool is_spoilt = false;
  };
  std::optional<Transaction> transaction_;
};

}  // namespace crawler::inline serve
