#include "crawler/text/clues.h"

#include <string>
#include <unordered_map>

#include "crawler/text/grid.h"
#include "crawler/web/ascii.h"
#include "crawler/web/one_of.h"

namespace crawler::inline text {
namespace {

enum class Word : uint8_t {
  other,
  subject,
  body,
  detail,
  furniture,
  navigation,
  comments,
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
    give(Word::detail,
         "banner promo promotion notification social follow likes more readmore newsletter "
         "subscribe subscription signup login paywall donate cta popup modal overlay tooltip "
         "rollover byline author authors bio dateline date timestamp meta metadata postmeta tags "
         "taglist categories caption credit credits copyright disclaimer gallery slideshow slider "
         "carousel");
    give(
        Word::furniture,
        "ad ads advert advertisement advertising adsense sponsor sponsored outbrain taboola dfp "
        "werbung anzeige sidebar rail ticker share shares sharing sharedaddy sharebar sociable "
        "addthis related relatedposts recommended recommendations recirc trending popular teasers");
    give(Word::navigation,
         "nav navi navbar navigation navheader navfooter subnav topnav sidenav menu breadcrumb "
         "breadcrumbs pagination pager paging skip toolbar topbar masthead footer");
    give(Word::comments,
         "comment comments commentlist disqus respond kommentar kommentare comentarios "
         "commentaires");
    give(Word::intrusion, "cookie cookies consent gdpr");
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
    if (word == Word::detail) clue = std::max(clue, Clue::detail);
    if (word == Word::furniture) clue = std::max(clue, Clue::furniture);
    if (word == Word::navigation) clue = std::max(clue, Clue::navigation);
    if (word == Word::comments) clue = std::max(clue, Clue::comments);
    if (word == Word::intrusion) clue = Clue::intrusion;
    // A post that is quoted.
    if (word == Word::embed && (clue == Clue::detail || clue == Clue::furniture)) return Clue::none;
    last = word;
  }
  return clue;
}

bool has_any(std::string_view text, std::initializer_list<std::string_view> pieces) {
  return std::ranges::any_of(pieces, [&](std::string_view piece) { return text.contains(piece); });
}

class Reader {
 public:
  Reader(const Document& document, Hiding hiding)
      : document_(document),
        hiding_(hiding),
        links_before_(document.size() + 1),
        holds_words_(document.size()) {
    for (NodeId id = 0; id < document.size(); ++id) {
      const Node& node = document[id];
      links_before_[id + 1] = links_before_[id] + (node.name == "a" ? 1 : 0);
      if (std::ranges::any_of(node.text, is_ascii_alpha) || trim(node.text).size() > 8)
        holds_words_[node.parent] = 1;
    }
  }

  // Call it in the order of the page.
  Clue clue_of(NodeId id) {
    const Node& node = document_[id];
    if (node.is(Node::unseen)) return Clue::unseen;
    if (node.is_text() || node.is_named("html", "body")) return Clue::none;
    if (hiding_ == Hiding::noted && is_hidden(id)) return Clue::hidden;
    const bool is_main = node.name == "main" || node["role"] == "main";
    if (is_main || node.is_named("article", "section"))
      content_end_ = std::max(content_end_, node.end);
    if (is_main) return Clue::none;
    if (node["itemprop"] == "articleBody") return Clue::content;

    // Within code, data and sentences, a class such as "comment" or "date" describes the content.
    if (id < literal_end_)
      return node.name == "button" && id < code_end_ ? Clue::unseen
             : node["aria-hidden"] == "true"         ? Clue::detail
                                                     : Clue::none;
    if (node.is(Node::preformatted)) code_end_ = node.end;
    const bool is_in_a_sentence = !node.is(Node::block) && holds_words_[node.parent] != 0 &&
                                  links_in(id) < 2 && node["aria-hidden"] != "true";
    if (node.is(Node::code | Node::preformatted) || is_in_a_sentence ||
        (node.name == "button" && document_[node.parent].is(Node::heading))) {
      if (node.is(Node::code | Node::preformatted)) literal_end_ = node.end;
      return Clue::none;
    }
    if (node.name == "table" && !grid_of(document_, id).rows.empty()) literal_end_ = node.end;
    return std::max(by_role(id), by_names(id));
  }

 private:
  uint32_t links_in(NodeId id) const {
    return links_before_[document_[id].end] - links_before_[id];
  }

  bool is_hidden(NodeId id) const {
    const Node& node = document_[id];
    if (node["role"] == "tabpanel" || (id + 1 < node.end && document_[id + 1].name == "math"))
      return false;
    if (const auto hidden = node.find("hidden")) return *hidden != "until-found";
    if (node.name == "noscript" || (node.name == "dialog" && !node.find("open"))) return true;
    if (has_any(node["class"], {"sr-only", "visually-hidden", "visuallyhidden",
                                "screen-reader-text", "headerlink", "editsection", "linenos"})) {
      return !node.is(Node::block) || node.name == "td" || node.end - id < 4;
    }
    std::string style = ascii_lower(node["style"]);
    std::erase(style, ' ');
    return has_any(style, {"display:none", "visibility:hidden"});
  }

  Clue by_role(NodeId id) const {
    const Node& node = document_[id];
    const std::string_view role = node["role"];
    if (equals_any(role, {"dialog", "alertdialog"})) return Clue::intrusion;
    if (node.is_named("nav", "footer", "search") ||
        equals_any(role, {"navigation", "banner", "contentinfo", "search", "menu", "toolbar"}))
      return Clue::navigation;
    const bool is_a_note = role.starts_with("doc-") || role == "note" ||
                           has_any(node["class"], {"note", "tip", "caution", "warning", "danger",
                                                   "admonition", "callout"});
    const bool heads_the_site =
        id >= content_end_ && (node.name == "header" || node["id"] == "header");
    if ((node.name == "aside" && !is_a_note) || role == "complementary" || heads_the_site)
      return Clue::furniture;
    return node.is_named("button", "figcaption", "form") || node["aria-hidden"] == "true"
               ? Clue::detail
               : Clue::none;
  }

  Clue by_names(NodeId id) const {
    const Node& node = document_[id];
    // The id of a section or a definition is made of its subject, such as "date-objects".
    const std::string_view own = node["id"];
    const bool is_named_by_topic =
        std::ranges::count(own, '-') >= 3 || node.is(Node::heading) ||
        node.is_named("dt", "a", "span", "p", "li") ||
        ((node.name == "section" || has_any(node["class"], {"sect"})) && own != "comments");
    Clue clue = Clue::none;
    for (std::string_view names : {node["class"], is_named_by_topic ? "" : own}) {
      while (!(names = trim(names)).empty()) {
        const std::string_view name = take_word(names);
        // Page builders call every part of an article a widget of theirs.
        const Clue named = name == "hidden"             ? Clue::detail
                           : name.starts_with("widget") ? Clue::furniture
                                                        : clue_of_name(name);
        const bool is_a_bill_of_fare =
            named == Clue::navigation && links_in(id) == 0 && has_any(name, {"menu"});
        if (!is_a_bill_of_fare) clue = std::max(clue, named);
      }
    }
    return clue;
  }

  const Document& document_;
  const Hiding hiding_;
  std::vector<uint32_t> links_before_;
  std::vector<uint8_t> holds_words_;  // as its own children
  // Of the element of each sort that the reading is in.
  NodeId content_end_ = 0;
  NodeId literal_end_ = 0;
  NodeId code_end_ = 0;
};

}  // namespace

std::vector<Clue> clues_of(const Document& document, Hiding hiding) {
  Reader reader(document, hiding);
  std::vector<Clue> clues(document.size());
  for (NodeId id = 0; id < document.size(); ++id) clues[id] = reader.clue_of(id);
  return clues;
}

}  // namespace crawler::inline text
