#include "crawler/web/surt.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <vector>

#include "crawler/web/ascii.h"

namespace crawler::inline web {
namespace {

using Parts = std::vector<std::string_view>;

Parts split(std::string_view text, char separator) {
  Parts parts;
  const bool ends_empty = text.ends_with(separator);
  while (!text.empty()) parts.push_back(take_until(text, separator));
  if (ends_empty) parts.emplace_back("");
  return parts;
}

std::string join(const Parts& parts, char separator) {
  return fmt::to_string(fmt::join(parts, {&separator, 1}));
}

// "com,example:8080)"
std::string reversed_authority(const Url& url, std::string_view host) {
  Parts labels = split(host, '.');
  const auto is_www = [](std::string_view label) {
    return label.starts_with("www") && std::all_of(label.begin() + 3, label.end(), is_ascii_digit);
  };
  if (labels.size() > 1 && is_www(labels[0])) labels.erase(labels.begin());
  std::ranges::reverse(labels);
  return join(labels, ',').append(url.authority().substr(url.host().size())) + ')';
}

// Undoes escapes, however many times over they were made.
std::string fully_decoded(std::string_view text) {
  std::string decoded;
  for (const char c : text) {
    decoded += c;
    while (decoded.size() >= 3) {
      const auto byte =
          leading_percent_escape(std::string_view(decoded).substr(decoded.size() - 3));
      if (!byte) break;
      decoded.replace(decoded.size() - 3, 3, 1, *byte);
    }
  }
  return decoded;
}

std::string least_escaped_in_lower_case(std::string_view bytes) {
  std::string text;
  for (const char c : bytes) {
    if (static_cast<signed char>(c) <= ' ' || c == '\x7f' || c == '#' || c == '%') {
      append_percent_escape(c, text);
    } else {
      text += c;
    }
  }
  return ascii_lower(text);
}

std::string pywb_path(std::string_view path) {
  const std::string decoded = fully_decoded(path);
  Parts kept;
  for (const std::string_view segment : split(std::string_view(decoded).substr(1), '/')) {
    if (segment == ".." && !kept.empty()) {
      kept.pop_back();
    } else if (segment != ".") {
      kept.push_back(segment);
    }
  }
  std::erase(kept, "");
  std::string text = least_escaped_in_lower_case('/' + join(kept, '/'));
  // ASP.NET's sessions without cookies.
  static const RE2 session(
      R"(^(.*/)\((?:(?:[a-z]\([0-9a-z]{24}\))+|[0-9a-z]{24})\)/([^?]+\.aspx))");
  if (text.find("/(") != std::string::npos) RE2::Replace(&text, session, R"(\1\2)");
  return text;
}

std::string pywb_query(std::string_view query) {
  std::string text = least_escaped_in_lower_case(fully_decoded(query));
  if (text.contains("id")) {
    static const auto session = [](const std::string& pair) { return "^(.*)" + pair + "(?:&|$)"; };
    static const std::array<RE2, 5> sessions = {
        session("jsessionid=[0-9a-z]{32}"), session("phpsessid=[0-9a-z]{32}"),
        session("sid=[0-9a-z]{32}"), session("aspsessionid[a-z]{8}=[a-z]{24}"),
        session("cfid=[^&]+&cftoken=[^&]+")};
    for (const RE2& pattern : sessions) RE2::Replace(&text, pattern, R"(\1)");
  }
  Parts pairs = split(text, '&');
  // By name and then by value, which differs from the order of the whole: "a=1" is before "a-b".
  const auto by_parts = [](std::string_view pair) {
    const std::string_view name = pair.substr(0, pair.find('='));
    return std::pair(name, pair.substr(name.size()));
  };
  std::sort(pairs.begin(), pairs.end(), [&](auto a, auto b) { return by_parts(a) < by_parts(b); });
  return join(pairs, '&');
}

}  // namespace

std::string pywb_key(const Url& url) {
  std::string_view host = url.host();
  while (host.ends_with('.') || host.ends_with(']')) host.remove_suffix(1);
  if (host.starts_with('[')) host.remove_prefix(1);
  const std::string query = pywb_query(url.query());
  return reversed_authority(url, host) + pywb_path(url.path()) + (query.empty() ? "" : "?") + query;
}

std::string replayweb_key(const Url& url) {
  const std::string query = ascii_lower(url.query());
  Parts pairs = split(query, '&');
  std::sort(pairs.begin(), pairs.end());
  return reversed_authority(url, url.host()) + ascii_lower(url.path()) +
         (query.empty() ? "" : "?") + join(pairs, '&');
}

}  // namespace crawler::inline web
