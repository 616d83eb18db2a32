// The options of a job, declared once for flags, config keys, --help and the stored settings.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "crawler/job/arguments.h"
#include "crawler/job/settings.h"

namespace crawler::inline job {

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

// All that other code needs to know of an option. None of it keeps a list of names.
enum Trait : uint16_t {
  is_path = 1 << 0,           // it is stored as an absolute path
  is_secret = 1 << 1,         // it stays out of the database and out of Redis
  follows_release = 1 << 2,   // its default is not stored, and so is each release's own
  retries_failures = 1 << 3,  // when it changes, the URLs that failed are tried again
  // In a cluster, all workers have the same value, unless:
  machines_own = 1 << 4,  // it is not shared at all
  workers_own = 1 << 5,   // the job's value is only a default
  members_own = 1 << 6,   // likewise, once the worker has joined
  // `check` must lose no link, and must read the pages again, so it does not offer these:
  on_in_check = 1 << 7,
  default_in_check = 1 << 8,
};

struct Option {
  Parameter parameter;
  // Called for a list even when it is empty, and for a value only when there is one.
  void (*apply)(Settings& settings, const std::vector<std::string>& values);
  unsigned traits = 0;
  Bearing bearing = Bearing::none;
  // Only an option that holds for a job's whole life has this. It gives the value in one spelling.
  std::string (*lasting_value)(const Settings& settings) = nullptr;

  bool has(unsigned any_of) const { return (traits & any_of) != 0; }
};

std::span<const Option> job_options();
const Option* find_option(std::string_view name);
// False for a name that is no option's.
bool has_trait(std::string_view name, unsigned any_of);
inline constexpr std::string_view host_option_prefix = "hosts/";

// Applies the defaults, and over them the arguments that are job options. `secrets` stand unless
// an argument replaces them. Throws UsageError.
Settings make_settings(const Arguments& arguments, SecretSettings secrets);

// The settings that a job keeps in its database. They include the defaults, so that a later release
// can change one, and have no secrets and no relative paths.
using StoredArguments = std::map<std::string, std::vector<std::string>>;
StoredArguments arguments_to_store(const Arguments& arguments);
// Its values, or else its default, for a message.
std::string describe_value(const StoredArguments& arguments, const std::string& name);

}  // namespace crawler::inline job
