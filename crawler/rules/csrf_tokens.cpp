#include "crawler/rules/csrf_tokens.h"

#include <algorithm>

#include "crawler/rules/action_words.h"
#include "crawler/web/ascii.h"
#include "crawler/web/contains_any.h"
#include "crawler/web/one_of.h"

namespace crawler::inline rules {
namespace {

std::string joined_words(const QueryParameter& parameter) {
  std::string joined;
  for (const std::string& word : parameter.words) joined += word;
  return joined;
}

bool is_hex(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return hex_value(c) >= 0; });
}

// Joomla writes TOKEN=1, and Simple Machines Forum gives its token a random name.
bool has_random_name(const QueryParameter& parameter) {
  constexpr std::size_t md5_digits = 32;
  constexpr std::size_t least_name_digits = 7;
  if (parameter.name.size() < least_name_digits || !is_hex(parameter.name)) return false;
  if (parameter.name.size() == md5_digits) return parameter.value == "1";
  return parameter.value.size() == md5_digits && is_hex(parameter.value);
}

// These names have no other use. The French "annonce" has.
bool names_csrf_token(std::string_view name) {
  return contains_any(name, {"csrf", "xsrf", "forgery"}) ||
         (name.ends_with("nonce") && !name.ends_with("annonce")) ||
         equals_any(name,
                    {"sectok", "sesskey", "sesc", "transientkey", "formkey", "formhash", "fkey",
                     "postkey", "mypostkey", "logouthash", "logoutkey", "linkhash", "formtoken",
                     "authenticitytoken", "requestverificationtoken", "securitytoken"});
}

// Any other token is taken for one, unless its name says that it turns pages or gives access.
bool names_other_token(std::string_view name) {
  return name.ends_with("token") &&
         !contains_any(name,
                       {"pag",    "next",   "prev",  "continu", "cursor",  "resum",    "start",
                        "after",  "before", "skip",  "sync",    "scroll",  "search",   "query",
                        "access", "api",    "share", "feed",    "rss",     "download", "file",
                        "image",  "media",  "cache", "view",    "private", "embed"});
}

bool is_download_or_signed(const Route& route) {
  const auto is_download = [](Extension extension) { return extension >= Extension::resource; };
  const auto says_download = [](std::string_view text) {
    const std::string lower = ascii_lower(text);
    return contains_any(lower, {"download", "thumb"}) ||
           equals_any(lower, {"raw", "feed", "rss", "atom", "stream", "avatar", "image", "img"});
  };
  if (is_download(route.extension())) return true;
  return std::ranges::any_of(route.path,
                             [&](const Segment& segment) { return says_download(segment.stem); }) ||
         std::ranges::any_of(route.query, [&](const QueryParameter& parameter) {
           const std::string name = joined_words(parameter);
           return is_download(extension_of(parameter.value)) || says_download(parameter.value) ||
                  name.ends_with("signature") || equals_any(name, {"expires", "sig", "alt"});
         });
}

}  // namespace

std::optional<std::string> find_csrf_token(const Route& route) {
  std::optional<std::string> doubtful;
  for (const QueryParameter& parameter : route.query) {
    if (parameter.value.empty()) continue;
    if (has_random_name(parameter)) return "";
    const std::string name = joined_words(parameter);
    const std::string_view shown =
        is_quotable(parameter.name) ? std::string_view(parameter.name) : "";
    if (names_csrf_token(name)) return std::string(shown);
    if (names_other_token(name)) doubtful = shown;
  }
  return doubtful && !is_download_or_signed(route) ? doubtful : std::nullopt;
}

}  // namespace crawler::inline rules
