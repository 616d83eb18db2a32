#include "crawler/rules/action_queries.h"

#include <algorithm>
#include <cstdint>
#include <initializer_list>

#include "crawler/rules/action_paths.h"
#include "crawler/web/ascii.h"
#include "crawler/web/contains_any.h"
#include "crawler/web/one_of.h"

namespace crawler::inline rules {
namespace {

enum class Purpose : std::uint8_t {
  action,     // its value is a verb: action=, do=
  return_to,  // a place to go to afterwards
  text,       // a search term, a title or another name
  filter,     // mostly selects from a list: type=delete
  unknown,    // may be a route: r=site/logout, page=logout
};

Purpose purpose_of(const QueryParameter& parameter) {
  const auto has_word = [&](std::initializer_list<std::string_view> choices) {
    return std::ranges::any_of(parameter.words,
                               [&](const std::string& word) { return equals_any(word, choices); });
  };
  const std::string name = ascii_lower(parameter.name);
  if (contains_any(name,
                   {"return", "redir", "refer", "back", "dest", "continue", "next", "utm_"}) ||
      has_word({"from", "to", "goto", "ref", "origin", "source", "target", "callback", "state"})) {
    return Purpose::return_to;
  }
  if (contains_any(name, {"search", "query", "keyword", "title", "name", "sort", "order"}) ||
      has_word({"q",    "s",     "k",      "kw",    "term",   "terms",     "text",    "word",
                "id",   "idx",   "ns",     "tag",   "tags",   "cat",       "label",   "category",
                "slug", "topic", "author", "user",  "folder", "mbox",      "dir",     "file",
                "lang", "hl",    "icon",   "media", "image",  "highlight", "subject", "article"})) {
    return Purpose::text;
  }
  if (has_word({"filter", "type", "status", "tab", "section", "show", "kind", "log"})) {
    return Purpose::filter;
  }
  if (name.ends_with("action") ||
      has_word({"action", "act", "do", "op", "operation", "task", "cmd", "command", "func", "fn",
                "function", "method", "mode", "sa", "a", "aktion", "accion", "acao", "azione"})) {
    return Purpose::action;
  }
  return Purpose::unknown;
}

bool names_record(const QueryParameter& parameter) {
  if (parameter.words.empty() || parameter.value.empty()) return false;
  const std::string& last = parameter.words.back();
  if (equals_any(last, {"id", "ids", "uuid", "pk", "user", "username", "plugin", "item"}))
    return true;
  if (!is_number(parameter.value) || equals_any(last, {"page", "version", "oldid"})) return false;
  return last.ends_with("id") || is_object(last);
}

// ?delete=5, ?logout, ?add-to-cart=7, ?mark=forums
bool name_acts(const VerbPhrase& command, const QueryParameter& parameter, Extension ending) {
  if (equals_any(ascii_lower(parameter.value), {"false", "no", "off"})) return false;
  if (command.verb_class >= VerbClass::strong) {
    return command.unknown_words == 0 ||
           (command.unknown_words == 1 && (command.verb_is_first || command.verb_is_last));
  }
  if (command.unknown_words > 0 || !command.verb_is_first || ending >= Extension::resource ||
      purpose_of(parameter) == Purpose::filter) {
    return false;
  }
  // These page through a list, or clear its filters.
  if (equals_any(command.verb, {"start", "reset"}) && !command.has_object) return false;
  return command.verb_class == VerbClass::medium || is_object(parameter.value) ||
         (command.has_object && parameter.words.back() != "id" && command.verb != "start");
}

std::optional<FoundVerb> find_in_name(const QueryParameter& parameter, Extension ending,
                                      const PathContext& context) {
  if (parameter.name.contains('/')) {  // index.php?/user/logout
    return find_verb_in_path(split_path(parameter.name), context);
  }
  const auto command = read_command(parameter.name);
  if (!command || !name_acts(*command, parameter, ending)) return std::nullopt;
  return found_in(parameter.name, *command);
}

std::optional<FoundVerb> find_in_value(const QueryParameter& parameter,
                                       const PathContext& context) {
  const Purpose purpose = purpose_of(parameter);
  if (purpose == Purpose::action) {
    if (const auto command = read_command(parameter.value))
      return found_in(parameter.value, *command);
  }
  if (!may_dispatch(parameter)) return std::nullopt;
  auto found = find_verb_in_path(split_path(parameter.value), context);
  const bool only_selects = found && purpose == Purpose::filter &&
                            found->verb_class != VerbClass::logout && !context.query_names_record;
  return only_selects ? std::nullopt : found;
}

// In ?action=help&module=logout the other values are subjects.
bool asks_about_subject(const QueryParameter& parameter) {
  return equals_any(parameter.value, {"help", "search"}) &&
         purpose_of(parameter) == Purpose::action;
}

}  // namespace

std::optional<FoundVerb> find_verb_in_query(const Route& route) {
  const PathContext context{.has_query = true, .query_names_record = query_names_record(route)};
  const bool has_subjects = std::ranges::any_of(route.query, asks_about_subject);
  std::optional<FoundVerb> found;
  for (const QueryParameter& parameter : route.query) {
    if (!has_subjects || purpose_of(parameter) == Purpose::action) {
      auto in_value = find_in_value(parameter, context);
      if (in_value && is_quotable(parameter.name)) in_value->quote.insert(0, parameter.name + '=');
      keep_stronger(found, in_value);
    }
    keep_stronger(found, find_in_name(parameter, route.extension(), context));
  }
  return found;
}

bool query_names_record(const Route& route) {
  return std::ranges::any_of(route.query, names_record);
}

bool may_dispatch(const QueryParameter& parameter) {
  const Purpose purpose = purpose_of(parameter);
  if (purpose == Purpose::return_to || contains_any(parameter.value, {"://", " "})) return false;
  if (purpose != Purpose::text) return true;
  // Without clean URLs, Drupal has its path in "q" and MediaWiki in "title".
  return (parameter.name == "q" && parameter.value.contains('/')) ||
         (parameter.name == "title" && special_page_name(parameter.value));
}

}  // namespace crawler::inline rules
