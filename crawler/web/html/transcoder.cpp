#include "crawler/web/html/transcoder.h"

#include <fmt/format.h>
#include <unicode/ucnv.h>
#include <unicode/ucnv_cb.h>
#include <unicode/utf16.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <span>
#include <stdexcept>
#include <utility>

#include "crawler/web/html/utf8.h"
#include "crawler/web/url.h"

namespace crawler::inline web {
namespace {

constexpr std::u16string_view iso_8859_16_from_a0 =
    u"\u00A0\u0104\u0105\u0141\u20AC\u201E\u0160\u00A7\u0161\u00A9\u0218\u00AB"
    u"\u0179\u00AD\u017A\u017B\u00B0\u00B1\u010C\u0142\u017D\u201D\u00B6\u00B7"
    u"\u017E\u010D\u0219\u00BB\u0152\u0153\u0178\u017C\u00C0\u00C1\u00C2\u0102"
    u"\u00C4\u0106\u00C6\u00C7\u00C8\u00C9\u00CA\u00CB\u00CC\u00CD\u00CE\u00CF"
    u"\u0110\u0143\u00D2\u00D3\u00D4\u0150\u00D6\u015A\u0170\u00D9\u00DA\u00DB"
    u"\u00DC\u0118\u021A\u00DF\u00E0\u00E1\u00E2\u0103\u00E4\u0107\u00E6\u00E7"
    u"\u00E8\u00E9\u00EA\u00EB\u00EC\u00ED\u00EE\u00EF\u0111\u0144\u00F2\u00F3"
    u"\u00F4\u0151\u00F6\u015B\u0171\u00F9\u00FA\u00FB\u00FC\u0119\u021B\u00FF";

// Debian's ICU has neither of these.
bool is_own_single_byte(const Charset& charset) {
  return charset.name == "ISO-8859-16" || charset.name == "x-user-defined";
}

char16_t own_single_byte_character(unsigned char byte, const Charset& charset) {
  if (byte < 0x80) return byte;
  if (charset.name == "x-user-defined") return 0xF700 + byte;
  return byte < 0xA0 ? byte : iso_8859_16_from_a0[byte - 0xA0];
}

constexpr bool is_ascii(char c) {
  return static_cast<unsigned char>(c) < 0x80;
}

void move_leading_ascii(std::string& out, std::string_view& text) {
  const std::size_t size = std::ranges::find_if_not(text, is_ascii) - text.begin();
  out.append(text.substr(0, size));
  text.remove_prefix(size);
}

// The second byte of a character can be ASCII, and is escaped only if a query would escape it.
void append_query_bytes(std::string& out, std::string_view bytes) {
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte > ' ' && byte < 0x7F && std::string_view("\"#'<>").find(c) == std::string_view::npos) {
      out += c;
    } else {
      append_percent_escape(c, out);
    }
  }
}

// ICU's own substitute is U+001A in some charsets.
void write_replacement(const void* /*context*/, UConverterToUnicodeArgs* arguments,
                       const char* /*bytes*/, int32_t /*size*/, UConverterCallbackReason reason,
                       UErrorCode* status) {
  if (reason > UCNV_IRREGULAR) return;
  *status = U_ZERO_ERROR;
  const UChar replacement = replacement_character;
  ucnv_cbToUWriteUChars(arguments, &replacement, 1, 0, status);
}

}  // namespace

void Transcoder::Converter::Close::operator()(UConverter* handle) const {
  ucnv_close(handle);
}

UConverter* Transcoder::Converter::open(const char* name) {
  if (name == name_) return get();
  name_ = nullptr;
  UErrorCode status = U_ZERO_ERROR;
  handle_.reset(ucnv_open(name, &status));
  ucnv_setToUCallBack(get(), write_replacement, nullptr, nullptr, nullptr, &status);
  ucnv_setFromUCallBack(get(), UCNV_FROM_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  if (U_FAILURE(status)) {
    throw std::runtime_error(fmt::format("ICU cannot convert {} ({}); install its full data", name,
                                         u_errorName(status)));
  }
  name_ = name;
  return get();
}

void Transcoder::append_utf8(std::string& out, std::string_view bytes, const Charset& charset) {
  if (charset.ascii_compatible) move_leading_ascii(out, bytes);
  if (bytes.empty()) return;
  if (charset.decoder != nullptr) {
    begin_stream(charset);
    decode(out, bytes, /*last=*/true);
  } else if (is_own_single_byte(charset)) {
    for (const char c : bytes) append_code_point(out, own_single_byte_character(c, charset));
  } else {
    // "replacement" too: a browser shows nothing of such a page, but its ASCII links are good.
    while (!bytes.empty()) {
      append_code_point(out, take_code_point(bytes));
      move_leading_ascii(out, bytes);
    }
  }
}

void Transcoder::begin_stream(const Charset& charset) {
  ucnv_resetToUnicode(decoder_.open(charset.decoder));
  lead_surrogate_ = 0;
}

void Transcoder::append_stream(std::string& out, std::string_view bytes) {
  decode(out, bytes, /*last=*/false);
}

void Transcoder::decode(std::string& out, std::string_view bytes, bool last) {
  const char* source = bytes.data();
  UErrorCode status = U_BUFFER_OVERFLOW_ERROR;
  while (status == U_BUFFER_OVERFLOW_ERROR) {
    status = U_ZERO_ERROR;
    std::array<UChar, 1024> units;
    UChar* target = units.data();
    ucnv_toUnicode(decoder_.get(), &target, units.data() + units.size(), &source,
                   bytes.data() + bytes.size(), nullptr, static_cast<UBool>(last), &status);
    for (const UChar unit : std::span(units.data(), target)) {
      if (unit < 0x80) {
        out += static_cast<char>(unit);
      } else if (U16_IS_LEAD(unit)) {
        lead_surrogate_ = unit;
      } else {
        append_code_point(out,
                          U16_IS_TRAIL(unit) ? U16_GET_SUPPLEMENTARY(lead_surrogate_, unit) : unit);
      }
    }
  }
}

void Transcoder::append_href(std::string& out, std::string_view href, const Charset& page) {
  const std::size_t fragment = std::min(href.find('#'), href.size());
  const std::size_t query = href.find('?');
  if (query > fragment || (page.encoder == nullptr && !is_own_single_byte(page))) {
    out.append(href);
    return;
  }
  out.append(href.substr(0, query));
  append_query(out, href.substr(query, fragment - query), page);
  out.append(href.substr(fragment));
}

// Characters are encoded in runs, since ISO-2022-JP wraps each run in escape sequences.
void Transcoder::append_query(std::string& out, std::string_view query, const Charset& page) {
  for (move_leading_ascii(out, query); !query.empty(); move_leading_ascii(out, query)) {
    run_.clear();
    char32_t unmappable = 0;
    while (unmappable == 0 && !query.empty() && !is_ascii(query.front())) {
      const char32_t code_point = take_code_point(query);
      std::array<char16_t, U16_MAX_LENGTH> units;
      std::size_t size = 0;
      U16_APPEND_UNSAFE(units, size, code_point);
      if (encode({units.data(), size}, page)) {
        run_.append(units.data(), size);
      } else {
        unmappable = code_point;
      }
    }
    if (encode(run_, page)) append_query_bytes(out, encoded_);
    if (unmappable != 0) {
      fmt::format_to(std::back_inserter(out), "%26%23{}%3B", std::uint32_t{unmappable});
    }
  }
}

bool Transcoder::encode(std::u16string_view text, const Charset& charset) {
  encoded_.clear();
  if (is_own_single_byte(charset)) {
    for (const char16_t unit : text) {
      unsigned byte = 0x80;
      while (byte <= 0xFF && own_single_byte_character(byte, charset) != unit) ++byte;
      if (byte > 0xFF) return false;
      encoded_ += static_cast<char>(byte);
    }
    return true;
  }
  UConverter* const converter = encoder_.open(charset.encoder);
  const auto units = static_cast<int32_t>(text.size());
  const int32_t room = UCNV_GET_MAX_BYTES_FOR_STRING(units, ucnv_getMaxCharSize(converter));
  encoded_.resize(room);
  UErrorCode status = U_ZERO_ERROR;
  const int32_t size =
      ucnv_fromUChars(converter, encoded_.data(), room, text.data(), units, &status);
  // ICU drops an invisible character that the charset lacks, and reports no error.
  if (U_FAILURE(status) || size == 0) return false;
  encoded_.resize(size);
  return true;
}

}  // namespace crawler::inline web
