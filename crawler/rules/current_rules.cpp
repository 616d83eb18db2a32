#include "crawler/rules/current_rules.h"

#include <fmt/core.h>
#include <condition_variable>

namespace crawler::inline rules {

void CurrentRules::watch_blocklist(Console& console, const std::stop_token& stop) {
  std::mutex unshared;
  std::unique_lock lock(unshared);
  std::condition_variable_any stopped;
  const Blocklist::Source source = get()->blocklist().source();
  std::string read = get()->blocklist().stamp();
  for (std::string previous = read; !source.file.empty();) {
    stopped.wait_for(lock, stop, std::chrono::milliseconds(200), [] { return false; });
    if (stop.stop_requested()) return;
    // A file that is still changing is being written, and half of it would unblock the rest.
    const std::string current = stamp_of(source.file);
    if (std::exchange(previous, current) != current || std::exchange(read, current) == current)
      continue;
    try {
      replace(get()->with(Blocklist(source, console, stop)));
      console.say(fmt::format("Read the blocklist {} again.", source.file.string()));
    } catch (const std::runtime_error& error) {
      console.say(fmt::format("{}; the blocklist stays as it was", error.what()));
    }
  }
}

}  // namespace crawler::inline rules
