#include "crawler/text/main_content.h"

#include <re2/re2.h>

#include <algorithm>

#include "crawler/text/clues.h"
#include "crawler/text/grid.h"
#include "crawler/text/measures.h"
#include "crawler/web/ascii.h"

namespace crawler::inline text {
namespace {

// Furniture that holds this much of the prose is a wrapper with a misleading name.
constexpr double share_of_a_wrapper = 0.5;
// A child that holds this much of the prose is the content, and its siblings are not.
constexpr double share_of_the_body = 0.7;

// A longer text that names a sum is a sentence, and is judged as one.
constexpr float longest_price = 30;

bool is_a_price(std::string_view text) {
  static const RE2 price(
      R"((\p{Sc}|\b(USD|EUR|GBP|CHF))[\s\pZ]*\d|\d[\s\pZ]*(\p{Sc}|(USD|EUR|GBP|CHF)\b))");
  return RE2::PartialMatch(text, price);
}

bool ends_a_question(std::string_view text) {
  text = trim(text);
  return text.ends_with('?') || text.ends_with("？") || text.ends_with("؟") || text.contains("? ");
}

class Finder {
 public:
  Finder(const Document& document, std::string_view title)
      : document_(document), title_(title), clues_(clues_of(document)), omitted_(document.size()) {}

  Content find() {
    const NodeId headline = headline_ = omit_by_clues();
    omit_other_articles(headline);
    const Omissions by_clues = omitted_;
    NodeId root = landmark();
    if (!is_reference(root)) {
      root = narrowed(best_container());
      omit_links_within(root);
      trim_ends(root);
    }
    keep_only(root, headline);
    if (headline != 0) {
      restore_question(root, by_clues);
      restore_prices(root, by_clues);
    }
    return {std::move(omitted_), headline};
  }

 private:
  bool holds(NodeId outer, NodeId inner) const {
    return outer <= inner && inner < document_[outer].end;
  }

  // Returns the headline, which is often in a header that goes.
  NodeId omit_by_clues() {
    const auto omit_from = [&](Clue weakest) {
      for (NodeId id = 0; id < document_.size(); ++id) omitted_[id] = clues_[id] >= weakest;
      measures_ = measure(document_, omitted_);
    };
    omit_from(Clue::comments);
    if (measures_[0].prose < least_prose) {
      // A forum's thread, or a page that a script unveils.
      const std::vector<Measure> without = measures_;
      omit_from(Clue::unseen);
      // The notices that scripts show are short.
      if (without[0].text > 0 && measures_[0].prose < 4 * least_prose + 8 * without[0].prose)
        omit_from(Clue::comments);
    }
    const NodeId headline = find_headline();
    const NodeId densest = densest_parent();
    for (NodeId id = 0; id < document_.size(); ++id) {
      const bool is_wrapper = holds(id, densest) && measures_[id].prose >= least_prose;
      if (clues_[id] == Clue::navigation) omitted_[id] = !is_wrapper;
      if (clues_[id] != Clue::detail && clues_[id] != Clue::furniture) continue;
      const bool has_most_prose =
          measures_[id].prose > std::max(least_prose, share_of_a_wrapper * measures_[0].prose) &&
          document_[id].name != "aside";
      omitted_[id] = !is_wrapper && !has_most_prose && !holds_code_or_data(id);
    }
    const float all_prose = measures_[0].prose;
    measures_ = measure(document_, omitted_);
    if (measures_[0].prose == 0 && all_prose >= 4 * least_prose) omit_from(Clue::navigation);
    if (measures_[0].text == 0) omit_from(Clue::unseen);
    return headline;
  }

  bool holds_code_or_data(NodeId root) const {
    for (NodeId id = root; id < document_[root].end; ++id) {
      if (measures_[id].text == 0) continue;
      if (document_[id].is(Node::preformatted) ||
          (document_[id].is(Node::block) && grid_of(document_, id).has_header))
        return true;
    }
    return false;
  }

  // Beside the article that has the headline, other articles are teasers.
  void omit_other_articles(NodeId headline) {
    NodeId own = headline;
    while (own != 0 && document_[own].name != "article") own = document_[own].parent;
    if (own == 0 || measures_[own].prose < 3 * least_prose) return;
    for (NodeId id = 0; id < document_.size(); ++id) {
      if (document_[id].name == "article" && !holds(id, own) && !holds(own, id)) omitted_[id] = 1;
    }
    measures_ = measure(document_, omitted_);
  }

  // The element with the most prose close beneath it.
  NodeId densest_parent() const {
    std::vector<double> scores(document_.size());
    for (NodeId id = 1; id < document_.size(); ++id) {
      const NodeId parent = document_[id].parent;
      scores[id] += measures_[id].own_prose * 0.5;
      scores[parent] += measures_[id].own_prose;
      scores[document_[parent].parent] += measures_[id].own_prose * 0.5;
    }
    std::vector<double> weights(document_.size(), 1);
    for (NodeId id = 1; id < document_.size(); ++id) {
      const Node& node = document_[id];
      weights[id] = weights[node.parent];
      if (clues_[id] >= Clue::detail)
        weights[id] *= node.is_named("nav", "footer", "aside") ? 0.1 : 0.5;
      scores[id] *= weights[id] * (clues_[id] == Clue::content ? 2 : 1);
    }
    return static_cast<NodeId>(std::ranges::max_element(scores) - scores.begin());
  }

  // The page's one `main`, if it has most of the text.
  NodeId landmark() const {
    NodeId found = 0;
    for (NodeId id = 1; id < document_.size(); ++id) {
      if ((document_[id].name == "main" || document_[id]["role"] == "main") &&
          measures_[id].text > 0 && 2 * measures_[id].prose >= measures_[0].prose)
        found = id;
    }
    return found;
  }

  // A manual's page, where lists of links and single words are content. So they are on a page that
  // has nothing else.
  bool is_reference(NodeId root) const {
    const Measure& all = measures_[root];
    return all.prose < least_prose ||
           (root != 0 && (all.code > 0.02 * all.text || holds_code_or_data(root) ||
                          all.prose < 0.1 * all.text)) ||
           all.code > 0.1 * all.text;
  }

  NodeId best_container() const {
    NodeId best = 0;
    for (NodeId id = 1; id < document_.size(); ++id) {
      if (document_[id].is(Node::block) && measures_[id].worth() >= measures_[best].worth())
        best = id;
    }
    while (best != 0 && is_part_of_a_flow(best)) best = document_[best].parent;
    return best;
  }

  bool is_part_of_a_flow(NodeId id) const {
    const Node& node = document_[id];
    return !node.is(Node::block) || node.is(Node::heading | Node::preformatted) ||
           node.is_named("p", "ul", "ol", "li", "dl", "dd", "blockquote", "table", "tbody", "tr");
  }

  NodeId narrowed(NodeId root) const {
    for (NodeId at = root;;) {
      NodeId heaviest = 0;
      document_.for_each_child(at, [&](NodeId id) {
        if (measures_[id].prose >= share_of_the_body * measures_[root].prose) heaviest = id;
      });
      if (heaviest == 0 || goes_on_beside(heaviest))
        return is_part_of_a_flow(at) ? flow_around(at) : at;
      at = heaviest;
    }
  }

  NodeId flow_around(NodeId id) const {
    while (id != 0 && is_part_of_a_flow(id)) id = document_[id].parent;
    return id;
  }

  static std::string_view first_class(const Node& node) {
    std::string_view classes = trim(node["class"]);
    return take_word(classes);
  }

  bool is_within_a_landmark(NodeId id) const {
    while (id != 0 && !document_[id].is_named("main", "article")) id = document_[id].parent;
    return id != 0;
  }

  // Whether the text that an element holds continues in its siblings.
  bool goes_on_beside(NodeId body) const {
    const Node& node = document_[body];
    if (clues_[body] == Clue::content && clues_[node.parent] != Clue::content) return false;
    bool goes_on = measures_[node.parent].own_prose > 0;
    document_.for_each_child(node.parent, [&](NodeId id) {
      const Node& other = document_[id];
      if (id == body || measures_[id].text == 0) return;
      const bool is_alike = other.name == node.name && first_class(other) == first_class(node) &&
                            (!node["class"].empty() || node.name == "section");
      // The question before its answer, the ingredients before the method.
      const bool leads_up = headline_ != 0 && headline_ < other.end && id < body &&
                            holds(node.parent, headline_) && is_within_a_landmark(body);
      const bool is_a_section = other.name == "section" && is_within_a_landmark(body) &&
                                measures_[id].prose > measures_[id].text / 2;
      goes_on |=
          (measures_[id].prose > 0 && (is_alike || leads_up || is_a_section ||
                                       other.is_named("p", "blockquote", "ul", "ol", "dl"))) ||
          other.name == "table" || holds_code_or_data(id);
    });
    return goes_on;
  }

  bool prose_follows(NodeId id) const {
    NodeId next = document_[id].end;
    const NodeId end = document_[document_[id].parent].end;
    while (next < end && measures_[next].text == 0) next = document_[next].end;
    return next < end && measures_[next].prose > 0;
  }

  void omit_links_within(NodeId root) {
    for (NodeId id = root + 1; id < document_[root].end; ++id) {
      const Node& node = document_[id];
      const Measure& all = measures_[id];
      if (node.is(Node::block) && !grid_of(document_, id).rows.empty()) {
        id = node.end - 1;
        continue;
      }
      if (!node.is(Node::block) ||
          node.is_named("li", "td", "th", "tr", "tbody", "thead", "dt", "dd"))
        continue;
      // The link to another article has that one's headline, and no prose beneath it.
      const bool is_a_step = node.name == "p" && all.links < 30 && all.links < all.text;
      if (all.links > 0.6 * all.text && all.prose < 0.3 * all.text && !is_a_step &&
          !(node.is(Node::heading) && prose_follows(id)))
        omitted_[id] = 1;
    }
  }

  // Bylines, dates and buttons stand before the first paragraph and after the last.
  void trim_ends(NodeId root) {
    NodeId first = 0;
    NodeId last = 0;
    for (NodeId id = root; id < document_[root].end;
         id = omitted_[id] != 0 ? document_[id].end : id + 1) {
      if (omitted_[id] != 0 || measures_[id].own_prose == 0) continue;
      if (first == 0) first = id;
      last = std::max(last, document_[id].end);
    }
    for (NodeId id = root + 1; id < document_[root].end; ++id) {
      const Node& node = document_[id];
      if (node.end > first && id < last) continue;
      if (node.is(Node::preformatted) ||
          node.is_named("table", "ul", "ol", "dl", "p", "blockquote") ||
          !grid_of(document_, id).rows.empty() || (node.is(Node::heading) && id < first)) {
        id = node.end - 1;
      } else if (node.is_text() || node.is(Node::heading)) {
        omitted_[id] = 1;
      }
    }
  }

  NodeId find_headline() const {
    const std::string title = letters_of(title_);
    for (NodeId id = 1; id < document_.size(); ++id) {
      if (!document_[id].is_named("h1", "h2") || measures_[id].text == 0) continue;
      const std::string words = letters_of(text_of(document_, id));
      if (3 * words.size() > title.size() && title.contains(words)) return id;
    }
    return 0;
  }

  static std::string letters_of(std::string_view text) {
    std::string letters = ascii_lower(text);
    std::erase_if(letters, [](char c) {
      return static_cast<unsigned char>(c) < 0x80 && !is_ascii_alphanumeric(c);
    });
    return letters;
  }

  void keep_only(NodeId root, NodeId headline) {
    for (NodeId id = 1; id < document_.size(); ++id) {
      if (holds(id, root) || (headline != 0 && holds(id, headline))) {
        omitted_[id] = 0;
      } else if (!holds(root, id) && (headline == 0 || !holds(headline, id))) {
        omitted_[id] = 1;
      }
    }
  }

  // What stands between the headline and the body is the question that the body answers, if it or
  // the headline asks something. Beside a much longer answer it would not count as content.
  void restore_question(NodeId root, const Omissions& by_clues) {
    std::vector<NodeId> blocks;
    const bool headline_asks = ends_a_question(text_of(document_, headline_));
    bool asks = false;
    for (NodeId id = document_[headline_].end; id < root; ++id) {
      const Measure& all = measures_[id];
      if (holds(id, root)) continue;
      const auto is_block = [](const Node& node) { return node.is(Node::block); };
      if (all.text == 0 || document_.any_below(id, is_block)) continue;
      const bool is_question =
          document_[id].is(Node::block) && ends_a_question(text_of(document_, id));
      if (all.links < all.text / 2 && (all.prose > 0 || is_question)) {
        blocks.push_back(id);
        asks |= headline_asks || is_question;
      }
      id = document_[id].end - 1;
    }
    if (!asks) return;
    for (const NodeId id : blocks) restore(id, by_clues);
  }

  // A price is too short for prose. It counts within the element that holds the headline and the
  // body.
  void restore_prices(NodeId root, const Omissions& by_clues) {
    NodeId item = root;
    while (!holds(item, headline_)) item = document_[item].parent;
    // On a whole page, what follows the body may be about anything.
    const NodeId end = document_[document_[item].is_named("html", "body") ? root : item].end;
    for (NodeId id = document_[headline_].end; id < end; ++id) {
      const Node& node = document_[id];
      const Measure& all = measures_[id];
      if (all.text == 0 || all.text > longest_price || all.links > 0) continue;
      if (!is_in_a_teaser(id, item) &&
          is_a_price(node.is_text() ? std::string(node.text) : text_of(document_, id)))
        restore(id, by_clues);
      id = node.end - 1;
    }
  }

  // Beside a link that has more to say, a price is another item's.
  bool is_in_a_teaser(NodeId id, NodeId item) const {
    const NodeId parent = document_[id].parent;
    return parent != item && !holds(parent, headline_) &&
           measures_[parent].links > measures_[parent].prose;
  }

  void restore(NodeId part, const Omissions& by_clues) {
    for (NodeId id = part; id < document_[part].end; ++id) omitted_[id] = by_clues[id];
    for (NodeId id = document_[part].parent; omitted_[id] != 0; id = document_[id].parent) {
      // Its other children were left out with it, and must stay so.
      document_.for_each_child(
          id, [&](NodeId child) { omitted_[child] |= holds(child, part) ? 0 : 1; });
      omitted_[id] = 0;
    }
  }

  const Document& document_;
  const std::string_view title_;
  const std::vector<Clue> clues_;
  Omissions omitted_;
  std::vector<Measure> measures_;
  NodeId headline_ = 0;
};

}  // namespace

Content main_content(const Document& document, std::string_view title) {
  return Finder(document, title).find();
}

Content whole_page(const Document& document) {
  Content content{Omissions(document.size())};
  for (NodeId id = 0; id < document.size(); ++id) {
    content.omitted[id] = document[id].is(Node::unseen);
  }
  return content;
}

}  // namespace crawler::inline text
