// The man page and the shells' completions, from the same declarations as --help.
#include <fmt/format.h>

#include <functional>

#include "crawler/cli/command.h"
#include "crawler/web/ascii.h"

namespace crawler::inline cli {
namespace {

// `words` lead to the command: "filter add".
void for_each_command(const Command& group, const std::string& words,
                      const std::function<void(const Command&, const std::string&)>& take) {
  take(group, words);
  for (const Command& inner : group.commands)
    for_each_command(inner, (words.empty() ? "" : words + " ") + std::string(inner.name), take);
}

std::string roff(std::string_view text) {
  std::string safe = "\\&";
  for (const char c : text)
    safe += c == '-' ? "\\-" : c == '\\' ? "\\e" : c == '\'' ? "\\(aq" : std::string(1, c);
  return safe;
}

std::string man_page(const Command& program) {
  std::string text = fmt::format(R"(.TH BLOOMCRAWL 1 "" "bloomcrawl {}"
.SH NAME
bloomcrawl \- a web crawler that loses no page, in flat memory
.SH SYNOPSIS
.B bloomcrawl
.I command
.RI [ options ]
.SH DESCRIPTION
Data goes to standard output, and progress and messages to standard error.
Sizes read 64M or 2GiB, and times are seconds or carry a unit, as in 250ms.
The manual is in the package's documentation folder, beside example configs.
.SH EXIT STATUS
0 when done; 1 on failure, or when check finds a dead link; 2 for wrong usage;
130 or 143 when stopped by a signal, with everything saved.
.SH COMMANDS
)",
                                 BLOOMCRAWL_VERSION);
  for_each_command(program, "", [&](const Command& command, const std::string& words) {
    if (command.run == nullptr) return;
    text += fmt::format(".SS {}\n{}.\n.PP\n.EX\n{}\n.EE\n", words, roff(command.summary),
                        roff(command.example));
    for (const Parameter& parameter : command.parameters) {
      text += fmt::format(".TP\n\\fB{}\\fR {}\n{}\n", roff(spelling(parameter)),
                          roff(parameter.value_name), roff(help_of(parameter)));
    }
  });
  return text;
}

// What may follow the command.
std::string words_after(const Command& command) {
  std::string words = "--help";
  for (const Command& inner : command.commands) (words += ' ') += inner.name;
  for (const Parameter& parameter : command.parameters) {
    if (spelling(parameter).starts_with('-')) (words += ' ') += spelling(parameter);
  }
  return words;
}

// Empty unless the option takes one of a few words.
std::string choices_of(const Parameter& parameter) {
  std::string choices(parameter.value_name);
  if (!choices.contains('|') || choices[0] < 'a') return "";
  std::ranges::replace(choices, '|', ' ');
  return choices;
}

std::string bash_completion(const Command& program) {
  std::vector<std::string> cases;
  for_each_command(program, "", [&](const Command& command, const std::string& words) {
    if (!command.commands.empty())
      return cases.push_back(
          fmt::format(R"(    "{}") words="{}" ;;)", words, words_after(command)));
    for (const Parameter& parameter : command.parameters) {
      if (choices_of(parameter).empty()) continue;
      cases.push_back(fmt::format(R"(    "{} "*--{}) words="{}" ;;)", words, parameter.name,
                                  choices_of(parameter)));
    }
    cases.push_back(fmt::format(R"(    "{0}" | "{0} "*) [[ $2 == -* ]] && words="{1}" ;;)", words,
                                words_after(command)));
  });
  return fmt::format(R"sh(_bloomcrawl() {{
  local words
  case "${{COMP_WORDS[*]:1:COMP_CWORD-1}}" in
{}
  esac
  COMPREPLY=($(compgen -W "$words" -- "$2"))
}}
complete -o default -F _bloomcrawl bloomcrawl
)sh",
                     fmt::join(cases, "\n"));
}

std::string fish_completion(const Command& program) {
  const auto quoted = [](std::string_view text) {
    std::string word = "'";
    for (const char c : text) word.append(c == '\'' || c == '\\' ? "\\" : "") += c;
    return word + "'";
  };
  std::string text;
  for_each_command(program, "", [&](const Command& command, const std::string& words) {
    std::string condition = words.empty() ? "__fish_use_subcommand" : "";
    for (std::string_view rest = words; !rest.empty();) {
      condition += fmt::format("{}__fish_seen_subcommand_from {}",
                               condition.empty() ? "" : "; and ", take_until(rest, ' '));
    }
    const std::string start = fmt::format("complete -c bloomcrawl -n '{}'", condition);
    for (const Command& inner : command.commands)
      text += fmt::format("{} -f -a {} -d {}\n", start, inner.name, quoted(inner.summary));
    for (const Parameter& parameter : command.parameters) {
      if (!spelling(parameter).starts_with('-')) continue;
      const std::string value = parameter.form == Form::flag ? ""
                                : choices_of(parameter).empty()
                                    ? " -r"
                                    : " -x -a " + quoted(choices_of(parameter));
      text +=
          fmt::format("{} -l {}{} -d {}\n", start, parameter.name, value, quoted(parameter.help));
    }
  });
  return text;
}

int write_manual(const Arguments& arguments) {
  constexpr std::array writers = {man_page, bash_completion, fish_completion};
  fmt::print("{}", writers.at(choice_option<size_t>(arguments, "format", {"man", "bash", "fish"}))(
                       whole_program()));
  return 0;
}

}  // namespace

Command manual_command() {
  return {"manual",
          "Write the man page, or a shell's completions",
          "bloomcrawl manual | man -l -",
          {{"format", "man|bash|fish", "zsh takes bash's, after bashcompinit", Form::value, "man"}},
          write_manual};
}

}  // namespace crawler::inline cli
