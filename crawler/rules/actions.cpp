#include "crawler/rules/actions.h"

#include <algorithm>

#include "crawler/rules/action_paths.h"
#include "crawler/rules/action_queries.h"
#include "crawler/rules/action_words.h"
#include "crawler/rules/csrf_tokens.h"
#include "crawler/rules/route.h"
#include "crawler/web/ascii.h"
#include "crawler/web/one_of.h"
#include "crawler/web/printable.h"

namespace crawler::inline rules {
namespace {

// The strongest verb of the URL. Its quote is a whole reason.
std::optional<FoundVerb> find_verb(const Route& route) {
  std::optional<FoundVerb> found = find_verb_in_query(route);
  if (found) found->quote.insert(0, "its query has ");
  auto in_path = find_verb_in_path(route.path, {.host = route.host,
                                                .has_query = !route.query.empty(),
                                                .query_names_record = query_names_record(route)});
  if (in_path) in_path->quote.insert(0, "its path has ");
  keep_stronger(found, in_path);
  return found;
}

bool names_a_record(const Route& route) {
  return query_names_record(route) ||
         std::ranges::any_of(
             route.query, [](const QueryParameter& each) { return is_record_key(each.value); }) ||
         std::ranges::any_of(route.path,
                             [](const Segment& each) { return is_record_key(each.stem); });
}

bool names_a_document(const Route& route) {
  if (route.extension() >= Extension::page) return !query_names_record(route);
  return route.query.empty() && ends_in_title(route.path, route.host);
}

// WordPress's dashboard saves a draft when it is opened, and other screens there save settings.
// Nothing in their URLs says so. The folder's style sheets, scripts and images are harmless.
bool is_wordpress_admin_screen(const Route& route) {
  if (route.extension() >= Extension::resource) return false;
  return std::ranges::any_of(route.path,
                             [](const Segment& each) { return each.stem == "wp-admin"; }) &&
         !equals_any(route.path.back().stem, {"load-styles", "load-scripts"});
}

// The command that a link's text is, if it is nothing else. "remove()" names a function, and
// "Read all reviews" marks none as read.
std::optional<VerbPhrase> read_link_text(std::string_view text) {
  if (text.ends_with("()") || text.ends_with('?') || starts_with_ignoring_case(text, "read "))
    return std::nullopt;
  auto command = read_command(text);
  if (!command) return std::nullopt;
  // A user's name may follow: "Log out (alice)".
  if (const std::size_t name = text.find_first_of("(["); name != 0 && command->unknown_words > 0) {
    command = read_command(text.substr(0, name));
    if (command && command->verb_class != VerbClass::logout) return std::nullopt;
  }
  return command && command->unknown_words == 0 ? command : std::nullopt;
}

// Whether the URL gives no sign that the link's text is the title of a page.
bool is_opaque(const Route& route, const VerbPhrase& command) {
  if (names_a_document(route)) return false;
  const auto is_title_or_view = [&](std::string_view name) {
    const std::vector<std::string> words = split_words(name);
    return special_page_name(name) || std::ranges::any_of(words, is_reading_word) ||
           ((words.size() > 1 || command.verb_class == VerbClass::strong) &&
            std::ranges::find(words, command.verb) != words.end());
  };
  const auto is_named_so = [&](const QueryParameter& parameter) {
    const auto named = read_command(parameter.value);
    return special_page_name(parameter.value) ||
           (named && named->verb == command.verb);  // ?s=delete, ?title=Delete
  };
  return std::ranges::none_of(route.path,
                              [&](const Segment& each) { return is_title_or_view(each.stem); }) &&
         std::ranges::none_of(route.query, is_named_so);
}

bool is_login_name(std::string_view name) {
  if (const auto special = special_page_name(name)) name = *special;
  std::string joined;
  for (const std::string& word : split_words(name)) {
    if (!equals_any(word, {"wp", "user", "users", "member", "account", "admin", "customer", "do",
                           "auth", "sso", "page", "form", "required", "show", "service"})) {
      joined += word;
    }
  }
  return equals_any(
      joined, {"login",       "logon",        "signin",   "signon",    "userlogin", "dologin",
               "loginform",   "authenticate", "anmelden", "anmeldung", "einloggen", "connexion",
               "seconnecter", "entrar",       "accedi",   "inloggen",  "aanmelden", "iniciarsesion",
               "zaloguj",     "вход",         "登录",     "ログイン",  "로그인"});
}

// Whether a path ends at a login page, or leads through single sign-on.
bool is_login_path(const std::vector<Segment>& path) {
  // A static file is not one by its folder alone: /security/auth/login/AccountException.html.
  if (!path.empty() && path.back().extension >= Extension::page && path.back().stem != "index") {
    return path.back().extension == Extension::page && is_login_name(path.back().stem);
  }
  std::string before;
  for (const Segment& segment : path) {
    const std::string name = ascii_lower(segment.stem);
    if (is_login_name(segment.stem) ||
        equals_any(name, {"sso", "saml", "saml2", "shibboleth.sso", "adfs", "openid-connect"}) ||
        (name == "new" && equals_any(before, {"session", "sessions", "user_session"})) ||
        (equals_any(name, {"authorize", "authorization", "auth", "start"}) &&
         (before.starts_with("oauth") || equals_any(before, {"connect", "oidc", "openid"})))) {
      return true;
    }
    before = name;
  }
  return !path.empty() && equals_any(before, {"auth", "authorize"});
}

}  // namespace

std::optional<std::string> action_in_url(const Url& url) {
  const Route route(url);
  if (auto verb = find_verb(route)) return std::move(verb->quote);
  if (const auto name = find_csrf_token(route)) {
    return name->empty() ? "its query has an anti-forgery token"
                         : "its query has the anti-forgery token " + *name;
  }
  if (is_wordpress_admin_screen(route)) {
    return "it is a screen of wp-admin, some of which save drafts or settings when opened";
  }
  return std::nullopt;
}

std::optional<std::string> action_in_markup(const Url& url, const LinkLabel& label) {
  if (!label.guard.empty()) return "it has " + std::string(label.guard);
  const auto command = read_link_text(label.text);
  if (!command) return std::nullopt;
  const Route route(url);
  const bool is_imperative = command->verb_class >= VerbClass::strong ||
                             (command->verb_is_first && names_a_record(route) &&
                              std::ranges::none_of(label.text, is_ascii_digit) &&
                              (command->verb_class == VerbClass::medium || command->has_object));
  if (!is_imperative || !is_opaque(route, *command)) return std::nullopt;
  return "its text is \"" + printable(label.text) + '"';
}

bool is_logout(const Url& url, std::string_view link_text) {
  // German and Dutch have one word for logging out and for unsubscribing.
  if (ascii_lower(url.path()).find("newsletter") != std::string::npos) return false;
  const Route route(url);
  const auto verb = find_verb(route);
  if (verb && verb->verb_class == VerbClass::logout) return true;
  const auto command = read_link_text(link_text);
  return command && command->verb_class == VerbClass::logout && is_opaque(route, *command);
}

bool is_login(const Url& url) {
  const Route route(url);
  const auto has_parameter = [&](std::string_view name) {
    return std::ranges::any_of(route.query,
                               [&](const QueryParameter& each) { return each.name == name; });
  };
  // SAML, WS-Federation, and OAuth or OpenID Connect.
  if (has_parameter("SAMLRequest") || has_parameter("wtrealm") ||
      (has_parameter("client_id") &&
       (has_parameter("response_type") || has_parameter("redirect_uri")))) {
    return true;
  }
  if (const auto verb = find_verb(route); verb && verb->verb_class == VerbClass::logout)
    return false;
  const auto asks_for_login = [](const QueryParameter& parameter) {
    if (parameter.value.empty()) return is_login_path(split_path(parameter.name));
    return may_dispatch(parameter) && is_login_path(split_path(parameter.value));
  };
  return std::ranges::any_of(route.query, asks_for_login) ||
         (is_login_path(route.path) && !ends_in_title(route.path, route.host));
}

}  // namespace crawler::inline rules
