// The HTML standard's tokenizer, cut down to what decides where tags are and what they hold.
#pragma once

#include <cstdint>
#include <string_view>

#include "crawler/web/html/tag.h"

namespace crawler::inline web {

// The first four after `none` end with a ">".
enum class Token : std::uint8_t {
  none,  // the input ran out
  start_tag,
  end_tag,
  open_cdata,  // "<![CDATA[...>": over if it is a comment, as in HTML, but not if it is a section
  comment,     // or a doctype, or anything else that is passed over
  text_end,    // "</name" was just read, and closes the text of begin_text()
  text,        // all that was just read is text, if report_text() asked for it
  less_than,   // likewise: the "<" before began no tag
};

// Can stop and go on at any byte, and never looks back into an earlier input.
class Tokenizer {
 public:
  // Removes the next token from the input, and the text before it.
  Token next(std::string_view& input);

  // The tag of the last start_tag or end_tag.
  const Tag& tag() const { return tag_; }

  // `also_kept` are attributes that are wanted on every element.
  void reset(AttributeSet also_kept = 0) {
    state_ = State::data;
    tag_.also_keep(also_kept);
  }

  void report_text(bool wanted) { reports_text_ = wanted; }

  // The switches that the standard leaves to the tree builder.
  void begin_text(Element element);
  void begin_cdata() { begin_section(State::cdata); }

  bool between_tags() const { return state_ == State::data; }

  // Given that both have just read a ">": whether they will read all that follows alike.
  bool agrees_with(const Tokenizer& other) const;

  // The last 16 bytes of a name in lower case, which is as many as any in the vocabulary has.
  using PackedName = unsigned __int128;

 private:
  // Grouped by the function that reads them; next() relies on the order.
  enum class State : std::uint8_t {
    data,
    tag_open,
    end_tag_open,
    tag_name,
    before_attribute,
    attribute_name,
    after_attribute_name,
    before_value,
    quoted_value,
    unquoted_value,
    self_closing,
    declaration,
    bogus_comment,
    comment,
    cdata_or_comment,
    cdata,
    text,
    text_less_than,
    text_tag_name,
    script_escape_start,
    plaintext,
  };
  // In a script, "<!--" escapes, and "<script" after that hides the next "</script".
  enum class Escape : std::uint8_t { none, single, twice };

  // Each reads from `at`, which is before `end`, and returns `none` if it completed no token.
  Token read_tag_open(const char*& at, const char* end);
  Token read_tag(const char*& at, const char* end);
  Token read_declaration(const char*& at);
  Token read_section(const char*& at, const char* end);
  Token read_text(const char*& at, const char* end);
  Token read_text_tag(const char*& at, const char* end);

  void begin_tag(Token kind);
  void begin_section(State state);
  Token end_token(Token token);

  PackedName name_ = 0;
  State state_ = State::data;
  Token tag_kind_ = Token::start_tag;
  Attribute attribute_ = Attribute::other;  // `other` while its value is not wanted
  char quote_ = '"';
  bool reports_text_ = false;
  Element text_element_ = Element::other;
  Escape escape_ = Escape::none;
  std::uint8_t dashes_ = 0;        // how many end the escaped script so far, up to two
  std::uint8_t matched_ = 0;       // bytes read of a keyword, or of a section up to three
  std::uint32_t section_end_ = 0;  // the last bytes of a comment or CDATA section
  std::string_view keyword_;
  Tag tag_;
};

}  // namespace crawler::inline web
