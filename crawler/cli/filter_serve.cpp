#include <fmt/core.h>

#include "crawler/cli/filter_options.h"
#include "crawler/cli/line_stream.h"
#include "crawler/cli/signals.h"
#include "crawler/console/console.h"
#include "crawler/console/figures.h"
#include "crawler/job/budget.h"
#include "crawler/job/values.h"
#include "crawler/serve/server.h"

namespace crawler::inline cli {
namespace {

constexpr size_t least_server_memory = 32 << 20;

std::string password_of(const Arguments& arguments) {
  std::optional<std::string> password = value_of(arguments, "password");
  if (const auto file = value_of(arguments, "password-file")) {
    if (password) throw UsageError("give --password or --password-file, and not both");
    password.emplace();
    LineStream lines({*file}, LineStream::Kind::text, 4 << 10, "");
    const auto take_first = [&](std::string_view line) {
      password = without_ending(line);
      return false;
    };
    while (lines.read_batch(take_first) && password->empty()) {
    }
  }
  if (password && password->empty()) throw UsageError("the password is empty");
  return password.value_or("");
}

int serve(const Arguments& arguments) {
  const size_t memory = memory_option(arguments, least_server_memory);
  // An eighth is for requests and replies, which take up to twice that while their buffers grow.
  const size_t for_clients = memory / 8;
  const size_t for_filters = (memory - (16 << 20)) * 2 / 3;
  constexpr uint64_t own_files = FilterStore::files_at_a_time + 32;
  const ServerOptions options{
      .address = required_value(arguments, "bind"),
      .port = static_cast<uint16_t>(
          parse_option(arguments, "port",
                       [](std::string_view text) { return parse_count(text, 0, UINT16_MAX); })),
      .password = password_of(arguments),
      .buffer_bytes = for_clients,
      .most_clients =
          std::min<size_t>({10'000, memory >> 15,
                            std::max(measure_machine().open_files, own_files + 1) - own_files})};
  const std::stop_token stop = stop_on_signals(std::chrono::hours(1));

  Console console(false);
  std::optional<Server> server;
  try {
    server.emplace(options);
  } catch (const std::invalid_argument& error) {
    throw UsageError(fmt::format("--bind: {}", error.what()));
  }
  const std::string folder = required_value(arguments, "DIR");
  FilterStore store(folder, for_filters, [&](std::string_view text) { console.say(text); });
  console.say(fmt::format("Serving {} from {} on {}",
                          format_count(static_cast<int64_t>(store.names().size()), "filter"),
                          folder, server->endpoint()));
  server->run(store, stop);
  store.save();
  return signal_exit_status();
}

}  // namespace

Command filter_serve_command() {
  return {"serve",
          "Share filters with Redis clients, through the BF.* commands",
          "bloomcrawl filter serve filters --port 6379",
          {{"DIR", "", "The folder that holds the filters"},
           {"port", "N", "The TCP port; 0 takes any that is free", Form::value, "6379"},
           {"bind", "ADDRESS", "Where to listen; any but loopback needs a password", Form::value,
            "127.0.0.1"},
           {"password-file", "FILE", "Its first line is the password that clients must give"},
           {"password", "TEXT", "The same, where the machine's other users can see it"},
           {"memory", "SIZE", "Budget for the whole process", Form::value, "1G"}},
          serve};
}

}  // namespace crawler::inline cli
