#include "crawler/web/html/tokenizer.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "crawler/web/ascii.h"
#include "crawler/web/html/guards.h"

namespace crawler::inline web {
namespace {

using PackedName = Tokenizer::PackedName;

constexpr PackedName pack(std::string_view name) {
  PackedName packed = 0;
  for (const char c : name) packed = packed << 8 | static_cast<unsigned char>(c);
  return packed;
}

// A hash table, built by the compiler, from names to an enumeration that ends in `other`.
template <class Id>
class NameTable {
 public:
  template <class NameOf>
  constexpr explicit NameTable(NameOf name_of) {
    ids_.fill(Id::other);
    for (std::size_t id = 0; id < names_.size(); ++id) {
      names_[id] = pack(name_of(id));
      std::uint8_t slot = slot_of(names_[id]);
      while (ids_[slot] != Id::other) ++slot;
      ids_[slot] = static_cast<Id>(id);
    }
  }

  Id find(PackedName name) const {
    std::uint8_t slot = slot_of(name);
    while (ids_[slot] != Id::other && names_[static_cast<std::size_t>(ids_[slot])] != name) ++slot;
    return ids_[slot];
  }

 private:
  static constexpr std::uint8_t slot_of(PackedName name) {
    return static_cast<std::uint64_t>(name) * 0x9E3779B97F4A7C15 >> 56;
  }

  std::array<PackedName, static_cast<std::size_t>(Id::other)> names_{};
  std::array<Id, 256> ids_{};
};

constexpr NameTable<Element> elements([](std::size_t id) { return element_facts[id].name; });
constexpr NameTable<Attribute> attributes([](std::size_t id) { return attribute_names[id]; });

// Not inlined, so that the loop over a tag stays as small for scans that want no controls.
[[gnu::noinline]] Attribute find_control_attribute(PackedName name) {
  std::array<char, sizeof(PackedName)> bytes{};
  std::size_t start = bytes.size();
  for (; name != 0; name >>= 8) bytes[--start] = static_cast<char>(name & 0xFF);
  return control_attribute({bytes.data() + start, bytes.size() - start});
}

// What each byte adds to a packed name, or zero if it ends the name.
using NameBytes = std::array<std::uint8_t, 256>;

constexpr NameBytes name_bytes_until(std::string_view enders) {
  NameBytes bytes{};
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = ascii_lower(static_cast<char>(i));
  bytes[0] = 0xFF;
  for (const char c : enders) bytes[static_cast<unsigned char>(c)] = 0;
  return bytes;
}

constexpr NameBytes tag_name_bytes = name_bytes_until(" \t\n\f\r/>");
constexpr NameBytes attribute_name_bytes = name_bytes_until(" \t\n\f\r/>=");

const char* read_name(const char* at, const char* end, const NameBytes& bytes, PackedName& name) {
  PackedName packed = name;
  for (; at != end; ++at) {
    const std::uint8_t byte = bytes[static_cast<unsigned char>(*at)];
    if (byte == 0) break;
    packed = packed << 8 | byte;
  }
  name = packed;
  return at;
}

const char* find_byte(const char* at, const char* end, char byte) {
  const void* found = std::memchr(at, byte, end - at);
  return found != nullptr ? static_cast<const char*>(found) : end;
}

const char* skip_spaces(const char* at, const char* end) {
  while (at != end && is_ascii_space(*at)) ++at;
  return at;
}

constexpr std::string_view comment_keyword = "--";
constexpr std::string_view cdata_keyword = "[CDATA[";

}  // namespace

Token Tokenizer::next(std::string_view& input) {
  const char* at = input.data();
  const char* const end = at + input.size();
  Token token = Token::none;
  while (token == Token::none && at != end) {
    if (state_ <= State::end_tag_open) {
      token = read_tag_open(at, end);
    } else if (state_ <= State::self_closing) {
      token = read_tag(at, end);
    } else if (state_ == State::declaration) {
      token = read_declaration(at);
    } else if (state_ <= State::cdata) {
      token = read_section(at, end);
    } else if (state_ == State::text) {
      token = read_text(at, end);
    } else if (state_ == State::plaintext) {
      at = end;
    } else {
      token = read_text_tag(at, end);
    }
  }
  input = {at, end};
  return token;
}

void Tokenizer::begin_text(Element element) {
  state_ = element == Element::plaintext ? State::plaintext : State::text;
  text_element_ = element;
  escape_ = Escape::none;
}

bool Tokenizer::agrees_with(const Tokenizer& other) const {
  if (state_ != other.state_ || state_ == State::quoted_value) return false;
  return state_ != State::text ||
         (text_element_ == other.text_element_ && escape_ == other.escape_);
}

void Tokenizer::begin_tag(Token kind) {
  state_ = State::tag_name;
  tag_kind_ = kind;
  name_ = 0;
}

void Tokenizer::begin_section(State state) {
  state_ = state;
  matched_ = 0;
  section_end_ = state == State::comment ? pack("--") : 0;  // "<!-->" is a whole comment
}

Token Tokenizer::end_token(Token token) {
  state_ = State::data;
  return token;
}

Token Tokenizer::read_tag_open(const char*& at, const char* end) {
  if (state_ == State::data) {
    if (*at != '<') {
      at = find_byte(at, end, '<');
      if (reports_text_) return Token::text;
    }
    if (at == end) return Token::none;
    state_ = State::tag_open;
    if (++at == end) return Token::none;
  }
  if (is_ascii_alpha(*at)) {
    begin_tag(state_ == State::tag_open ? Token::start_tag : Token::end_tag);
  } else if (state_ == State::end_tag_open || *at == '?') {
    begin_section(State::bogus_comment);
  } else if (*at == '/') {
    state_ = State::end_tag_open;
    ++at;
  } else if (*at == '!') {
    state_ = State::declaration;
    matched_ = 0;
    ++at;
  } else {
    return end_token(reports_text_ ? Token::less_than : Token::none);
  }
  return Token::none;
}

// The cases fall through in the order of a usual tag, which so takes one jump for each attribute.
Token Tokenizer::read_tag(const char*& at, const char* end) {
  while (at != end) {
    switch (state_) {
      case State::tag_name:
        at = read_name(at, end, tag_name_bytes, name_);
        if (at == end) break;
        tag_.reset(elements.find(name_));
        state_ = State::before_attribute;
        [[fallthrough]];
      case State::before_attribute:
        at = skip_spaces(at, end);
        if (at == end) break;
        if (*at == '>') {
          ++at;
          return end_token(tag_kind_);
        }
        if (*at == '/') {
          ++at;
          state_ = State::self_closing;
          break;
        }
        name_ = tag_name_bytes[static_cast<unsigned char>(*at++)];  // even an "=" begins a name
        state_ = State::attribute_name;
        [[fallthrough]];
      case State::attribute_name:
        at = read_name(at, end, attribute_name_bytes, name_);
        if (at == end) break;
        attribute_ = attributes.find(name_);
        if (tag_.keeps_controls() && attribute_ == Attribute::other) [[unlikely]] {
          attribute_ = find_control_attribute(name_);
        }
        if (!tag_.add(attribute_)) attribute_ = Attribute::other;
        state_ = State::after_attribute_name;
        [[fallthrough]];
      case State::after_attribute_name:
        at = skip_spaces(at, end);
        if (at == end) break;
        if (*at != '=') {
          state_ = State::before_attribute;
          break;
        }
        ++at;
        state_ = State::before_value;
        [[fallthrough]];
      case State::before_value:
        at = skip_spaces(at, end);
        if (at == end) break;
        if (*at != '"' && *at != '\'') {
          state_ = State::unquoted_value;
          break;
        }
        quote_ = *at++;
        state_ = State::quoted_value;
        [[fallthrough]];
      case State::quoted_value: {
        const char* const value = std::exchange(at, find_byte(at, end, quote_));
        if (attribute_ != Attribute::other) tag_.append(attribute_, {value, at});
        if (at == end) break;
        ++at;
        state_ = State::before_attribute;
        break;
      }
      case State::unquoted_value: {
        const char* const value = std::exchange(
            at, std::find_if(at, end, [](char c) { return is_ascii_space(c) || c == '>'; }));
        if (attribute_ != Attribute::other) tag_.append(attribute_, {value, at});
        if (at != end) state_ = State::before_attribute;
        break;
      }
      default:
        if (*at == '>') tag_.mark_self_closing();
        state_ = State::before_attribute;
    }
  }
  return Token::none;
}

// After "<!". A doctype ends at the first ">" whatever it holds, just as a bogus comment does.
Token Tokenizer::read_declaration(const char*& at) {
  if (matched_ == 0) keyword_ = *at == '-' ? comment_keyword : cdata_keyword;
  if (*at != keyword_[matched_]) {
    begin_section(State::bogus_comment);
    return Token::none;
  }
  ++at;
  if (++matched_ == keyword_.size()) {
    begin_section(keyword_ == comment_keyword ? State::comment : State::cdata_or_comment);
  }
  return Token::none;
}

// Goes from ">" to ">", and judges each by the three bytes before it.
Token Tokenizer::read_section(const char*& at, const char* end) {
  const auto remember = [this](char c) {
    section_end_ = section_end_ << 8 | static_cast<unsigned char>(c);
    if (matched_ < 3) ++matched_;
  };
  const char* const close = find_byte(at, end, '>');
  std::for_each(close - std::min<std::ptrdiff_t>(close - at, 3), close, remember);
  at = close;
  if (at == end) return Token::none;
  ++at;

  const std::uint32_t last_two = section_end_ & 0xFFFF;
  const bool ends_comment =
      last_two == pack("--") || (matched_ == 3 && (section_end_ & 0xFFFFFF) == pack("--!"));
  const bool ends_cdata = last_two == pack("]]");
  if (state_ == State::cdata_or_comment && !ends_cdata) return end_token(Token::open_cdata);
  if ((state_ == State::comment && !ends_comment) || (state_ == State::cdata && !ends_cdata)) {
    remember('>');
    return Token::none;
  }
  return end_token(Token::comment);
}

Token Tokenizer::read_text(const char*& at, const char* end) {
  if (escape_ == Escape::none) {
    // Scripts are full of "<", and few of them are worth leaving this loop for.
    at = find_byte(at, end, '<');
    while (end - at > 1 && at[1] != '/' && at[1] != '!') at = find_byte(at + 1, end, '<');
  } else {
    for (; at != end && *at != '<'; ++at) {
      if (*at == '>' && dashes_ == 2) {
        escape_ = Escape::none;
        return Token::none;
      }
      dashes_ = *at == '-' ? std::min(dashes_ + 1, 2) : 0;
    }
  }
  if (at != end) {
    ++at;
    state_ = State::text_less_than;
    dashes_ = 0;
    matched_ = 0;
  }
  return Token::none;
}

// After a "<" in text. A byte that does not fit is left for read_text().
Token Tokenizer::read_text_tag(const char*& at, const char* end) {
  const State state = std::exchange(state_, State::text);
  if (state == State::text_less_than) {
    tag_kind_ = *at == '/' ? Token::end_tag : Token::start_tag;
    if (*at == '/') {
      ++at;
      state_ = State::text_tag_name;
    } else if (escape_ == Escape::single) {
      state_ = State::text_tag_name;
    } else if (*at == '!' && escape_ == Escape::none && text_element_ == Element::script) {
      ++at;
      state_ = State::script_escape_start;
    }
    return Token::none;
  }

  if (state == State::script_escape_start) {
    if (*at != '-') return Token::none;
    ++at;
    if (++dashes_ == 2) {
      escape_ = Escape::single;
    } else {
      state_ = state;
    }
    return Token::none;
  }

  const std::string_view name = facts_of(text_element_).name;
  for (; at != end && matched_ < name.size(); ++at, ++matched_) {
    if (ascii_lower(*at) != name[matched_]) return Token::none;
  }
  if (at == end) {
    state_ = state;
    return Token::none;
  }
  if (tag_name_bytes[static_cast<unsigned char>(*at)] != 0) return Token::none;
  if (tag_kind_ == Token::start_tag || escape_ == Escape::twice) {
    escape_ = escape_ == Escape::twice ? Escape::single : Escape::twice;
    return Token::none;
  }
  tag_.reset(text_element_);
  state_ = State::before_attribute;
  return Token::text_end;
}

}  // namespace crawler::inline web
