// Other programs, run with their output captured and their cost measured.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

namespace tests {

using Arguments = std::vector<std::string>;
using Environment = std::map<std::string, std::string>;
using Seconds = std::chrono::duration<double>;

Arguments operator+(Arguments first, const Arguments& more);

struct Command {
  Arguments words;               // the first is the program's path
  Environment environment;       // on top of ours
  std::filesystem::path folder;  // to run in; ours if empty
  std::string input;
  bool terminal = false;  // standard error is a pseudo-terminal
};

struct Outcome {
  int status = 0;  // the exit status, or minus the signal that ended it
  bool timed_out = false;
  std::string out;
  std::string err;
  Seconds wall{};
  Seconds cpu{};
  std::uint64_t peak_memory = 0;  // resident bytes
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

// A child that never outlives this object, or the thread that started it.
class Process {
 public:
  explicit Process(const Command& command);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  pid_t id() const { return id_; }
  bool running();
  void signal(int number);
  // Standard error so far.
  std::string messages();
  // Kills it once `patience` has passed.
  Outcome wait(Seconds patience = Seconds(120));

 private:
  void reap();

  pid_t id_ = -1;
  int out_ = -1;
  int err_ = -1;
  bool terminal_;
  bool ended_ = false;
  std::chrono::steady_clock::time_point start_;
  std::uint64_t our_peak_memory_ = 0;
  Outcome outcome_;
};

Outcome run(const Command& command, Seconds patience = Seconds(120));

// Looks in PATH, and in /usr/sbin, which Debian leaves out of a user's.
std::optional<std::filesystem::path> find_program(const std::string& name);
// Throws if it is not installed.
std::string require_program(const std::string& name);

// Polls until the condition holds. False if it still does not after `patience`.
bool eventually(const std::function<bool()>& condition, Seconds patience = Seconds(60));

}  // namespace tests
