#include "crawler/web/actions.h"

#include "crawler/web/ascii.h"
#include "crawler/web/one_of.h"

namespace crawler {
namespace {

bool is_logout_word(std::string_view word) {
  return equals_any(word, {"logout", "log out", "sign out", "sign_out", "signout",
                           "special:userlogout", "logout.php"});
}

bool is_verb(std::string_view word) {
  return is_logout_word(word) ||
         equals_any(word, {"delete", "remove", "trash", "approve", "revert", "rollback", "edit",
                           "subscribe", "unsubscribe", "watch", "activate", "purge"});
}

std::optional<std::string> find_word(const Url& url, bool (*matches)(std::string_view)) {
  const std::string last =
      ascii_lower(percent_decode(url.path().substr(url.path().rfind('/') + 1)));
  if (matches(last)) return "its path has " + last;
  for (std::string_view query = url.query(); !query.empty();) {
    const std::string parameter = ascii_lower(percent_decode(take_until(query, '&')));
    std::string_view value = parameter;
    const std::string_view name = take_until(value, '=');
    if (equals_any(name, {"action", "do", "op", "title"}) && matches(value)) {
      return "its query has " + parameter;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> action_in_url(const Url& url) {
  if (auto reason = find_word(url, is_verb)) return reason;
  for (std::string_view query = url.query(); !query.empty();) {
    std::string_view value = take_until(query, '&');
    const std::string_view name = take_until(value, '=');
    if (!value.empty() && equals_any(name, {"_wpnonce", "nonce", "csrf", "sectok", "token"})) {
      return "its query has the anti-forgery token " + std::string(name);
    }
  }
  return std::nullopt;
}

std::optional<std::string> action_in_markup(const Url& url, const LinkLabel& label) {
  if (!label.guard.empty()) return "it has " + std::string(label.guard);
  if (url.has_query() && is_verb(ascii_lower(label.text))) {
    return "its text is \"" + std::string(label.text) + '"';
  }
  return std::nullopt;
}

bool is_logout(const Url& url, std::string_view link_text) {
  return find_word(url, is_logout_word) || is_logout_word(ascii_lower(link_text));
}

bool is_login(const Url& url) {
  const auto is_login_word = [](std::string_view word) {
    return equals_any(word, {"login", "sign_in", "signin", "wp-login.php", "login.php",
                             "special:userlogin", "authorize"});
  };
  return find_word(url, is_login_word).has_value();
}

}  // namespace crawler
