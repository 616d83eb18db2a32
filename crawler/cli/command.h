// The program's commands, each in a file of its name.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "crawler/job/options.h"
#include "crawler/job/usage_error.h"
#include "crawler/job/values.h"

namespace crawler::inline cli {

struct Command {
  std::string_view name;
  std::string_view summary;
  std::string_view example;
  std::vector<Parameter> parameters;
  // Returns the exit status. Throws UsageError for 2, and any other exception for 1.
  int (*run)(const Arguments& arguments) = nullptr;
  bool runs_a_job = false;
  // For a command that only groups others.
  std::vector<Command> commands;
};

Command crawl_command();
Command resume_command();
Command recrawl_command();
Command status_command();
Command export_command();
Command extract_command();
Command check_command();
Command report_command();
Command why_command();
Command verify_command();
Command dedup_command();
Command filter_command();
Command cluster_command();
Command manual_command();
// The one that groups them all.
Command whole_program();

// "--out" or "DIR".
std::string spelling(const Parameter& parameter);
// With its default.
std::string help_of(const Parameter& parameter);

inline constexpr Parameter job_folder_operand{"DIR", "", "The job folder"};
inline constexpr Parameter job_folders_operand{
    "DIR", "", "The job folder, or those of a cluster's workers", Form::list};
inline constexpr Parameter config_option{"config", "FILE",
                                         "A TOML file of these options; a flag beats the file"};
inline constexpr Parameter json_option{"json", "", "Write one JSON object", Form::flag};

// Throws UsageError if there is none.
std::string required_value(const Arguments& arguments, std::string_view name);

// `parse` is one of those in values.h. Throws UsageError.
template <class Parse>
auto parse_option(const Arguments& arguments, std::string_view name, Parse parse) {
  try {
    return parse(required_value(arguments, name));
  } catch (const std::invalid_argument& error) {
    throw UsageError("--" + std::string(name) + ": " + error.what());
  }
}

// The enumerator in the place of the value among `choices`.
template <class Choice>
Choice choice_option(const Arguments& arguments, std::string_view name,
                     const std::vector<std::string_view>& choices) {
  return static_cast<Choice>(parse_option(
      arguments, name, [&](std::string_view text) { return parse_choice(text, choices); }));
}

size_t memory_option(const Arguments& arguments, size_t least);

// Parses the command line and runs its command. Returns the exit status.
int run_command_line(int count, const char* const* words);

}  // namespace crawler::inline cli
