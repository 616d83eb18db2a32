// Flags, operands and config keys, as text.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace crawler::inline job {

// What a user gave for one name, as text, and where: "--delay" or "job.toml:4: delay".
struct Given {
  std::vector<std::string> values;
  std::string place;
  bool is_stored = false;  // it is the job's own, and was not given now
};
// A host's own options have names like "hosts/example.com/delay".
using Arguments = std::map<std::string, Given, std::less<>>;

inline std::optional<std::string> value_of(const Arguments& arguments, std::string_view name) {
  const auto found = arguments.find(name);
  if (found == arguments.end() || found->second.values.empty()) return std::nullopt;
  return found->second.values.back();
}

inline std::vector<std::string> values_of(const Arguments& arguments, std::string_view name) {
  const auto found = arguments.find(name);
  return found == arguments.end() ? std::vector<std::string>() : found->second.values;
}

inline bool is_set(const Arguments& arguments, std::string_view flag) {
  return value_of(arguments, flag) == "true";
}

}  // namespace crawler::inline job
