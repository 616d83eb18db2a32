#include "crawler/job/stored_job.h"

#include <nlohmann/json.hpp>

#include "crawler/job/job_state.h"
#include "crawler/job/usage_error.h"
#include "crawler/web/ascii.h"
#include "storage/folder.h"

namespace crawler::inline job {
namespace {

using nlohmann::json;

// JSON holds only UTF-8, while a path, a header or a cookie may be any bytes.
std::string escape(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) {
    if (byte == '%' || static_cast<unsigned char>(byte) >= 0x80) {
      append_percent_escape(byte, text);
    } else {
      text += byte;
    }
  }
  return text;
}

constexpr std::string_view login_prefix = "login ";

}  // namespace

storage::JobFolder existing_job(const std::string& path) {
  storage::JobFolder folder(path);
  folder.require_job();
  return folder;
}

std::vector<storage::JobFolder> existing_jobs(const Arguments& arguments) {
  if (!value_of(arguments, "DIR")) throw UsageError("DIR is required");
  const std::optional<std::string> output = value_of(arguments, "output");
  std::vector<storage::JobFolder> folders;
  for (const std::string& path : values_of(arguments, "DIR")) {
    storage::JobFolder folder = existing_job(path);
    if (output && folder.owns(*output))
      throw UsageError("--output: " + *output + " is one of the job's own files");
    const auto is_same = [&](const storage::JobFolder& other) {
      return std::filesystem::equivalent(other.root(), path);
    };
    if (std::ranges::none_of(folders, is_same)) folders.push_back(std::move(folder));
  }
  return folders;
}

std::string to_json(const StoredArguments& arguments) {
  json object = json::object();
  for (const auto& [name, values] : arguments) {
    for (const std::string& value : values) object[escape(name)].push_back(escape(value));
  }
  return object.dump();
}

StoredArguments arguments_from_json(std::string_view text, const std::string& place) {
  try {
    StoredArguments arguments;
    for (const auto& [name, values] : json::parse(text).get<StoredArguments>()) {
      auto& decoded = arguments[percent_decode(name)];
      for (const std::string& value : values) decoded.push_back(percent_decode(value));
    }
    return arguments;
  } catch (const json::exception&) {  // Its message would quote the text.
    throw std::runtime_error(place + " cannot be read: it is damaged");
  }
}

StoredArguments load_arguments(storage::CrawlReader& database) {
  return arguments_from_json(database.property(property::settings), "the job's settings");
}

Arguments over_stored(Arguments given, const StoredArguments& stored) {
  for (const auto& [name, values] : stored)
    given.insert({name, {values, "the job's --" + name, true}});
  return given;
}

Settings stored_settings(storage::CrawlReader& database) {
  StoredArguments stored = load_arguments(database);
  std::erase_if(stored, [](const auto& argument) { return has_trait(argument.first, is_path); });
  return make_settings(over_stored({}, stored), {});
}

Rules rules_of(const Settings& settings, const Budget& budget, storage::CrawlReader& database,
               const std::filesystem::path& scratch, Console& console) {
  const Blocklist::Source source{settings.blocklist, settings.column, scratch, job_key(database),
                                 budget.blocklist};
  return {settings, Blocklist(source, console), database, budget.scope};
}

Rules rules_of(const Settings& settings, storage::CrawlReader& database) {
  Console console(false);
  return rules_of(settings, divide_memory(settings, {}), database, storage::temporary_folder(),
                  console);
}

SecretSettings load_secrets(const storage::JobFolder& folder) {
  if (!std::filesystem::exists(folder.secrets())) return {};
  const auto file = storage::File::open_to_read(folder.secrets());
  std::string text(file.size(), '\0');
  file.read_at(0, text);
  StoredArguments stored = arguments_from_json(text, folder.secrets());

  SecretSettings secrets{.headers = stored["header"], .cookies = stored["cookies"]};
  for (const auto& [name, values] : stored) {
    if (name == "proxy") secrets.proxy = values.at(0);
    if (name == "cluster") secrets.cluster = values.at(0);
    if (name.starts_with(login_prefix))
      secrets.logins[name.substr(login_prefix.size())] = values.at(0);
  }
  return secrets;
}

void save_secrets(const storage::JobFolder& folder, const SecretSettings& secrets) {
  StoredArguments stored = {{"header", secrets.headers}, {"cookies", secrets.cookies}};
  if (!secrets.proxy.empty()) stored["proxy"] = {secrets.proxy};
  if (!secrets.cluster.empty()) stored["cluster"] = {secrets.cluster};
  for (const auto& [origin, login] : secrets.logins)
    stored[std::string(login_prefix) + origin] = {login};
  const std::string text = to_json(stored);
  if (text == "{}" && !std::filesystem::exists(folder.secrets())) return;

  const auto file =
      storage::File::create(folder.secrets().string() + ".new", std::filesystem::perms{0600});
  file.write_at(0, text);
  storage::publish(file, folder.secrets());
}

}  // namespace crawler::inline job
