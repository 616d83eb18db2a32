// Gathers what the readers of a crawl want, and the crawl itself does not: the links' labels, the
// ids and the text. Like the page's collector it keeps raw bytes until the charset is known.
#pragma once

#include <string>
#include <vector>

#include "crawler/web/html/page_scanner.h"
#include "crawler/web/html/tag.h"
#include "crawler/web/html/transcoder.h"

namespace crawler::inline web {

// They count on any element.
inline constexpr AttributeSet detail_attributes =
    set_of(Attribute::id, Attribute::name, Attribute::rel, Attribute::alt);

class DetailCollector {
 public:
  void start(Wanted wanted);
  // If not, the reader may skip to the next link.
  bool needs_every_token() const {
    return wanted_.ids || wanted_.text || wanted_.controls || open_label_ != 0;
  }

  // Returns the label's number, or 0 for the empty one. An `a` takes the text that follows it.
  std::uint32_t add_label(const Tag& link);
  void start_tag(const Tag& tag);
  void end_tag(Element element);
  void add_text(std::string_view bytes);

  // Sets the page's ids and text.
  void finish(const Charset& charset, Transcoder& transcoder, ScannedPage& page);
  // After finish().
  LinkLabel label(std::uint32_t number) const;

 private:
  // Of raw_, and after finish() of decoded_.
  struct Piece {
    std::uint32_t offset = 0;
    std::uint32_t size = 0;
  };
  struct Label {
    Piece text;
    Piece rel;
    std::string_view guard;
  };

  Piece keep(std::string_view bytes);
  void add_to_open_label(const Tag& tag);
  void add_id(std::optional<std::string_view> id);
  void part_words(Element element);
  std::string_view decoded(Piece piece) const { return {&decoded_[piece.offset], piece.size}; }

  Wanted wanted_;
  std::string raw_;
  std::string decoded_;
  std::vector<Label> labels_;
  std::uint32_t open_label_ = 0;
  std::string open_text_;
  std::string open_tooltip_;
  std::string_view open_icon_guard_;
  std::vector<Piece> id_pieces_;
  std::vector<std::string_view> ids_;
  bool has_more_ids_ = false;
  std::string raw_text_;
  std::string text_;
};

}  // namespace crawler::inline web
