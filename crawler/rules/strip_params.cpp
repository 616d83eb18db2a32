#include "crawler/rules/strip_params.h"

#include <fmt/core.h>

#include <stdexcept>

#include "crawler/web/ascii.h"

namespace crawler::inline rules {
namespace {

// Names such as "ref", "sid" and "session" are left out: many sites choose content by them.
constexpr std::string_view tracking_names[] = {
    "utm_*",  "gclid",     "gclsrc",      "dclid",  "gbraid",  "wbraid",   "gad_source", "srsltid",
    "_ga",    "_gl",       "fbclid",      "igshid", "msclkid", "twclid",   "ttclid",     "yclid",
    "mc_cid", "mc_eid",    "mkt_tok",     "_hsenc", "_hsmi",   "__hstc",   "__hssc",     "__hsfp",
    "mtm_*",  "li_fat_id", "pk_campaign", "pk_kwd", "vero_id", "_openstat"};
constexpr std::string_view session_names[] = {
    "jsessionid", "phpsessid", "aspsessionid*", "sessionid", "session_id",
    "sessid",     "cfid",      "cftoken",       "oscsid",    "zenid"};

std::string without_path_sessions(std::string_view path) {
  constexpr std::string_view marker = ";jsessionid=";
  std::string kept;
  while (!path.empty()) {
    const size_t end = std::min(path.find_first_of(";/", 1), path.size());
    if (!starts_with_ignoring_case(path, marker)) kept += path.substr(0, end);
    path.remove_prefix(end);
  }
  return kept;
}

}  // namespace

ParamStripper::ParamStripper(const std::vector<std::string>& names) {
  const auto add = [this](std::string_view name, bool any_case) {
    const bool is_prefix = name.ends_with('*');
    names_.push_back({std::string(name.substr(0, name.size() - is_prefix)), is_prefix, any_case});
  };
  for (const std::string& name : names) {
    // Jobs store the sets by name, so a change to one would change which URLs they have seen.
    if (name == "@tracking") {
      for (const std::string_view member : tracking_names) add(member, true);
    } else if (name == "@session") {
      for (const std::string_view member : session_names) add(member, true);
      strips_path_sessions_ = true;
    } else if (name.starts_with('@')) {
      throw std::invalid_argument(fmt::format(
          "\"{}\" is not a set of parameters: the sets are @tracking and @session", name));
    } else {
      add(name, false);
    }
  }
}

bool ParamStripper::is_unwanted(std::string_view parameter) const {
  const std::string_view written = take_until(parameter, '=');
  const std::string decoded = percent_decode(written);
  return std::ranges::any_of(names_, [&](const Name& name) {
    const auto matches = [&name](std::string_view spelling) {
      if (name.is_prefix) spelling = spelling.substr(0, name.text.size());
      return name.any_case ? equals_ignoring_case(spelling, name.text) : spelling == name.text;
    };
    return matches(written) || (decoded.size() != written.size() && matches(decoded));
  });
}

void ParamStripper::strip(Url& url) const {
  const bool edits_path = strips_path_sessions_ && url.path().find(';') != std::string_view::npos;
  if (!edits_path && !url.has_query()) return;

  const std::string_view address = url.without_fragment();
  std::string edited(address.substr(0, address.size() - url.target().size()));
  edited += edits_path ? without_path_sessions(url.path()) : std::string(url.path());
  char separator = '?';
  // Each parameter in turn is preceded by the "?" or an "&".
  for (std::string_view rest = url.target().substr(url.path().size()); !rest.empty();) {
    const std::string_view parameter = rest.substr(1, rest.find('&', 1) - 1);
    rest.remove_prefix(parameter.size() + 1);
    if (is_unwanted(parameter)) continue;
    edited += separator;
    edited += parameter;
    separator = '&';
  }
  if (edited.size() == address.size()) return;
  edited += url.href().substr(address.size());
  resolve(edited, nullptr, url);
}

}  // namespace crawler::inline rules
