#include "crawler/web/html/detail_collector.h"

#include <utility>

#include "crawler/web/html/character_references.h"
#include "crawler/web/html/guards.h"
#include "crawler/web/html/raw_text.h"
#include "crawler/web/html/utf8.h"

namespace crawler::inline web {
namespace {

// Room for a label of the greatest length that is written wholly in character references.
constexpr std::size_t max_raw_label_bytes = 8 * max_label_bytes;

}  // namespace

void DetailCollector::start(Wanted wanted) {
  wanted_ = wanted;
  for (std::string* buffer : {&raw_, &decoded_, &raw_text_, &text_}) clear_and_trim(*buffer);
  clear_and_trim(labels_);
  clear_and_trim(id_pieces_);
  clear_and_trim(ids_);
  labels_.emplace_back();
  open_label_ = 0;
  has_more_ids_ = false;
}

DetailCollector::Piece DetailCollector::keep(std::string_view bytes) {
  if (raw_.size() + bytes.size() > max_detail_bytes) return {};
  const auto offset = static_cast<std::uint32_t>(raw_.size());
  raw_ += bytes;
  return {offset, static_cast<std::uint32_t>(bytes.size())};
}

std::uint32_t DetailCollector::add_label(const Tag& link) {
  const auto value = [&](Attribute name) {
    return keep(link[name].value_or("").substr(0, max_raw_label_bytes));
  };
  const auto number = static_cast<std::uint32_t>(labels_.size());
  const bool is_control =
      wanted_.controls && (link.element() == Element::a || link.element() == Element::area);
  labels_.push_back(
      {value(Attribute::alt), value(Attribute::rel), is_control ? guard_of_link(link) : ""});
  if (link.element() == Element::a) {
    open_label_ = number;
    open_text_.clear();
    open_tooltip_.clear();
    open_icon_guard_ = {};
  }
  return number;
}

void DetailCollector::start_tag(const Tag& tag) {
  if (wanted_.ids) {
    add_id(tag[Attribute::id]);
    if (tag.element() == Element::a) add_id(tag[Attribute::name]);
  }
  part_words(tag.element());
  if (open_label_ != 0) add_to_open_label(tag);
}

void DetailCollector::add_to_open_label(const Tag& tag) {
  if (wanted_.controls) {
    if (open_icon_guard_.empty()) open_icon_guard_ = guard_of_icon(tag);
    if (open_tooltip_.empty()) {
      append_collapsing_spaces(open_tooltip_, tag[Attribute::tooltip].value_or(""),
                               max_raw_label_bytes);
    }
  }
  if (const auto alt = tag[Attribute::alt]) {
    append_collapsing_spaces(open_text_, *alt, max_raw_label_bytes);
    append_collapsing_spaces(open_text_, " ", max_raw_label_bytes);
  }
}

void DetailCollector::add_id(std::optional<std::string_view> id) {
  if (!id || id->empty()) return;
  const Piece piece = id_pieces_.size() < max_links_per_page ? keep(*id) : Piece();
  if (piece.size == 0) {
    has_more_ids_ = true;
  } else {
    id_pieces_.push_back(piece);
  }
}

void DetailCollector::end_tag(Element element) {
  if (element == Element::a && open_label_ != 0) {
    Label& label = labels_[std::exchange(open_label_, 0)];
    // Beside a text, an icon may be a button of its own within the link.
    const bool has_text = !trim(open_text_).empty();
    label.text = keep(has_text ? open_text_ : open_tooltip_);
    if (!has_text && label.guard.empty()) label.guard = open_icon_guard_;
  }
  part_words(element);
}

void DetailCollector::part_words(Element element) {
  if (has_trait(element, phrase)) return;
  if (open_label_ != 0) append_collapsing_spaces(open_text_, " ", max_raw_label_bytes);
  if (raw_text_.ends_with(' ')) raw_text_.pop_back();
  if (!raw_text_.empty() && raw_text_.back() != '\n') raw_text_ += '\n';
}

void DetailCollector::add_text(std::string_view bytes) {
  if (open_label_ != 0) append_collapsing_spaces(open_text_, bytes, max_raw_label_bytes);
  if (!wanted_.text) return;
  while (raw_text_.ends_with('\n') && !bytes.empty() && is_ascii_space(bytes[0])) {
    bytes.remove_prefix(1);
  }
  append_collapsing_spaces(raw_text_, bytes, SIZE_MAX);
}

void DetailCollector::finish(const Charset& charset, Transcoder& transcoder, ScannedPage& page) {
  end_tag(Element::a);
  std::string utf8;
  std::string unescaped;
  const auto decode = [&](std::string_view raw, TextPlace place) -> std::string_view {
    if (plain_until(raw) == raw.size()) return raw;
    utf8.clear();
    unescaped.clear();
    transcoder.append_utf8(utf8, raw, charset);
    append_unescaped(unescaped, utf8, place);
    return unescaped;
  };
  const auto settle = [&](Piece& piece, TextPlace place, bool is_label) {
    std::string_view text = decode(std::string_view(raw_).substr(piece.offset, piece.size), place);
    if (is_label) text = trim(first_bytes(text, max_label_bytes));
    piece = {static_cast<std::uint32_t>(decoded_.size()), static_cast<std::uint32_t>(text.size())};
    decoded_ += text;
    if (is_label) std::replace_if(decoded_.end() - piece.size, decoded_.end(), is_ascii_space, ' ');
  };
  for (Label& label : labels_) {
    settle(label.text, TextPlace::content, true);
    settle(label.rel, TextPlace::attribute, true);
  }
  for (Piece& id : id_pieces_) settle(id, TextPlace::attribute, false);
  for (const Piece& id : id_pieces_) ids_.push_back(decoded(id));
  page.ids = ids_;
  page.has_more_ids = has_more_ids_;
  page.text = text_ = trim(decode(raw_text_, TextPlace::content));
}

LinkLabel DetailCollector::label(std::uint32_t number) const {
  return {decoded(labels_[number].text), decoded(labels_[number].rel), labels_[number].guard};
}

}  // namespace crawler::inline web
