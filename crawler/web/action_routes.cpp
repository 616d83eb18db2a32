#include "crawler/web/action_routes.h"

#include <algorithm>
#include <initializer_list>
#include <span>
#include <utility>

#include "crawler/web/ascii.h"
#include "crawler/web/contains_any.h"
#include "crawler/web/one_of.h"

namespace crawler {
namespace {

// ---- What a segment says of those after it

// Everything below such a folder is a text, or source code.
bool is_manual_folder(std::string_view name) {
  return equals_any(name, {"doc",       "docs",          "documentation", "manual",
                           "man",       "help",          "faq",           "faqs",
                           "kb",        "guide",         "guides",        "tutorial",
                           "tutorials", "howto",         "how-to",        "reference",
                           "ref",       "library",       "learn",         "glossary",
                           "commands",  "dictionary",    "examples",      "javadoc",
                           "apidocs",   "blob",          "tree",          "src",
                           "source",    "hilfe",         "aide",          "ayuda",
                           "handbook",  "knowledge-base"});
}

// The segment after such a one is a name that an author chose.
bool takes_a_name(std::string_view name) {
  return equals_any(name, {"wiki",    "tag",      "tags",     "tagged",    "category", "categories",
                           "label",   "labels",   "topic",    "topics",    "t",        "threads",
                           "search",  "blog",     "blogs",    "news",      "article",  "articles",
                           "story",   "support",  "question", "questions", "author",   "r",
                           "package", "packages", "word",     "define",    "hashtag",  "title"});
}

// Whole applications are installed under these names too, with their logout links.
bool may_hold_an_application(std::string_view name) {
  return equals_any(name, {"wiki", "blog", "news", "support"});
}

bool is_manual_host(std::string_view host) {
  return equals_any(take_until(host, '.'),
                    {"docs", "doc", "help", "developer", "developers", "learn"});
}

bool is_control_panel(std::string_view name) {
  return name.ends_with("admin") ||
         equals_any(name, {"administrator", "administration", "manage", "dashboard", "settings",
                           "account", "my-account", "backend", "ajax", "action"});
}

bool is_number(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, is_ascii_digit);
}

bool is_year(std::string_view text) {
  return text.size() == 4 && is_number(text) && (text.starts_with("19") || text.starts_with("20"));
}

// A number, a hash, a UUID or a key like "BUG-12".
bool is_record_key(std::string_view text) {
  constexpr std::size_t least_hash_bytes = 8;
  if (is_number(text)) return true;
  const std::size_t dash = text.find('-');
  if (dash != std::string_view::npos && is_number(text.substr(dash + 1))) {
    return std::ranges::all_of(text.substr(0, dash), [](char c) { return ascii_lower(c) != c; });
  }
  return text.size() >= least_hash_bytes && std::ranges::any_of(text, is_ascii_digit) &&
         (std::ranges::all_of(text, is_ascii_alphanumeric) ||
          std::ranges::all_of(text, [](char c) { return hex_value(c) >= 0 || c == '-'; }));
}

// Whether the segment is the month or the day of /2020/05/17.
bool is_part_of_date(std::span<const Segment> path, std::size_t at) {
  const auto has_two_digits = [&](std::size_t i) {
    return path[i].stem.size() == 2 && is_number(path[i].stem);
  };
  if (at == 0 || !has_two_digits(at)) return false;
  return is_year(path[at - 1].stem) ||
         (at >= 2 && has_two_digits(at - 1) && is_year(path[at - 2].stem));
}

// "Delete_key", where a programmer would write "delete_key".
bool is_wiki_title(std::string_view stem) {
  return stem.find_first_of("_ ") != std::string_view::npos && ascii_lower(stem[0]) != stem[0];
}

// Titles become "remove-stains", where programmers mostly write "removeItem" or "remove_item".
bool is_slug(std::string_view stem) {
  return stem.find_first_of("- +:") != std::string_view::npos || is_wiki_title(stem);
}

// ---- What a parameter is for

enum class Purpose : std::uint8_t {
  action,     // its value is a verb: action=, do=
  return_to,  // a place to go to afterwards
  text,       // a search term, a title or another name
  filter,     // mostly selects from a list: type=delete
  unknown,    // may be a route: r=site/logout, page=logout
};

Purpose purpose_of(const Parameter& parameter) {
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
                "function", "method", "mode", "sa", "aktion", "accion", "acao", "azione"})) {
    return Purpose::action;
  }
  return Purpose::unknown;
}

bool names_a_record(const Parameter& parameter) {
  if (parameter.words.empty() || parameter.value.empty()) return false;
  const std::string& last = parameter.words.back();
  if (equals_any(last, {"id", "ids", "uuid", "pk", "user", "username", "plugin", "item"}))
    return true;
  if (!is_number(parameter.value) || equals_any(last, {"page", "version", "oldid"})) return false;
  return last.ends_with("id") || is_object(last);
}

// ---- Verbs in a path

// The surroundings of one segment.
struct Place {
  bool on_manual_host = false;
  bool in_manual = false;
  bool holds_a_name = false;
  bool may_be_application_root = false;
  bool in_control_panel = false;
  bool after_record = false;        // /5/verb
  bool after_named_record = false;  // /users/alice/verb
  bool before_record = false;       // /verb/5
  bool beside_object = false;       // /cart/verb
  bool is_last = false;
  bool has_query = false;
  bool query_names_record = false;

  bool has_record() const {
    return after_record || before_record || (query_names_record && is_last);
  }
};

// Notes what the segment says of the next one.
void pass_segment(std::span<const Segment> path, std::size_t at, Place& place) {
  const std::string name = ascii_lower(path[at].stem);
  const bool is_date = is_part_of_date(path, at);
  place.after_record = is_record_key(path[at].stem) && !is_date;
  // A title can follow a number: /questions/12/delete-a-file.
  place.holds_a_name = takes_a_name(name) || is_date || is_year(name) ||
                       (place.holds_a_name && (place.after_record || name == "index"));
  place.may_be_application_root = may_hold_an_application(name);
  place.in_control_panel |= is_control_panel(name) && !place.in_manual && !place.on_manual_host;
  place.in_manual |= is_manual_folder(name);
}

// Where titles are expected, it takes a bare verb and a record to make an action.
bool acts_among_titles(const Command& command, const Segment& segment, const Place& place) {
  if (command.unknown_words > 0) return false;
  if (command.verb_class == VerbClass::logout) {
    return segment.extension == Extension::script ||
           (place.may_be_application_root && ascii_lower(segment.stem) == segment.stem);
  }
  if (is_slug(segment.stem)) return false;
  if (command.verb_class >= VerbClass::strong) return place.has_record();
  if (place.in_manual || place.on_manual_host) return false;
  return command.verb_class == VerbClass::medium ? place.has_record()
                                                 : place.after_record && place.is_last;
}

bool acts(const Command& command, const Segment& segment, const Place& place) {
  const bool is_script = segment.extension == Extension::script;
  // A site of manuals has a logout link of its own, and a script with a query is at work anywhere.
  const bool expects_title = place.in_manual ||
                             (place.on_manual_host && command.verb_class != VerbClass::logout) ||
                             (!is_script && (place.holds_a_name || is_wiki_title(segment.stem)));
  if (expects_title && !place.in_control_panel && !(is_script && place.has_query)) {
    return acts_among_titles(command, segment, place);
  }
  const bool has_record = place.has_record();
  if (segment.extension == Extension::page && !place.query_names_record &&
      !(has_record && !is_slug(segment.stem) && command.verb_class >= VerbClass::strong)) {
    return command.verb_class == VerbClass::logout && command.unknown_words == 0;
  }

  const bool is_strong = command.verb_class >= VerbClass::strong;
  if (command.unknown_words > 0) {
    const std::size_t most_unknown = command.verb_class == VerbClass::logout ? 3 : 2;
    if (command.unknown_words > most_unknown) return false;
    if (!command.verb_is_first && !(command.verb_is_last && (is_strong || is_script))) return false;
    const bool slug_acts = place.query_names_record || place.in_control_panel ||
                           (is_strong && place.before_record && command.unknown_words == 1);
    if (is_slug(segment.stem) && !slug_acts) return false;
  }
  if (is_strong) return true;
  // In /save_games/5 the plural names a collection.
  if (place.before_record && !command.verb_is_last && segment.stem.ends_with('s')) return false;

  if (command.verb_class == VerbClass::medium) {
    if (has_record || place.in_control_panel || (is_script && place.has_query)) return true;
    return command.unknown_words == 0 && (is_script || command.has_object || place.beside_object ||
                                          (place.after_named_record && place.is_last));
  }
  if (command.unknown_words > 0) return false;
  if (!command.has_object) return place.after_record && place.is_last;
  return has_record || place.in_control_panel || is_script ||
         (command.verb_is_first && !is_slug(segment.stem));
}

// The path of a static file is mostly made of folders, and only a bare strong verb is taken for
// none: /files/delete/report.pdf, /item/delete/id/5.html.
bool can_act_on_path(const Command& command, std::span<const Segment> path, std::size_t at) {
  const bool is_bare = command.verb_class >= VerbClass::strong && command.unknown_words == 0;
  switch (path.back().extension) {
    case Extension::resource:
      return false;
    case Extension::file:
      return is_bare && at + 2 == path.size();
    case Extension::page:
      return at + 1 == path.size() ||
             (is_bare && (path.back().stem != "index" || command.verb_class == VerbClass::logout));
    default:
      return true;
  }
}

// A text from the URL if it is short and has no digit, so that it can be no secret. Else the verb.
std::string quotable(std::string_view text, const Command& command) {
  constexpr std::size_t max_bytes = 32;
  const bool is_plain = text.size() <= max_bytes && std::ranges::all_of(text, [](char c) {
                          return is_ascii_alpha(c) || c == '-' || c == '_' || c == '.' || c == ':';
                        });
  return std::string(is_plain ? text : command.verb);
}

void keep_stronger(std::optional<RouteVerb>& kept, std::optional<RouteVerb> other) {
  if (other && (!kept || other->verb_class > kept->verb_class)) kept = std::move(other);
}

// Special pages are named by programmers, and what follows their name is a title.
std::optional<RouteVerb> find_in_special_page(std::string_view name, std::string_view prefix) {
  const auto command = read_command(name);
  if (!command || command->unknown_words > 0 || command->verb_class < VerbClass::strong) {
    return std::nullopt;
  }
  return RouteVerb{command->verb_class, std::string(prefix) + quotable(name, *command)};
}

// `place` says what the query holds. `prefix` begins the reason.
std::optional<RouteVerb> find_in_path(std::span<const Segment> path, Place place,
                                      std::string_view prefix) {
  std::optional<RouteVerb> found;
  for (std::size_t at = 0; at < path.size(); ++at) {
    const Segment& segment = path[at];
    if (const auto name = special_page_name(segment.stem)) {
      keep_stronger(found, find_in_special_page(*name, prefix));
      break;
    }
    const auto is_object_at = [&](std::size_t i) { return is_object(ascii_lower(path[i].stem)); };
    place.is_last = at + 1 == path.size();
    place.before_record = !place.is_last && is_record_key(path[at + 1].stem);
    place.beside_object =
        (at > 0 && is_object_at(at - 1)) || (!place.is_last && is_object_at(at + 1));
    place.after_named_record = at >= 2 && is_object_at(at - 2);
    const auto command = read_command(segment.stem);
    if (command && can_act_on_path(*command, path, at) && acts(*command, segment, place)) {
      keep_stronger(found, RouteVerb{command->verb_class,
                                     std::string(prefix) + quotable(segment.stem, *command)});
    }
    pass_segment(path, at, place);
  }
  return found;
}

// ---- Verbs in a query

// ?delete=5, ?logout, ?add-to-cart=7, ?mark=forums
std::optional<RouteVerb> find_in_name(const Parameter& parameter, Extension ending) {
  if (equals_any(ascii_lower(parameter.value), {"false", "no", "off"})) return std::nullopt;
  const auto command = read_command(parameter.name);
  if (!command) return std::nullopt;
  bool is_action = false;
  if (command->verb_class >= VerbClass::strong) {
    is_action = command->unknown_words == 0 ||
                (command->unknown_words == 1 && (command->verb_is_first || command->verb_is_last));
  } else if (command->unknown_words == 0 && command->verb_is_first &&
             ending < Extension::resource) {
    is_action = command->verb_class == VerbClass::medium || is_object(parameter.value) ||
                (command->has_object && parameter.words.back() != "id" && command->verb != "start");
  }
  if (!is_action) return std::nullopt;
  return RouteVerb{command->verb_class, "its query has " + quotable(parameter.name, *command)};
}

std::optional<RouteVerb> find_in_value(const Parameter& parameter, const Place& place) {
  const std::string_view value = parameter.value;
  const Purpose purpose = purpose_of(parameter);
  const bool is_plain = std::ranges::all_of(
      parameter.name, [](char c) { return is_ascii_alpha(c) || c == '-' || c == '_'; });
  const std::string prefix = is_plain ? "its query has " + parameter.name + '=' : "its query has ";
  if (purpose == Purpose::action) {
    if (const auto command = read_command(value)) {
      return RouteVerb{command->verb_class, prefix + quotable(value, *command)};
    }
  }
  if (!may_dispatch(parameter)) return std::nullopt;
  auto found = find_in_path(split_path(value), place, prefix);
  if (found && purpose == Purpose::filter && found->verb_class != VerbClass::logout &&
      !place.query_names_record) {
    return std::nullopt;
  }
  return found;
}

bool query_names_a_record(const Route& route) {
  return std::ranges::any_of(route.query,
                             [](const Parameter& each) { return names_a_record(each); });
}

}  // namespace

std::optional<RouteVerb> find_verb(const Route& route) {
  const Place place{.on_manual_host = is_manual_host(route.host),
                    .has_query = !route.query.empty(),
                    .query_names_record = query_names_a_record(route)};
  // In ?action=help&module=logout the other values are subjects.
  const bool asks_about = std::ranges::any_of(route.query, [](const Parameter& each) {
    return equals_any(each.value, {"help", "search"}) && purpose_of(each) == Purpose::action;
  });
  std::optional<RouteVerb> found;
  for (const Parameter& parameter : route.query) {
    if (asks_about && purpose_of(parameter) != Purpose::action && !parameter.value.empty() && !read_command(parameter.name)) continue;
    if (parameter.name.find('/') != std::string::npos) {  // index.php?/user/logout
      keep_stronger(found, find_in_path(split_path(parameter.name), place, "its query has "));
    } else {
      keep_stronger(found, find_in_value(parameter, place));
      keep_stronger(found, find_in_name(parameter, route.extension()));
    }
  }
  keep_stronger(found, find_in_path(route.path, place, "its path has "));
  return found;
}

bool names_a_record(const Route& route) {
  return query_names_a_record(route) ||
         std::ranges::any_of(route.query,
                             [](const Parameter& each) { return is_record_key(each.value); }) ||
         std::ranges::any_of(route.path,
                             [](const Segment& each) { return is_record_key(each.stem); });
}

bool ends_in_a_title(const Route& route) {
  if (route.path.empty() || route.extension() == Extension::script) return false;
  const Segment& last = route.path.back();
  Place place{.on_manual_host = is_manual_host(route.host) && route.path.size() > 2};
  for (std::size_t at = 0; at + 1 < route.path.size(); ++at) pass_segment(route.path, at, place);
  const bool is_function =
      special_page_name(last.stem) ||
      (place.may_be_application_root && last.stem == ascii_lower(last.stem) && !is_slug(last.stem));
  return (place.in_manual || place.on_manual_host || place.holds_a_name) &&
         !place.in_control_panel && !is_function;
}

bool names_a_document(const Route& route) {
  if (route.extension() >= Extension::page) return !query_names_a_record(route);
  return route.query.empty() && ends_in_a_title(route);
}

bool may_dispatch(const Parameter& parameter) {
  const Purpose purpose = purpose_of(parameter);
  if (purpose == Purpose::return_to || contains_any(parameter.value, {"://", " "})) return false;
  if (purpose != Purpose::text) return true;
  // Without clean URLs, Drupal has its path in "q" and MediaWiki in "title".
  return (parameter.name == "q" && parameter.value.find('/') != std::string::npos) ||
         (parameter.name == "title" && special_page_name(parameter.value));
}

std::optional<std::string_view> special_page_name(std::string_view title) {
  const std::size_t colon = title.find(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const std::vector<std::string> words = split_words(title.substr(0, colon));
  const bool is_special =
      words.size() == 1 &&
      equals_any(words[0], {"special", "spezial", "especial", "speciale", "speciaal", "specjalna",
                            "служебная", "特別", "特殊", "특수"});
  return is_special ? std::optional(title.substr(colon + 1)) : std::nullopt;
}

}  // namespace crawler
