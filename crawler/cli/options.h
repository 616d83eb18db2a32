// The options of a job, declared once for flags, config keys, --help and the stored settings.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "crawler/engine/settings.h"

namespace crawler {

// What a user gave for one name, as text, and where: "--delay" or "job.toml:4: delay".
struct Given {
  std::vector<std::string> values;
  std::string place;
};
// A host's own options have names like "hosts/example.com/delay".
using Arguments = std::map<std::string, Given, std::less<>>;

enum class Form { value, list, flag };

// A flag of a command, or its operand if the name is in capitals.
struct Parameter {
  std::string_view name;
  std::string_view value_name;
  std::string_view help;
  Form form = Form::value;
  std::string_view default_value;
};

// What a change to an option means for the links of the pages that a job has read.
enum class Bearing {
  none,
  guesses,  // it decides only whether a site is crawled whole
  rules,    // those that were left out must be judged again
  reading,  // and there are others, which only a new reading of the pages would find
};

struct Option {
  Parameter parameter;
  // Called for a list even when it is empty, and for a value only when there is one.
  void (*apply)(Settings& settings, const std::vector<std::string>& values);
  bool is_path = false;
  bool is_secret = false;
  Bearing bearing = Bearing::none;
};

std::span<const Option> job_options();
const Option* find_option(std::string_view name);
inline constexpr std::string_view host_option_prefix = "hosts/";

// Applies the defaults, and over them the arguments that are job options. `secrets` stand unless
// an argument replaces them. Throws UsageError.
Settings make_settings(const Arguments& arguments, SecretSettings secrets);

// The arguments that a job keeps in its database: no secrets, no defaults, and no relative paths.
using StoredArguments = std::map<std::string, std::vector<std::string>>;
StoredArguments arguments_to_store(const Arguments& arguments);
// Its values, or else its default, for a message.
std::string describe_value(const StoredArguments& arguments, const std::string& name);

}  // namespace crawler
