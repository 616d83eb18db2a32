#include "crawler/text/chrome.h"

#include <algorithm>

#include "crawler/text/clues.h"
#include "crawler/text/measures.h"
#include "crawler/web/ascii.h"

namespace crawler::inline text {
namespace {

bool is_main(const Node& node) {
  return node.name == "main" || node["role"] == "main";
}

// Its element or its role says what it is, which is surer than a word in a class.
bool is_landmark(const Node& node) {
  return node.is_named("nav", "aside", "header", "footer", "search") || node.find("role") ||
         node["id"] == "header";
}

class ChromeFinder {
 public:
  explicit ChromeFinder(const Document& document)
      : document_(document),
        clues_(clues_of(document, Hiding::ignored)),
        omitted_(document.size()) {
    for (NodeId id = 0; id < document.size(); ++id) omitted_[id] = clues_[id] == Clue::unseen;
    whole_ = measure(document, omitted_);
    for (NodeId id = 1; id < document.size(); ++id) {
      if (whole_[id].text == 0) continue;
      if (is_main(document[id]) && (main_ == 0 || whole_[id].text > whole_[main_].text)) main_ = id;
      if (document[id].name == "h1" && headline_ == 0) headline_ = id;
    }
  }

  Omissions find() {
    for (NodeId id = 1; id < document_.size(); ++id) omitted_[id] |= is_suspect(id) ? 1 : 0;
    rest_ = measure(document_, omitted_);
    // A page that is all navigation has that for its content.
    if (rest_[0].text == 0) return Omissions(document_.size());
    if (rest_[main_].text < rest_[0].text / 2) main_ = 0;
    find_core();

    Omissions chrome(document_.size());
    for (NodeId id = 1; id < document_.size(); ++id) {
      // Amid the content, a note in an aside or a card's footer is content too.
      chrome[id] = is_suspect(id) && (!is_amid_content(id) || leads_elsewhere(id));
    }
    if (main_ != 0) omit_scraps_outside_main(chrome);
    return chrome;
  }

 private:
  bool holds(NodeId outer, NodeId inner) const {
    return outer <= inner && inner < document_[outer].end;
  }

  // Whether it says that it is chrome, and is not a wrapper of the content with a misleading name.
  bool is_suspect(NodeId id) const {
    const Clue clue = clues_[id];
    if (clue != Clue::furniture && clue != Clue::navigation && clue != Clue::intrusion)
      return false;
    if (main_ != 0 && holds(id, main_)) return false;
    const Measure& region = whole_[main_];
    const Measure& own = whole_[id];
    if (main_ != 0 && !holds(main_, id)) return true;
    if (is_landmark(document_[id])) return own.text < region.text;
    return !(headline_ != 0 && holds(id, headline_)) && own.prose <= region.prose / 2;
  }

  bool is_mostly_links(NodeId id) const {
    return whole_[id].links >= whole_[id].text / 2 && whole_[id].text > 0;
  }

  // Links that stand between the content's own words are its author's, such as a table of contents,
  // unless they say that they are a trail or a list of other pages.
  bool leads_elsewhere(NodeId id) const {
    const Node& node = document_[id];
    const auto names_a_trail = [&](std::string_view attribute) {
      return ascii_lower(node[attribute]).find("breadcrumb") != std::string::npos;
    };
    return is_mostly_links(id) &&
           (clues_[id] != Clue::navigation || id < first_text_ || id > last_text_ ||
            names_a_trail("class") || names_a_trail("id") || names_a_trail("aria-label"));
  }

  // The core is the least element that holds all the text that is not suspect, or its article.
  void find_core() {
    for (NodeId id = main_; id < document_[main_].end; ++id) {
      if (!document_[id].is_text() || rest_[id].text == 0) continue;
      if (first_text_ == 0) first_text_ = id;
      last_text_ = id;
    }
    for (core_ = first_text_; !holds(core_, last_text_);) core_ = document_[core_].parent;
    for (NodeId id = core_; id > main_; id = document_[id].parent) {
      if (document_[id].name == "article" || clues_[id] == Clue::content) core_ = id;
    }
  }

  bool is_amid_content(NodeId id) const {
    if (!holds(core_, id)) return false;
    if (main_ != 0 || document_[core_].name == "article") return true;
    // Here the core may be the whole page, with its sidebars.
    const Node& node = document_[id];
    const Node& parent = document_[node.parent];
    if (parent.is_named("article", "section", "blockquote", "figure", "li")) return true;
    if (parent.name == "body" && is_landmark(node)) return false;
    return (first_text_ < id && id < last_text_) ||
           (node.parent != core_ && rest_[node.parent].text > 0);
  }

  // Outside `main` only sentences, data, headlines and comments count.
  void omit_scraps_outside_main(Omissions& chrome) const {
    for (NodeId id = 1; id < document_.size();) {
      const Node& node = document_[id];
      const bool counts = id == main_ || is_main(node) || node.is_named("h1", "article") ||
                          clues_[id] == Clue::comments || rest_[id].own_prose > 0;
      if (!counts && node.end == id + 1) chrome[id] = 1;
      id = counts && (id == main_ || !holds(id, main_) || node.name == "article") ? node.end
                                                                                  : id + 1;
    }
  }

  const Document& document_;
  const std::vector<Clue> clues_;
  Omissions omitted_;
  std::vector<Measure> whole_;  // of all that is text
  std::vector<Measure> rest_;   // of what is not suspect
  // Each is 0 if the page has none.
  NodeId main_ = 0;
  NodeId headline_ = 0;
  NodeId core_ = 0;
  NodeId first_text_ = 0;
  NodeId last_text_ = 0;
};

}  // namespace

Omissions chrome_of(const Document& document) {
  return ChromeFinder(document).find();
}

}  // namespace crawler::inline text
