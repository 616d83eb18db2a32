#include "crawler/web/url_host.h"

#include <fmt/core.h>
#include <unicode/idna.h>
#include <unicode/unistr.h>

#include <array>
#include <charconv>
#include <optional>
#include <stdexcept>

#include "crawler/web/address.h"
#include "crawler/web/ascii.h"
#include "crawler/web/url.h"

namespace crawler::inline web {
namespace {

// Normalisation and Punycode take quadratic time. DNS names end at 253 bytes.
constexpr size_t max_unicode_domain_size = 2048;

enum ByteTraits : uint8_t { upper_case = 1, forbidden = 2, non_ascii = 4 };

constexpr std::array<uint8_t, 256> traits_of_byte = [] {
  std::array<uint8_t, 256> table{};
  for (size_t byte = 0; byte <= ' '; ++byte) table[byte] = forbidden;
  for (const char c : std::string_view("#%/:<>?@[\\]^|\x7f")) table[c] = forbidden;
  for (size_t byte = 'A'; byte <= 'Z'; ++byte) table[byte] = upper_case;
  for (size_t byte = 0x80; byte < table.size(); ++byte) table[byte] = non_ascii;
  return table;
}();

uint8_t traits_of(std::string_view text) {
  uint8_t traits = 0;
  for (const char c : text) traits |= traits_of_byte[static_cast<uint8_t>(c)];
  return traits;
}

// Code points that UTS 46 treats differently since Unicode 15.1 and 16. Mapping them first gives
// today's result with an ICU older than 76, and changes nothing with a newer one.
struct Remapping {
  UChar32 first;
  UChar32 last;
  UChar32 first_becomes;
};
constexpr UChar32 nothing = 0;
constexpr Remapping recent_remappings[] = {
    {0x04C0, 0x04C0, 0x04CF},    {0x10A0, 0x10C5, 0x2D00},   {0x115F, 0x1160, nothing},
    {0x17B4, 0x17B5, nothing},   {0x180E, 0x180E, nothing},  {0x1E9E, 0x1E9E, 0x00DF},
    {0x2061, 0x2063, nothing},   {0x206A, 0x206F, nothing},  {0x2132, 0x2132, 0x214E},
    {0x2183, 0x2183, 0x2184},    {0x3164, 0x3164, nothing},  {0xFFA0, 0xFFA0, nothing},
    {0x1D173, 0x1D17A, nothing}, {0x2F868, 0x2F868, 0x36FC}, {0x2F874, 0x2F874, 0x5F33},
    {0x2F91F, 0x2F91F, 0x243AB}, {0x2F95F, 0x2F95F, 0x7AEE}, {0x2F9BF, 0x2F9BF, 0x45D7},
};

icu::UnicodeString with_recent_remappings(const icu::UnicodeString& domain) {
  icu::UnicodeString mapped;
  for (int32_t i = 0; i < domain.length(); i = domain.moveIndex32(i, 1)) {
    const UChar32 c = domain.char32At(i);
    const Remapping* remapping =
        std::find_if(std::begin(recent_remappings), std::end(recent_remappings),
                     [c](const Remapping& range) { return range.first <= c && c <= range.last; });
    if (remapping == std::end(recent_remappings)) {
      mapped.append(c);
    } else if (remapping->first_becomes != nothing) {
      mapped.append(remapping->first_becomes + (c - remapping->first));
    }
  }
  return mapped;
}

const icu::IDNA& uts46() {
  // Never destroyed, so that threads may go on using it while the process exits.
  static const icu::IDNA* const instance = [] {
    UErrorCode status = U_ZERO_ERROR;
    const icu::IDNA* idna = icu::IDNA::createUTS46Instance(
        UIDNA_CHECK_BIDI | UIDNA_CHECK_CONTEXTJ | UIDNA_NONTRANSITIONAL_TO_ASCII, status);
    if (U_FAILURE(status)) {
      throw std::runtime_error(std::string("cannot load ICU's IDNA data: ") + u_errorName(status));
    }
    return idna;
  }();
  return *instance;
}

// Empty on failure.
std::string unicode_domain_to_ascii(std::string_view domain) {
  // The URL Standard turns CheckHyphens and VerifyDnsLength off, which ICU has no options for.
  constexpr uint32_t tolerated = UIDNA_ERROR_EMPTY_LABEL | UIDNA_ERROR_LABEL_TOO_LONG |
                                 UIDNA_ERROR_DOMAIN_NAME_TOO_LONG | UIDNA_ERROR_LEADING_HYPHEN |
                                 UIDNA_ERROR_TRAILING_HYPHEN | UIDNA_ERROR_HYPHEN_3_4;
  if (domain.size() > max_unicode_domain_size) return {};
  icu::UnicodeString converted;
  icu::IDNAInfo info;
  UErrorCode status = U_ZERO_ERROR;
  uts46().nameToASCII(with_recent_remappings(icu::UnicodeString::fromUTF8(domain)), converted, info,
                      status);
  std::string ascii;
  if (U_SUCCESS(status) && (info.getErrors() & ~tolerated) == 0) converted.toUTF8String(ascii);
  return ascii;
}

// Decimal, octal or hexadecimal. Anything too large for an address comes out as 2^32.
std::optional<uint64_t> parse_ipv4_number(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const int radix = text.starts_with("0x") ? 16 : text.starts_with('0') ? 8 : 10;
  uint64_t value = 0;
  for (const char c : text.substr(radix == 16 ? 2 : 0)) {
    const int digit = hex_value(c);
    if (digit < 0 || digit >= radix) return std::nullopt;
    value = std::min(value * radix + digit, uint64_t{1} << 32);
  }
  return value;
}

bool ends_in_number(std::string_view domain) {
  const std::string_view label = domain.substr(domain.rfind('.') + 1);
  if (label.empty() || !is_ascii_digit(label.front())) return false;
  return std::ranges::all_of(label, is_ascii_digit) || parse_ipv4_number(label);
}

// The last of up to four numbers fills all the bytes that are left.
std::optional<uint32_t> parse_ipv4(std::string_view text) {
  uint64_t address = 0;
  for (int bits_left = 32; bits_left > 0; bits_left -= 8) {
    const std::optional<uint64_t> number = parse_ipv4_number(take_until(text, '.'));
    const int bits = text.empty() ? bits_left : 8;
    if (!number || *number >> bits != 0) return std::nullopt;
    address = address << bits | *number;
    if (text.empty()) return static_cast<uint32_t>(address);
  }
  return std::nullopt;
}

// The domain is in lower case.
HostKind append_ascii_host(std::string_view domain, std::string& out) {
  if (domain.empty()) return HostKind::invalid;
  const std::string_view labels = domain.substr(0, domain.size() - domain.ends_with('.'));
  if (!ends_in_number(labels)) {
    out += domain;
    return HostKind::domain;
  }
  const std::optional<uint32_t> address = parse_ipv4(labels);
  if (!address) return HostKind::invalid;
  std::array<char, sizeof "255.255.255.255"> dotted;
  char* end = dotted.data();
  for (int shift = 24; shift >= 0; shift -= 8) {
    end = std::to_chars(end, end + 3, *address >> shift & 0xFF).ptr;
    if (shift > 0) *end++ = '.';
  }
  out.append(dotted.data(), end - dotted.data());
  return HostKind::address;
}

// Unlike inet_ntop, the URL Standard never writes the last 32 bits in dotted decimal.
HostKind append_ipv6_host(std::string_view bracketed, std::string& out) {
  const std::optional<Address> address = Address::parse(bracketed);
  if (!address) return HostKind::invalid;
  constexpr size_t pieces = 8;
  const auto piece = [bytes = address->bytes()](size_t i) -> unsigned {
    return bytes[2 * i] << 8 | bytes[2 * i + 1];
  };

  size_t gap_start = pieces;
  size_t gap_size = 1;
  for (size_t i = 0, zeros = 0; i < pieces; ++i) {
    zeros = piece(i) == 0 ? zeros + 1 : 0;
    if (zeros > gap_size) {
      gap_size = zeros;
      gap_start = i + 1 - zeros;
    }
  }

  out += '[';
  for (size_t i = 0; i < pieces; ++i) {
    if (i == gap_start) {
      out += i == 0 ? "::" : ":";
      i += gap_size - 1;
    } else {
      out += fmt::format("{:x}", piece(i));
      if (i + 1 < pieces) out += ':';
    }
  }
  out += ']';
  return HostKind::address;
}

}  // namespace

HostKind append_url_host(std::string_view input, std::string& out) {
  if (traits_of(input) == 0) return append_ascii_host(input, out);
  if (input.starts_with('[')) return append_ipv6_host(input, out);

  // An ASCII domain is only put in lower case, even if it holds an "xn--" label that is not valid.
  std::string domain = percent_decode(input);
  domain = traits_of(domain) & non_ascii ? unicode_domain_to_ascii(domain) : ascii_lower(domain);
  return traits_of(domain) == 0 ? append_ascii_host(domain, out) : HostKind::invalid;
}

}  // namespace crawler::inline web
