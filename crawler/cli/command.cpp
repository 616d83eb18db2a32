#include "crawler/cli/command.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "crawler/capture/parser_process.h"
#include "crawler/console/console.h"
#include "crawler/web/ascii.h"

namespace crawler::inline cli {
namespace {

bool is_operand(const Parameter& parameter) {
  return ascii_lower(parameter.name[0]) != parameter.name[0];
}

void declare(CLI::App& app, const Parameter& parameter) {
  const std::string help = help_of(parameter);
  if (parameter.form == Form::flag) {
    app.add_flag(spelling(parameter))->description(help)->take_last();
    return;
  }
  CLI::Option* option = app.add_option(spelling(parameter))->description(help);
  option->option_text(parameter.value_name.empty() ? " " : std::string(parameter.value_name));
  if (parameter.form == Form::list) {
    option->take_all();
    if (is_operand(parameter)) option->expected(0, -1)->allow_extra_args();
  } else if (is_operand(parameter)) {
    option->required();
  } else {
    option->take_last();
  }
}

// CLI11 gives meanings of its own to "[a,b]" and "++", and hands what follows "--" to the command
// above. Such words go through it behind a NUL, which no real word holds. It wants the last first.
std::vector<std::string> shield(std::span<const char* const> words) {
  std::vector<std::string> shielded;
  bool options_are_over = false;
  for (const std::string_view word : words) {
    if (word == "--" && !std::exchange(options_are_over, true)) continue;
    const bool is_special = options_are_over || word.starts_with('[') || word == "++";
    shielded.emplace_back(is_special ? 1 : 0, '\0').append(word);
  }
  std::ranges::reverse(shielded);
  return shielded;
}

std::vector<std::string> unshield(std::vector<std::string> words) {
  for (std::string& word : words) std::erase(word, '\0');
  return words;
}

Arguments arguments_of(const CLI::App& app, const Command& command) {
  Arguments arguments;
  for (const Parameter& parameter : command.parameters) {
    std::vector<std::string> values = unshield(app.get_option(spelling(parameter))->results());
    // A job's defaults come later, beneath its config and its stored settings.
    if (values.empty() && !parameter.default_value.empty() && !command.runs_a_job) {
      values.emplace_back(parameter.default_value);
    }
    if (values.empty()) continue;
    if (parameter.form != Form::list) values.erase(values.begin(), values.end() - 1);
    arguments[std::string(parameter.name)] = {std::move(values), spelling(parameter)};
  }
  return arguments;
}

void refuse_extras(const CLI::App& app, const std::vector<std::string_view>& names,
                   std::string_view kind) {
  for (const std::string& word : unshield(app.remaining())) {
    if (kind == "option" && !word.starts_with('-')) {
      throw UsageError(fmt::format("{} does not take \"{}\"", app.get_name(), word));
    }
    // Without any value, which might be a secret.
    const std::string typed = word.substr(0, word.find('='));
    const size_t dashes = std::min(typed.find_first_not_of('-'), typed.size());
    throw UsageError(fmt::format("unknown {} {}; did you mean {}{}?", kind, typed,
                                 kind == "option" ? "--" : "",
                                 nearest(typed.substr(dashes), names)));
  }
}

void declare(CLI::App& app, const Command& command) {
  app.footer(fmt::format("Example:\n  {}", command.example));
  app.require_subcommand(0, 1);
  for (const Parameter& parameter : command.parameters) declare(app, parameter);
  for (const Command& inner : command.commands) {
    declare(*app.add_subcommand(std::string(inner.name), std::string(inner.summary)), inner);
  }
}

int run_parsed(const CLI::App& app, const Command& command) {
  std::vector<std::string_view> names;
  if (command.run != nullptr) {
    names.emplace_back("help");
    for (const Parameter& parameter : command.parameters) {
      if (!is_operand(parameter)) names.push_back(parameter.name);
    }
    refuse_extras(app, names, "option");
    return command.run(arguments_of(app, command));
  }
  for (const Command& inner : command.commands) names.push_back(inner.name);
  refuse_extras(app, names, "command");
  for (const Command& inner : command.commands) {
    const CLI::App* sub = app.get_subcommand(std::string(inner.name));
    if (sub->parsed()) return run_parsed(*sub, inner);
  }
  fmt::print(stderr, "{}", app.help(app.get_parent() != nullptr ? "bloomcrawl" : ""));
  return 2;
}

int parse_and_run(int count, const char* const* words) {
  const Command program = whole_program();
  CLI::App app("A web crawler that loses no page, in flat memory.", "bloomcrawl");
  app.set_version_flag("--version", "bloomcrawl " BLOOMCRAWL_VERSION);
  app.allow_extras();
  app.get_formatter()->column_width(32);
  declare(app, program);
  std::vector<const char*> typed(words + 1, words + count);
  if (!typed.empty() && typed.front() == std::string_view("help")) {
    typed.erase(typed.begin());
    typed.emplace_back("--help");
  }
  try {
    app.parse(shield(typed));
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  return run_parsed(app, program);
}

}  // namespace

Command whole_program() {
  return {.example = "bloomcrawl crawl https://example.com/",
          .commands = {crawl_command(), resume_command(), recrawl_command(), status_command(),
                       export_command(), extract_command(), check_command(), report_command(),
                       why_command(), verify_command(), dedup_command(), filter_command(),
                       cluster_command(), manual_command()}};
}

std::string spelling(const Parameter& parameter) {
  return (is_operand(parameter) ? "" : "--") + std::string(parameter.name);
}

std::string help_of(const Parameter& parameter) {
  return parameter.default_value.empty()
             ? std::string(parameter.help)
             : fmt::format("{} [{}]", parameter.help, parameter.default_value);
}

std::string required_value(const Arguments& arguments, std::string_view name) {
  std::optional<std::string> value = value_of(arguments, name);
  if (!value) throw UsageError(spelling({.name = name}) + " is required");
  return std::move(*value);
}

size_t memory_option(const Arguments& arguments, size_t least) {
  const auto memory = static_cast<size_t>(parse_option(arguments, "memory", parse_size));
  if (memory < least) {
    throw UsageError(fmt::format(
        "--memory: the budget is too small to work; the least that would do is --memory {}M",
        least >> 20));
  }
  return memory;
}

int run_command_line(int count, const char* const* words) {
  // A file of ours must not take a closed stream's number. What takes it here fails at any use.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0)
      ::open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
  if (count == 2 && words[1] == parser_argument) return serve_parent();
  try {
    return parse_and_run(count, words);
  } catch (const std::exception& error) {
    Console(false).say(fmt::format("bloomcrawl: {}", error.what()));
    return dynamic_cast<const UsageError*>(&error) != nullptr ? 2 : 1;
  }
}

}  // namespace crawler::inline cli
