#include "crawler/rules/action_paths.h"

#include <algorithm>

#include "crawler/web/ascii.h"
#include "crawler/web/one_of.h"

namespace crawler::inline rules {
namespace {

// Everything below such a folder is a text, or source code.
bool is_manual_folder(std::string_view name) {
  return equals_any(name, {"doc",           "docs",       "documentation", "manual",  "man",
                           "help",          "faq",        "faqs",          "kb",      "guide",
                           "guides",        "tutorial",   "tutorials",     "howto",   "how-to",
                           "reference",     "ref",        "library",       "learn",   "glossary",
                           "commands",      "dictionary", "examples",      "javadoc", "apidocs",
                           "blob",          "tree",       "src",           "source",  "hilfe",
                           "aide",          "ayuda",      "handbook",      "latest",  "stable",
                           "knowledge-base"});
}

// The segment after such a one is a name that an author chose.
bool takes_a_name(std::string_view name) {
  return equals_any(
      name,
      {"wiki",   "w",      "archives", "tag",      "tags",  "tagged",  "category", "categories",
       "label",  "labels", "topic",    "topics",   "t",     "threads", "search",   "blog",
       "blogs",  "news",   "article",  "articles", "story", "support", "question", "questions",
       "author", "r",      "package",  "packages", "word",  "define",  "hashtag",  "title"});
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

bool is_year(std::string_view text) {
  return text.size() == 4 && is_number(text) && (text.starts_with("19") || text.starts_with("20"));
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

bool is_capitalised(std::string_view stem) {
  return !stem.empty() && ascii_lower(stem[0]) != stem[0];
}

// "Delete_key" or "howto:delete", where a programmer would write "delete_key".
bool is_wiki_title(std::string_view stem) {
  if (stem.contains(':')) return !is_ascii_digit(stem[0]);
  return is_capitalised(stem) && stem.find_first_of("_ ") != std::string_view::npos;
}

// Titles become "remove-stains", where programmers mostly write "removeItem" or "remove_item".
bool is_slug(std::string_view stem) {
  return stem.find_first_of("- +") != std::string_view::npos || is_wiki_title(stem);
}

// The surroundings of one segment.
struct Place {
  bool on_manual_host = false;
  bool in_manual = false;
  bool in_control_panel = false;
  bool holds_a_name = false;         // /tag/HERE
  bool in_application_root = false;  // /wiki/HERE
  bool after_object = false;         // /cart/HERE
  bool before_object = false;        // /HERE/theme
  bool after_named_record = false;   // /users/alice/HERE
  bool after_record = false;         // /5/HERE
  bool before_record = false;        // /HERE/5
  bool before_query_record = false;  // /HERE?id=5
  bool is_last = false;
  bool is_working_script = false;  // /HERE.php?a=b

  bool has_record() const { return after_record || before_record || before_query_record; }
};

// Turns the place of the segment before into that of this one.
void move_to(std::span<const Segment> path, std::size_t at, const PathContext& context,
             Place& place) {
  const auto is_object_at = [&](std::size_t i) { return is_object(ascii_lower(path[i].stem)); };
  place.is_last = at + 1 == path.size();
  place.before_record = !place.is_last && is_record_key(path[at + 1].stem);
  place.before_object = !place.is_last && is_object_at(at + 1);
  place.before_query_record = place.is_last && context.query_names_record;
  place.is_working_script = path[at].extension == Extension::script && context.has_query;
  if (at == 0) {
    place.on_manual_host = is_manual_host(context.host);
    return;
  }
  const Segment& previous = path[at - 1];
  const std::string name = ascii_lower(previous.stem);
  const bool is_date = is_part_of_date(path, at - 1);
  place.after_record = is_record_key(previous.stem) && !is_date;
  place.after_object = is_object(name);
  place.after_named_record = at >= 2 && is_object_at(at - 2);
  place.holds_a_name =
      takes_a_name(name) || is_date || is_year(name) ||
      // /questions/12/delete-files
      (place.holds_a_name && place.after_record) ||
      // /index.php/Delete
      (previous.extension == Extension::script && place.is_last && is_capitalised(path[at].stem));
  place.in_application_root = may_hold_an_application(name);
  place.in_control_panel |= is_control_panel(name) && !place.in_manual && !place.on_manual_host;
  place.in_manual |= is_manual_folder(name);
}

bool expects_title(const Segment& segment, const Place& place) {
  if (place.in_control_panel || place.is_working_script) return false;
  if (place.in_manual || place.on_manual_host) return true;
  return segment.extension != Extension::script &&
         (place.holds_a_name || is_wiki_title(segment.stem));
}

// Where a title is expected, it takes a bare verb and a record to make an action.
bool acts_in_place_of_title(const VerbPhrase& command, const Segment& segment, const Place& place) {
  if (command.unknown_words > 0) return false;
  const bool in_manual = place.in_manual || place.on_manual_host;
  if (command.verb_class == VerbClass::logout) {
    // A site of manuals has a logout link of its own.
    return segment.extension == Extension::script ||
           (place.on_manual_host && !place.in_manual && !place.holds_a_name) ||
           (place.in_application_root && !is_capitalised(segment.stem));
  }
  if (command.verb_class == VerbClass::strong) {
    // /articles/delete-article/4 acts, and /t/delete-account/4 does not.
    return is_slug(segment.stem) ? place.after_object && place.before_record && !in_manual
                                 : place.has_record();
  }
  if (is_slug(segment.stem)) return false;
  const bool follows_record = place.after_record && place.is_last;
  // The number in /docs/2/install is a version.
  if (in_manual)
    return follows_record && command.verb_class == VerbClass::medium &&
           !equals_any(command.verb, {"install", "upgrade"});
  return command.verb_class == VerbClass::medium ? place.has_record() : follows_record;
}

// A name that ends in ".html" is a document's, unless it logs out or comes with a record.
bool may_be_route(const VerbPhrase& command, const Segment& segment, const Place& place) {
  if (segment.extension != Extension::page || place.before_query_record) return true;
  if (command.verb_class == VerbClass::logout) return command.unknown_words == 0;
  return command.verb_class == VerbClass::strong && place.has_record() && !is_slug(segment.stem);
}

// Whether a name with unknown words, such as "delete-widget", was written by a programmer.
bool may_be_compound(const VerbPhrase& command, const Segment& segment, const Place& place) {
  if (command.unknown_words == 0) return true;
  const bool is_logout = command.verb_class == VerbClass::logout;
  const bool is_strong = command.verb_class >= VerbClass::strong;
  const bool is_script = segment.extension == Extension::script;
  if (command.verb_class == VerbClass::weak || command.unknown_words > (is_logout ? 3 : 2))
    return false;
  const bool may_end_in_verb =
      is_logout || is_script || (is_strong && (place.has_record() || place.in_control_panel));
  if (is_strong && place.is_working_script) return true;
  if (!command.verb_is_first && !(command.verb_is_last && may_end_in_verb)) return false;
  if (!is_slug(segment.stem) || place.before_query_record || place.in_control_panel) return true;
  return (is_logout && is_script) ||
         (is_strong && place.before_record && command.unknown_words == 1);
}

// Whether there is something for the verb to act on. The weaker it is, the more this takes.
bool has_target(const VerbPhrase& command, const Segment& segment, const Place& place) {
  if (command.verb_class >= VerbClass::strong) return true;
  // In /save_games/5 the plural names a collection.
  if (place.before_record && !command.verb_is_last && segment.stem.ends_with('s')) return false;
  const bool is_script = segment.extension == Extension::script;
  if (command.verb_class == VerbClass::medium) {
    if (place.has_record() || place.in_control_panel || place.is_working_script) return true;
    return command.unknown_words == 0 &&
           (is_script || command.has_object || place.after_object || place.before_object ||
            (place.after_named_record && place.is_last));
  }
  if (!command.has_object) {
    return place.is_last &&
           (place.after_record || (place.after_object && place.before_query_record));
  }
  return place.has_record() || place.in_control_panel || is_script ||
         (command.verb_is_first && !is_slug(segment.stem));
}

bool acts(const VerbPhrase& command, const Segment& segment, const Place& place) {
  if (expects_title(segment, place)) return acts_in_place_of_title(command, segment, place);
  return may_be_route(command, segment, place) && may_be_compound(command, segment, place) &&
         has_target(command, segment, place);
}

// The path of a static file is made of folders. Only a bare strong verb counts there, as in
// /files/delete/report.pdf, /item/delete/id/5.html.
bool may_act_on_file(const VerbPhrase& command, std::span<const Segment> path, std::size_t at) {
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

}  // namespace

std::optional<FoundVerb> find_verb_in_path(std::span<const Segment> path,
                                           const PathContext& context) {
  std::optional<FoundVerb> found;
  Place place;
  for (std::size_t at = 0; at < path.size(); ++at) {
    // Special pages are named by programmers, and what follows their name is a title.
    if (const auto name = special_page_name(path[at].stem)) {
      const auto command = read_command(*name);
      if (command && command->unknown_words == 0 && command->verb_class >= VerbClass::strong) {
        keep_stronger(found, found_in(*name, *command));
      }
      break;
    }
    move_to(path, at, context, place);
    const auto command = read_command(path[at].stem);
    if (command && may_act_on_file(*command, path, at) && acts(*command, path[at], place)) {
      keep_stronger(found, found_in(path[at].stem, *command));
    }
  }
  return found;
}

bool ends_in_title(std::span<const Segment> path, std::string_view host) {
  if (path.empty() || path.back().extension == Extension::script) return false;
  // The first levels of a site of manuals hold its own functions too.
  const PathContext context{.host = path.size() > 2 ? host : ""};
  Place place;
  for (std::size_t at = 0; at < path.size(); ++at) move_to(path, at, context, place);
  const std::string_view last = path.back().stem;
  const bool is_function = special_page_name(last) ||
                           (place.in_application_root && !is_capitalised(last) && !is_slug(last));
  return expects_title(path.back(), place) && !is_function;
}

bool is_record_key(std::string_view text) {
  constexpr std::size_t least_hash_bytes = 8;
  if (is_number(text)) return true;
  if (const std::size_t mark = text.find_last_of("-.");
      mark != std::string_view::npos && is_number(text.substr(mark + 1))) {
    const std::string_view name = text.substr(0, mark);
    // Neither "part-2" nor the version "3.1".
    if (text[mark] == '.') return name.size() > 2 && is_ascii_alpha(name.back());
    if (std::ranges::all_of(name, [](char c) { return ascii_lower(c) != c; })) return true;
  }
  return text.size() >= least_hash_bytes && std::ranges::any_of(text, is_ascii_digit) &&
         (std::ranges::all_of(text, is_ascii_alphanumeric) ||
          std::ranges::all_of(text, [](char c) { return hex_value(c) >= 0 || c == '-'; }));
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

}  // namespace crawler::inline rules
