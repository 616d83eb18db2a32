#include "crawler/job/config.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <fstream>
#include "crawler/job/usage_error.h"

namespace crawler::inline job {
namespace {

class Reader {
 public:
  explicit Reader(std::filesystem::path path) : path_(std::move(path)) {}

  Arguments read(const toml::table& root) {
    std::vector<std::string_view> names = {"seeds", "out", "quiet", "hosts"};
    for (const Option& option : job_options()) names.push_back(option.parameter.name);
    for (const auto& [key, node] : root) {
      require_known(key, names);
      const Option* option = find_option(key.str());
      if (key == "hosts") {
        read_hosts(key, node);
      } else if (key == "seeds" && node.is_array()) {
        add("URL", key, node, Form::list);
      } else {
        Given& given = add(std::string(key.str()), key, node,
                           option != nullptr ? option->parameter.form : Form::value);
        if (option != nullptr ? option->has(is_path) : key != "quiet")
          resolve_path(given.values[0]);
      }
    }
    return std::move(arguments_);
  }

 private:
  std::string place(const toml::key& key) const {
    return fmt::format("{}:{}: {}", path_.string(), key.source().begin.line, key.str());
  }

  void require_known(const toml::key& key, const std::vector<std::string_view>& names) const {
    if (std::ranges::contains(names, key.str())) return;
    throw UsageError(fmt::format("{}: unknown key; did you mean \"{}\"?", place(key),
                                 nearest(key.str(), names)));
  }

  void resolve_path(std::string& value) const {
    if (!value.empty() && value != "-") value = path_.parent_path() / value;
  }

  std::string text_of(const toml::key& key, const toml::node& node) const {
    if (const auto* text = node.as_string()) return text->get();
    if (const auto* number = node.as_integer()) return std::to_string(number->get());
    if (const auto* number = node.as_floating_point()) return fmt::format("{}", number->get());
    if (const auto* flag = node.as_boolean()) return flag->get() ? "true" : "false";
    throw UsageError(place(key) + ": it takes one string, number or boolean here");
  }

  Given& add(const std::string& name, const toml::key& key, const toml::node& node, Form form) {
    Given& given = arguments_[name] = {.place = place(key)};
    if (const toml::array* array = node.as_array(); array != nullptr && form == Form::list) {
      for (const toml::node& element : *array) given.values.push_back(text_of(key, element));
    } else {
      given.values.push_back(text_of(key, node));
    }
    return given;
  }

  const toml::table& host_table(const toml::key& key, const toml::node& node) const {
    if (!node.is_table()) throw UsageError(place(key) + ": write [hosts.\"example.com\"] above it");
    return *node.as_table();
  }

  void read_hosts(const toml::key& key, const toml::node& node) {
    for (const auto& [host, options] : host_table(key, node)) {
      for (const auto& [name, value] : host_table(host, options)) {
        if (value.is_table()) {
          throw UsageError(place(host) + ": a host's name needs quotes: [hosts.\"example.com\"]");
        }
        if (find_option(name.str()) != nullptr && name != "delay" && name != "per-host") {
          throw UsageError(place(name) +
                           ": a host takes only delay and per-host; put other keys "
                           "above the first [hosts] table");
        }
        require_known(name, {"delay", "per-host"});
        add(fmt::format("{}{}/{}", host_option_prefix, host.str(), name.str()), name, value,
            Form::value);
      }
    }
  }

  std::filesystem::path path_;
  Arguments arguments_;
};

}  // namespace

Arguments read_config(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file || std::filesystem::is_directory(path)) {
    throw UsageError("cannot read the config " + path.string());
  }
  const std::string text(std::istreambuf_iterator<char>(file), {});
  if (text.contains('\0')) {
    throw UsageError(path.string() + " seems to be UTF-16: save it as UTF-8, as TOML requires");
  }
  try {
    return Reader(path).read(toml::parse(text));
  } catch (const toml::parse_error& error) {
    throw UsageError(
        fmt::format("{}:{}: {}", path.string(), error.source().begin.line, error.description()));
  }
}

Arguments with_config(const Arguments& flags) {
  Arguments arguments = flags;
  if (const auto path = value_of(flags, "config")) {
    Arguments config = read_config(*path);
    if (flags.contains("URL") || flags.contains("seeds")) {
      config.erase("URL");
      config.erase("seeds");
    }
    arguments.merge(config);
  }
  return arguments;
}

}  // namespace crawler::inline job
