#include "crawler/web/text/clues.h"

#include <string>
#include <unordered_map>

#include "crawler/web/ascii.h"

namespace crawler {
namespace {

enum class Word : uint8_t {
  other,
  subject,
  body,
  furniture,
  navigation,
  intrusion,
  modifier,
  embed
};

Word meaning_of(std::string_view word) {
  static const auto meanings = [] {
    std::unordered_map<std::string_view, Word> by_word;
    const auto give = [&](Word meaning, std::string_view words) {
      while (!words.empty()) by_word[take_until(words, ' ')] = meaning;
    };
    give(Word::furniture,
         "ad ads advert advertisement advertising adsense banner sponsor sponsored promo promotion "
         "outbrain taboola dfp werbung anzeige sidebar rail widget ticker notification "
         "share shares sharing sharedaddy sharebar social sociable addthis follow likes "
         "related relatedposts recommended recommendations recirc trending popular more readmore "
         "teasers "
         "newsletter subscribe subscription signup login paywall donate cta "
         "popup modal overlay tooltip rollover "
         "byline author authors bio dateline date timestamp meta metadata postmeta tags taglist "
         "categories "
         "caption credit credits copyright disclaimer gallery slideshow slider carousel");
    give(Word::navigation,
         "nav navi navbar navigation navheader navfooter subnav topnav sidenav menu breadcrumb "
         "breadcrumbs "
         "pagination pager paging skip toolbar topbar masthead footer headerlink permalink "
         "editsection linenos");
    give(Word::intrusion,
         "comment comments commentlist disqus respond replies kommentar kommentare comentarios "
         "commentaires "
         "cookie cookies consent gdpr");
    give(Word::subject, "article entry post story news blog");
    give(Word::body, "body content text");
    // As in "has-sidebar" and "tag-social": the rest describes the page, and not this element.
    give(Word::modifier, "has with without no non not is tag category");
    give(Word::embed, "embed oembed");
    return by_word;
  }();
  const auto found = meanings.find(word);
  return found == meanings.end() ? Word::other : found->second;
}

// "relatedPosts__item" is "related", "posts" and "item".
std::string take_lower_word(std::string_view& name) {
  while (!name.empty() && !is_ascii_alpha(name[0])) name.remove_prefix(1);
  size_t size = std::min<size_t>(1, name.size());
  while (size < name.size() && is_ascii_alpha(name[size]) &&
         !(name[size] <= 'Z' && name[size - 1] > 'Z'))
    ++size;
  std::string word = ascii_lower(name.substr(0, size));
  name.remove_prefix(size);
  return word;
}

Clue clue_of_name(std::string_view name) {
  Clue clue = Clue::none;
  for (Word last = Word::other; !name.empty();) {
    const Word word = meaning_of(take_lower_word(name));
    if (word == Word::modifier) break;
    if (word == Word::body && last == Word::subject) clue = std::max(clue, Clue::content);
    if (word == Word::furniture) clue = std::max(clue, Clue::furniture);
    if (word == Word::navigation) clue = std::max(clue, Clue::navigation);
    if (word == Word::intrusion) clue = Clue::intrusion;
    if (word == Word::embed && clue == Clue::furniture) return Clue::none;  // a post that is quoted
    last = word;
  }
  return clue;
}

bool is_hidden(const Node& node) {
  if (const auto hidden = node.find("hidden")) return *hidden != "until-found";
  if (node.name == "noscript" || (node.name == "dialog" && !node.find("open"))) return true;
  std::string style = ascii_lower(node["style"]);
  std::erase(style, ' ');
  return style.find("display:none") != std::string::npos ||
         style.find("visibility:hidden") != std::string::npos;
}

bool is_for_screen_readers(std::string_view name) {
  return name == "sr-only" || name == "visually-hidden" || name == "visuallyhidden" ||
         name == "screen-reader-text" || name == "hidden";
}

Clue clue_of(const Node& node, bool in_content) {
  if (node.is(Node::unseen)) return Clue::unseen;
  if (node.is_text() || node.is_named("html", "body")) return Clue::none;
  if (is_hidden(node)) return Clue::hidden;
  const std::string_view role = node["role"];
  if (node.name == "main" || role == "main") return Clue::none;
  if (node["itemprop"] == "articleBody") return Clue::content;

  Clue clue = Clue::none;
  if (node.is_named("nav", "footer", "search") || role == "navigation" || role == "banner" ||
      role == "contentinfo" || role == "search" || role == "menu" || role == "toolbar") {
    clue = Clue::navigation;
  } else if (role == "dialog" || role == "alertdialog") {
    clue = Clue::intrusion;
  } else if ((node.is_named("aside", "button", "figcaption", "label", "form") &&
              !role.starts_with("doc-") && role != "note" &&
              node["class"].find("footnote") == std::string_view::npos) ||
             role == "complementary" || node["aria-hidden"] == "true" ||
             (!in_content && (node.name == "header" || node["id"] == "header"))) {
    clue = Clue::furniture;
  }
  // The id of a section or a definition is made of its subject, such as "date-objects".
  const std::string_view id = node["id"];
  const bool is_named_by_topic =
      std::count(id.begin(), id.end(), '-') >= 3 || node.is(Node::heading) ||
      node.is_named("dt", "a", "span", "p", "li") ||
      ((node.name == "section" || node["class"].find("sect") != std::string_view::npos) &&
       id != "comments");
  for (std::string_view names : {node["class"], is_named_by_topic ? "" : id}) {
    while (!(names = trim(names)).empty()) {
      const std::string_view name = take_word(names);
      clue = std::max(clue, is_for_screen_readers(name) ? Clue::furniture : clue_of_name(name));
    }
  }
  return clue;
}

}  // namespace

std::vector<Clue> clues_of(const Document& document) {
  std::vector<Clue> clues(document.size());
  NodeId content_end = 0;
  for (NodeId id = 0; id < document.size(); ++id) {
    const Node& node = document[id];
    if (node.is_named("main", "article", "section") || node["role"] == "main")
      content_end = std::max(content_end, node.end);
    clues[id] = clue_of(node, id < content_end);
    // A highlighter's classes, such as "comment", describe the code.
    if (node.is(Node::code | Node::preformatted) && clues[id] < Clue::hidden) {
      clues[id] = Clue::none;
      for (const NodeId end = node.end; id + 1 < end;) {
        ++id;
        if (document[id].is(Node::unseen) || document[id].name == "button")
          clues[id] = Clue::unseen;
      }
    }
  }
  return clues;
}

}  // namespace crawler
