#include "crawler/text/measures.h"

#include "crawler/web/ascii.h"

namespace crawler::inline text {
namespace {

// A character of Chinese, Japanese or Korean says as much as three letters.
float letters_in(std::string_view text) {
  int letters = 0;
  for (const unsigned char byte : text) {
    letters += byte <= ' ' || (byte & 0xC0) == 0x80 ? 0 : byte >= 0xE3 && byte <= 0xED ? 3 : 1;
  }
  return static_cast<float>(letters);
}

bool ends_a_sentence(std::string_view text) {
  for (const std::string_view mark :
       {".", "!", "?", ":", ".\"", "”", "»", "“", "。", "！", "？", "।", "؟"}) {
    if (text.ends_with(mark)) return true;
  }
  return false;
}

// Where a node stands.
struct Place {
  NodeId block = 0;
  bool is_omitted = false;
  bool in_link = false;
  bool in_code = false;
  bool in_contents = false;
  std::string_view last_text;  // of a block
};

}  // namespace

std::vector<Measure> measure(const Document& document, const Omissions& omitted) {
  std::vector<Measure> measures(document.size());
  std::vector<Measure> own(document.size());
  std::vector<Place> places(document.size());
  for (NodeId id = 1; id < document.size(); ++id) {
    const Node& node = document[id];
    Place& place = places[id] = places[node.parent];
    place.is_omitted |= omitted[id] != 0;
    if (place.is_omitted) continue;
    if (node.is(Node::block)) place = {id, false, place.in_link, place.in_code, place.in_contents};
    place.in_code |= node.is(Node::code | Node::preformatted);
    // Links within the page, and those of a table of contents, are the page's own content.
    place.in_contents |= node["class"].starts_with("toc");
    place.in_link |= node.name == "a" && node.find("href") && !place.in_contents &&
                     !(node["href"].starts_with('#') && node["href"].size() > 1);
    const float letters = letters_in(node.text);
    if (letters == 0) continue;
    for (Measure* sum : {&measures[id], &own[place.block]}) {
      sum->text += letters;
      sum->code += place.in_code ? letters : 0;
      sum->links += place.in_link && !place.in_code ? letters : 0;
    }
    if (!place.in_link || places[place.block].last_text.empty())
      places[place.block].last_text = trim(node.text);
  }
  for (NodeId id = document.size(); id-- > 1;) {
    const Node& node = document[id];
    Measure& sum = measures[id];
    const float plain = own[id].text - own[id].links;
    const bool is_data = node.is(Node::preformatted) || node.is_named("td", "th") ||
                         (node.name == "li" && own[id].links == 0);
    const std::string_view ending = places[id].last_text;
    const float least = is_data || places[id].in_contents ? 1.0F
                        : ends_a_sentence(ending)         ? 20.0F
                                                          : 80.0F;
    const bool is_teaser =
        (ending.ends_with("...") || ending.ends_with("…") || ending.ends_with("…]")) &&
        (node.name != "p" || own[id].links > 0) && plain < 400 && !is_data;
    if (plain >= least && plain >= 0.4 * own[id].text && !node.is(Node::heading) && !is_teaser)
      sum.own_prose = plain;
    sum.prose += sum.own_prose;
    Measure& above = measures[node.parent];
    above.text += sum.text;
    above.links += sum.links;
    above.code += sum.code;
    above.prose += sum.prose;
  }
  return measures;
}

}  // namespace crawler::inline text
