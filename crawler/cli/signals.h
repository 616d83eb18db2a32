// Ctrl-C and SIGTERM. The first asks the command to stop and save. A second, or a save that takes
// too long, ends the process at once, which is as safe as any other kill.
#pragma once

#include <chrono>
#include <stop_token>

namespace crawler::inline cli {

// Call it once, before any other thread is started. It also makes a closed socket and the limit on
// file size into errors, in place of signals.
std::stop_token stop_on_signals(std::chrono::milliseconds time_to_save);

// 130 or 143 once a signal has come, else 0.
int signal_exit_status();

}  // namespace crawler::inline cli
