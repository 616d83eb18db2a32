#include "crawler/serve/session.h"

#include <fmt/core.h>

#include <algorithm>

#include "crawler/web/ascii.h"

namespace crawler::inline serve {
namespace {

constexpr size_t longest_request_before_login = 16 << 10;
constexpr size_t any = SIZE_MAX;

enum Trait : unsigned {
  is_held = 1,  // by BloomCommands, which flushes for itself
  needs_no_login = 2,
  is_never_queued = 4,  // in a transaction
};

}  // namespace

struct Session::Handler {
  std::string_view name;
  size_t least_words;  // after the name
  size_t most_words;
  void (*run)(Session& session, Words words);
  unsigned traits = 0;
};

const Session::Handler* Session::handler_of(std::string_view name) {
  constexpr auto remove = [](Session& s, Words w) {
    s.reply_.integer(std::ranges::count_if(w, [&](auto key) { return s.store_.remove(key); }));
  };
  constexpr auto remove_all = [](Session& s, Words) {
    for (const std::string& key : s.store_.names()) s.store_.remove(key);
    s.reply_.status("OK");
  };
  // clang-format off
  static constexpr auto handlers = std::to_array<Handler>({
    {"bf.add", 2, 2, [](Session& s, Words w) { s.bloom_.add(w); }, is_held},
    {"bf.exists", 2, 2, [](Session& s, Words w) { s.bloom_.exists(w); }, is_held},
    {"bf.madd", 2, any, [](Session& s, Words w) { s.bloom_.add_many(w); }},
    {"bf.mexists", 2, any, [](Session& s, Words w) { s.bloom_.test_many(w); }},
    {"bf.insert", 3, any, [](Session& s, Words w) { s.bloom_.insert(w); }},
    {"bf.reserve", 3, 6, [](Session& s, Words w) { s.bloom_.reserve(w); }},
    {"bf.info", 1, 2, [](Session& s, Words w) { s.bloom_.info(w); }},
    {"bf.card", 1, 1, [](Session& s, Words w) { s.bloom_.count(w); }},

    {"del", 1, any, remove},
    {"unlink", 1, any, remove},
    {"flushdb", 0, 1, remove_all},
    {"flushall", 0, 1, remove_all},
    {"exists", 1, any, [](Session& s, Words w) {
       s.reply_.integer(std::ranges::count_if(w, [&](auto key) { return s.store_.find(key) != nullptr; })); }},
    {"save", 0, 0, [](Session& s, Words) { s.store_.save(); s.reply_.status("OK"); }},

    {"ping", 0, 1, [](Session& s, Words w) { w.empty() ? s.reply_.status("PONG") : s.reply_.bulk(w[0]); }},
    {"echo", 1, 1, [](Session& s, Words w) { s.reply_.bulk(w[0]); }},
    {"auth", 1, 2, [](Session& s, Words w) { s.auth(w); }, needs_no_login},
    {"hello", 0, 6, [](Session& s, Words w) { s.hello(w); }, needs_no_login},
    {"quit", 0, any, [](Session& s, Words) { s.reply_.status("OK"); s.is_over_ = true; }, needs_no_login | is_never_queued},
    {"multi", 0, 0, [](Session& s, Words w) { s.multi(w); }, is_never_queued},
    {"exec", 0, 0, [](Session& s, Words w) { s.exec(w); }, is_never_queued},
    {"discard", 0, 0, [](Session& s, Words w) { s.discard(w); }, is_never_queued},

    // What client libraries send as they connect.
    {"client", 1, any, [](Session& s, Words w) { s.client(w); }},
    {"select", 1, 1, [](Session& s, Words w) {
       w[0] == "0" ? s.reply_.status("OK") : s.reply_.error("ERR DB index is out of range"); }},
    {"info", 0, any, [](Session& s, Words) {
       s.reply_.bulk(fmt::format("# Server\r\nbloomcrawl_version:" BLOOMCRAWL_VERSION "\r\nredis_mode:standalone\r\nloading:0\r\nused_memory:{}\r\n", s.store_.used_bytes())); }},
  });
  // clang-format on
  const auto* const found = std::ranges::find_if(
      handlers, [&](const Handler& handler) { return equals_ignoring_case(handler.name, name); });
  return found == handlers.end() ? nullptr : found;
}

Session::Session(FilterStore& store, std::string_view password, size_t longest_request)
    : store_(store),
      password_(password),
      longest_request_(longest_request),
      is_trusted_(password.empty()) {}

size_t Session::buffered_bytes() const {
  // A queued command's reply will take room too, and at worst this much more than the command.
  constexpr size_t longest_fixed_reply = 160;
  return unfinished_.size() + reply_.out.size() +
         (transaction_ ? transaction_->requests.size() + transaction_->count * longest_fixed_reply
                       : 0);
}

void Session::receive(std::string_view bytes) {
  try {
    if (unfinished_.empty()) {
      unfinished_ = bytes.substr(answer(bytes));
    } else if (const size_t used = answer(unfinished_ += bytes); used > 0) {
      unfinished_.erase(0, used);
      unfinished_.shrink_to_fit();
    }
    bloom_.flush();
  } catch (const ProtocolError& error) {
    bloom_.flush();
    reply_.error(fmt::format("ERR Protocol error: {}", error.what()));
    is_over_ = true;
  }
  if (is_over_) std::string().swap(unfinished_);
}

size_t Session::answer(std::string_view input) {
  std::vector<std::string_view> words;
  words.reserve(8);
  size_t used = 0;
  while (!is_over_) {
    const size_t length = reader_.read(
        input.substr(used), is_trusted_ ? longest_request_ : longest_request_before_login, words);
    if (length == 0) break;
    if (!words.empty()) execute(words, input.substr(used, length));
    used += length;
  }
  return used;
}

void Session::execute(Words words, std::string_view request) {
  const Handler* handler = handler_of(words[0]);
  const Words rest = words.subspan(1);
  std::string refusal;
  if (handler == nullptr) {
    // A web page can make a browser post to loopback, with commands for a body.
    if (equals_ignoring_case(words[0], "post") || equals_ignoring_case(words[0], "host:")) {
      throw ProtocolError("this is not an HTTP server");
    }
    refusal = fmt::format("ERR unknown command '{}'", words[0].substr(0, 64));
  } else if (!is_trusted_ && (handler->traits & needs_no_login) == 0) {
    refusal = "NOAUTH Authentication required.";
  } else if (rest.size() < handler->least_words || rest.size() > handler->most_words) {
    refusal = fmt::format("ERR wrong number of arguments for '{}' command", handler->name);
  }
  if (!refusal.empty()) {
    bloom_.flush();
    if (transaction_) transaction_->is_spoilt = true;
    return reply_.error(refusal);
  }
  if (transaction_ && (handler->traits & is_never_queued) == 0) {
    transaction_->requests += request;
    ++transaction_->count;
    return reply_.status("QUEUED");
  }
  if ((handler->traits & is_held) == 0) bloom_.flush();
  try {
    handler->run(*this, rest);
  } catch (const Declined& declined) {
    reply_.error(declined.what());
  } catch (const std::system_error& failure) {
    reply_.error(fmt::format("ERR the save failed: {}", failure.code().message()));
  }
}

void Session::log_in(std::string_view user, std::string_view password) {
  // By hashes under a fresh key, so that the time taken says nothing of the password.
  const uint64_t key = dedup::random_key();
  if (user != "default" || (!password_.empty() && dedup::fingerprint(password, key) !=
                                                      dedup::fingerprint(password_, key))) {
    throw Declined("WRONGPASS invalid username-password pair or user is disabled.");
  }
  is_trusted_ = true;
}

void Session::auth(Words words) {
  if (password_.empty() && words.size() == 1) {
    throw Declined("ERR AUTH <password> called without any password configured");
  }
  log_in(words.size() == 2 ? words[0] : "default", words.back());
  reply_.status("OK");
}

void Session::hello(Words words) {
  if (!words.empty() && words[0] != "2" && words[0] != "3")
    throw Declined("NOPROTO unsupported protocol version");
  for (size_t i = 1; i < words.size(); i += 2) {
    if (equals_ignoring_case(words[i], "auth") && i + 2 < words.size()) {
      log_in(words[i + 1], words[i + 2]);
      ++i;
    } else if (!equals_ignoring_case(words[i], "setname") || i + 1 == words.size()) {
      throw Declined("ERR Syntax error in HELLO option");
    }
  }
  if (!is_trusted_) throw Declined("NOAUTH Authentication required.");
  if (!words.empty()) reply_.is_resp3 = words[0] == "3";
  reply_.map(6);
  for (const char* text : {"server", "bloomcrawl", "version", BLOOMCRAWL_VERSION, "mode",
                           "standalone", "role", "master", "proto"}) {
    reply_.bulk(text);
  }
  reply_.integer(reply_.is_resp3 ? 3 : 2);
  reply_.bulk("modules");
  reply_.array(0);
}

// A client may describe itself. Nothing here lists clients, so nothing is kept.
void Session::client(Words words) {
  if (!equals_ignoring_case(words[0], "setname") && !equals_ignoring_case(words[0], "setinfo")) {
    throw Declined("ERR unknown subcommand of 'client'");
  }
  reply_.status("OK");
}

void Session::multi(Words) {
  if (transaction_) throw Declined("ERR MULTI calls can not be nested");
  transaction_ = Transaction{};
  reply_.status("OK");
}

void Session::exec(Words) {
  const std::optional<Transaction> queued = std::exchange(transaction_, std::nullopt);
  if (!queued) throw Declined("ERR EXEC without MULTI");
  if (queued->is_spoilt)
    throw Declined("EXECABORT Transaction discarded because of previous errors.");
  reply_.array(queued->count);
  answer(queued->requests);
}

void Session::discard(Words) {
  if (!std::exchange(transaction_, std::nullopt)) throw Declined("ERR DISCARD without MULTI");
  reply_.status("OK");
}

}  // namespace crawler::inline serve
