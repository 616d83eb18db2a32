// Stands in for the tree builder: steers the tokenizer, and hands its tags to a collector.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "crawler/web/html/content_type.h"
#include "crawler/web/html/page_collector.h"
#include "crawler/web/html/tag_index.h"
#include "crawler/web/html/tokenizer.h"
#include "crawler/web/html/tree_context.h"

namespace crawler::inline web {

// Where only a tree could tell text from markup, as in <svg><style>, the page is read both ways
// until the two readings agree again, mostly at the end tag. Either alone could lose links: the
// one takes them for text, and the other may see a comment or a quote open and never close.
class MarkupReader {
 public:
  explicit MarkupReader(PageCollector& collector) : collector_(collector) {}

  void start(Syntax syntax);

  // Takes bytes in which ASCII stands for itself. Returns what is left after the tag at which the
  // collector asked for a pause, if it did.
  std::string_view read(std::string_view bytes);

 private:
  // Bounds the work for each byte. With this many under way, a doubtful element is read as markup.
  static constexpr std::size_t max_readings = 8;

  struct Reading {
    Tokenizer tokenizer;
    TreeContext context;
    bool in_title = false;
    bool in_style = false;
  };

  // Each consumes some of the input.
  void read_indexed(std::string_view& input);
  void read_in_step(std::string_view& input);
  void read_token(Reading& reading, std::string_view& input);

  bool can_skip_tags() const;
  void on_start_tag(Reading& reading);
  void on_open_cdata(Reading& reading);
  Reading* fork(const Reading& reading);
  void merge_readings();

  PageCollector& collector_;
  DetailCollector* details_ = nullptr;  // if any are wanted
  Syntax syntax_ = Syntax::html;
  std::array<Reading, max_readings> readings_;
  std::size_t reading_count_ = 1;
  TagIndex index_;
};

}  // namespace crawler::inline web
