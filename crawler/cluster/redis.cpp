#include "crawler/cluster/redis.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <hiredis/hiredis.h>

#include "crawler/web/ascii.h"

namespace crawler::inline cluster {
namespace {

constexpr timeval patience{.tv_sec = 2};

Redis::Reply copy_of(const redisReply& from) {
  Redis::Reply reply{.number = from.integer, .is_error = from.type == REDIS_REPLY_ERROR};
  if (from.str != nullptr) reply.text.assign(from.str, from.len);
  for (size_t i = 0; i < from.elements; ++i) reply.items.push_back(copy_of(*from.element[i]));
  return reply;
}

bool begins_with_any(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return text.starts_with(word); });
}

bool means_outage(std::string_view error) {
  // Before Redis 7, a script's error has its cause at the end.
  if (const size_t cause = error.find(" -");
      error.starts_with("ERR Error running script") && cause != std::string_view::npos) {
    error.remove_prefix(cause + 2);
  }
  return begins_with_any(error, {"LOADING", "BUSY ", "OOM", "READONLY", "MASTERDOWN", "MISCONF",
                                 "NOREPLICAS", "TRYAGAIN", "ERR max number"});
}

}  // namespace

Redis::Redis(const RedisAddress& address)
    : name_("Redis at " + address.name()),
      context_(redisConnectWithTimeout(address.host.c_str(), address.port, patience), redisFree) {
  if (!context_) throw std::bad_alloc();
  if (context_->err != 0 || redisSetTimeout(context_.get(), patience) != REDIS_OK) {
    throw Outage(fmt::format("cannot reach {}: {}", name_, context_->errstr));
  }
  ::fcntl(context_->fd, F_SETFD, FD_CLOEXEC);
  log_in(address);
  if (!address.database.empty()) call({"SELECT", address.database});
}

void Redis::log_in(const RedisAddress& address) {
  std::vector<Command> logins;
  if (!address.password.empty()) {
    logins.push_back(address.user.empty() ? Command{"AUTH", address.password}
                                          : Command{"AUTH", address.user, address.password});
  }
  if (!address.lone_word.empty()) logins.push_back({"AUTH", address.lone_word});
  if (logins.empty()) return;
  Reply reply;
  for (const Command& login : logins) {
    send(login);
    reply = receive_any();
    if (!reply.is_error) return;
  }
  if (means_outage(reply.text)) throw Outage(fmt::format("{} cannot serve: {}", name_, reply.text));
  // The reply is not passed on, since it may quote the password.
  if (reply.text.starts_with("DENIED"))
    throw std::runtime_error(name_ + " is in protected mode, and serves only its own machine");
  throw std::runtime_error(name_ +
                           (reply.text.starts_with("WRONGPASS")
                                ? " wants another user or password: give "
                                  "redis://USER:PASSWORD@HOST, or set BLOOMCRAWL_REDIS_PASSWORD"
                                : " takes no password: leave it out of the URL, "
                                  "BLOOMCRAWL_REDIS_PASSWORD and REDISCLI_AUTH"));
}

void Redis::send(const Command& command) {
  std::vector<const char*> words;
  std::vector<size_t> sizes;
  for (const std::string& word : command) {
    words.push_back(word.data());
    sizes.push_back(word.size());
  }
  if (redisAppendCommandArgv(context_.get(), static_cast<int>(words.size()), words.data(),
                             sizes.data()) != REDIS_OK) {
    throw std::bad_alloc();
  }
}

Redis::Reply Redis::receive_any() {
  void* received = nullptr;
  if (redisGetReply(context_.get(), &received) != REDIS_OK) {
    throw Outage(fmt::format("lost {}: {}", name_,
                             errno == EAGAIN ? "it does not answer" : context_->errstr));
  }
  const std::unique_ptr<void, void (*)(void*)> owned(received, freeReplyObject);
  return copy_of(*static_cast<const redisReply*>(received));
}

Redis::Reply Redis::receive() {
  Reply reply = receive_any();
  if (!reply.is_error) return reply;
  if (reply.text.starts_with("NOAUTH")) {
    throw std::runtime_error(name_ + " wants a password: set BLOOMCRAWL_REDIS_PASSWORD");
  }
  if (reply.text.starts_with("NOPERM")) {
    throw std::runtime_error(fmt::format(
        "{} does not allow this user all that a cluster needs ({}): grant it with ACL SETUSER NAME "
        "~bloomcrawl:* +@all -@dangerous +info",
        name_, reply.text));
  }
  if (means_outage(reply.text)) throw Outage(fmt::format("{} cannot serve: {}", name_, reply.text));
  return reply;
}

Redis::Reply Redis::attempt(const Command& command) {
  send(command);
  return receive();
}

Redis::Reply Redis::call(const Command& command) {
  Reply reply = attempt(command);
  if (reply.is_error)
    throw std::runtime_error(fmt::format("{} refused {}: {}", name_, command[0], reply.text));
  return reply;
}

std::vector<Redis::Reply> Redis::call_all(const std::vector<Command>& commands) {
  if (commands.empty()) return {};
  send({"MULTI"});
  for (const Command& command : commands) send(command);
  send({"EXEC"});
  Reply last;
  for (size_t i = 0; i < commands.size() + 2; ++i) {
    last = receive();
    if (last.is_error)
      throw std::runtime_error(fmt::format("{} refused a command: {}", name_, last.text));
  }
  return std::move(last.items);
}

}  // namespace crawler::inline cluster
