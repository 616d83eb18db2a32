#include "crawler/job/cookie_file.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "crawler/web/address.h"
#include "crawler/web/ascii.h"
#include "crawler/web/one_of.h"
#include "crawler/web/text_lines.h"
#include "crawler/web/url.h"

namespace crawler::inline job {
namespace {

using nlohmann::json;

constexpr size_t max_file_size = 8 << 20;
constexpr std::string_view http_only_mark = "#HttpOnly_";

// The fields of a line in Netscape's format, in order.
enum Field : uint8_t { domain, subdomains, path, secure, expiry, name, value };
using Fields = std::array<std::string, 7>;

Fields split_at_tabs(std::string_view line) {
  Fields fields;
  for (std::string& field : fields) field = take_until(line, '\t');
  return fields;
}

// As a URL spells it, and without the port that wget adds, since cookies take no notice of ports.
std::string host_of(std::string_view text) {
  if (Address::parse(text)) return std::string(text);
  if (text.starts_with('.')) text.remove_prefix(1);
  const auto url = Url::parse("http://" + std::string(text));
  if (!url || url->target() != "/" || url->host().find_first_of("\",;=") != std::string_view::npos)
    throw std::invalid_argument("its domain is not a host's name");
  return std::string(url->host());
}

bool flag_of(std::string_view text) {
  if (equals_any(ascii_lower(text), {"true", "1"})) return true;
  if (equals_any(ascii_lower(text), {"false", "0"})) return false;
  throw std::invalid_argument("its second and fourth fields must be TRUE or FALSE");
}

// Seconds since 1970, or 0 for a session cookie, which tools also write as -1 or as nothing.
int64_t expiry_of(std::string_view text) {
  if (equals_any(ascii_lower(text), {"", "session", "null", "none"})) return 0;
  double time = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), time);
  if (error != std::errc() || rest != text.end() || !(time < 1e19))
    throw std::invalid_argument("its expiry is not a number of seconds since 1970");
  constexpr double year_10000 = 253'402'300'800;
  if (time >= year_10000) time /= 1000;  // Firefox's database and JavaScript count milliseconds.
  return static_cast<int64_t>(std::clamp(time, 0.0, year_10000 - 1));
}

std::string strict_line(Fields fields) {
  for (std::string& field : fields) {
    field = std::string(trim(field));
    if (std::ranges::any_of(field, [](unsigned char c) { return c < ' '; }))
      throw std::invalid_argument("it holds a control character");
  }
  if (fields[name].empty()) return {};  // Browsers allow that, and libcurl cannot send it.
  const bool is_for_subdomains = flag_of(fields[subdomains]) || fields[domain].starts_with('.');
  return fmt::format(
      "{}\t{}\t{}\t{}\t{}\t{}\t{}", host_of(fields[domain]), is_for_subdomains ? "TRUE" : "FALSE",
      fields[path].empty() ? "/" : fields[path], flag_of(fields[secure]) ? "TRUE" : "FALSE",
      expiry_of(fields[expiry]), fields[name], fields[value]);
}

// Undoes the quotes that a spreadsheet may put around every cell. A value can have quotes of its
// own, so the domain tells.
Fields unquoted(Fields fields) {
  if (!fields[domain].starts_with('"')) return fields;
  for (std::string& field : fields) {
    if (field.size() < 2 || !field.starts_with('"') || !field.ends_with('"')) continue;
    field = field.substr(1, field.size() - 2);
    for (size_t at = 0; (at = field.find("\"\"", at)) != std::string::npos;) field.erase(at++, 1);
  }
  if (fields[domain].starts_with(http_only_mark)) fields[domain].erase(0, http_only_mark.size());
  return fields;
}

// An editor strips the tab before an empty value, and a terminal or a chat turns tabs into spaces.
Fields fields_of_line(std::string_view line) {
  if (const auto tabs = std::ranges::count(line, '\t'); tabs == 5 || tabs == 6)
    return unquoted(split_at_tabs(line));
  Fields fields;
  for (size_t i = 0; i < value; ++i, line = trim(line)) fields[i] = take_word(line);
  fields[value] = line;
  if (fields[name].empty() || !equals_any(ascii_lower(fields[secure]), {"true", "false"})) {
    throw std::invalid_argument(
        "a cookie in Netscape's format has seven fields with tabs between; for NAME=VALUE pairs "
        "use --header 'Cookie: ...'");
  }
  return fields;
}

Fields fields_of_object(const json& cookie) {
  const auto first_of = [&](std::initializer_list<const char*> keys) -> std::string {
    for (const char* key : keys) {
      if (cookie.contains(key) && !cookie[key].is_null())
        return cookie[key].is_string() ? cookie[key].get<std::string>() : cookie[key].dump();
    }
    return "";
  };
  const auto is = [&](const char* key, const char* word) { return first_of({key}) == word; };
  if (!cookie.contains("name") || !cookie.contains("value") || !cookie.contains("domain"))
    throw std::invalid_argument("it needs a \"name\", a \"value\" and a \"domain\"");
  return {first_of({"domain"}),
          is("hostOnly", "false") ? "TRUE" : "FALSE",
          first_of({"path"}),
          is("secure", "true") ? "TRUE" : "FALSE",
          is("session", "true") ? "" : first_of({"expirationDate", "expires", "expiry"}),
          first_of({"name"}),
          first_of({"value"})};
}

std::vector<std::string> read_netscape(std::string_view text, const std::string& file) {
  std::vector<std::string> cookies;
  int number = 0;
  LineSplitter lines([&](std::string_view line) {
    ++number;
    if (line.starts_with("\uFEFF")) line.remove_prefix(3);  // where two files were joined
    line = trim(line);
    if (line.starts_with(http_only_mark)) line.remove_prefix(http_only_mark.size());
    if (line.empty() || line.starts_with('#') || line.starts_with("\"# ")) return;
    try {
      cookies.push_back(strict_line(fields_of_line(line)));
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(fmt::format("{}:{}: {}", file, number, error.what()));
    }
  });
  lines.feed(text);
  lines.finish();
  return cookies;
}

// An array of cookies, or an object that has one under "cookies".
std::vector<std::string> read_json(std::string_view text, const std::string& file) {
  // Deeper parts are dropped, since printing them would recurse.
  const auto is_shallow = [](int depth, json::parse_event_t, json&) { return depth <= 3; };
  const json document = json::parse(text, is_shallow, /*allow_exceptions=*/false);
  if (document.is_discarded()) throw std::invalid_argument(file + " is not valid JSON");
  const json& list = document.contains("cookies") ? document["cookies"] : document;
  if (!list.is_array()) throw std::invalid_argument(file + " holds no array of cookies");
  std::vector<std::string> cookies;
  for (const json& cookie : list) {
    try {
      cookies.push_back(strict_line(fields_of_object(cookie)));
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(
          fmt::format("{}: cookie {}: {}", file, cookies.size() + 1, error.what()));
    }
  }
  return cookies;
}

std::string read_bytes(const std::string& file) {
  std::ifstream in(file, std::ios::binary);
  std::string bytes;
  std::array<char, 16 << 10> piece{};
  while (in.read(piece.data(), piece.size()).gcount() > 0) {
    bytes.append(piece.data(), in.gcount());
    if (bytes.size() > max_file_size) {
      throw std::invalid_argument(fmt::format(
          "{} is over {} MiB: export the cookies of the site alone", file, max_file_size >> 20));
    }
  }
  if (!in.eof()) throw std::invalid_argument("cannot read " + file);
  return bytes;
}

}  // namespace

std::vector<std::string> read_cookie_file(const std::string& path) {
  const std::string bytes = read_bytes(path);
  BomDecoder decoder;
  const std::string_view text = decoder.decode(bytes, true);
  if (text.contains('\0')) {
    throw std::invalid_argument(path +
                                " is not a text file in UTF-8: export the cookies as cookies.txt");
  }
  const bool is_json = trim(text).starts_with('[') || trim(text).starts_with('{');
  std::vector<std::string> cookies = is_json ? read_json(text, path) : read_netscape(text, path);
  std::erase(cookies, "");
  // A failed login leaves such a file, while /dev/null is a way to ask for no cookies.
  if (cookies.empty() && std::filesystem::is_regular_file(path))
    throw std::invalid_argument(path + " holds no cookies: log in, and export them again");
  return cookies;
}

void report_expired_cookies(std::span<const std::string> cookies, Console& console) {
  constexpr size_t most_named = 5;
  size_t count = 0;
  for (const std::string& cookie : cookies) {
    const Fields fields = split_at_tabs(cookie);
    const std::time_t time = std::strtoll(fields[expiry].c_str(), nullptr, 10);
    if (time <= 0 || time >= std::time(nullptr) || ++count > most_named) continue;
    console.say(
        fmt::format("The cookie {:.80} of {:.80} expired on {:%F at %R} UTC, and is not sent.",
                    fields[name], fields[domain], fmt::gmtime(time)));
  }
  if (count > most_named) console.say(fmt::format("{} cookies have expired in all.", count));
}

}  // namespace crawler::inline job
