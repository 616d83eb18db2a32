// http and https URLs as the WHATWG URL Standard parses, resolves and serialises them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace crawler::inline web {

enum class UrlStatus {
  ok,
  invalid,
  other_scheme,  // mailto:, javascript:, ftp: and so on; the rest of it is not examined
};

// The serialised URL, which is always ASCII, and the offsets of its parts:
//
//   https://user:secret@example.com:8443/a/b?k=v#top
//                       ^          ^    ^   ^   ^
//                       host       port path query fragment
//
// A part that is absent starts where the next one does. The views that accessors return last
// until the Url changes. In a default-constructed Url they are all empty.
class Url {
 public:
  static std::optional<Url> parse(std::string_view absolute);

  std::string_view href() const { return text_; }
  std::string_view without_fragment() const { return slice(0, fragment_); }

  // "http" or "https".
  bool is_https() const { return https_; }

  // Percent-encoded, as in href().
  std::string_view username() const;
  std::string_view password() const;
  bool has_credentials() const { return host_ > credentials_start(); }

  // In lower case and Punycode. An IPv6 address is in brackets.
  std::string_view host() const { return slice(host_, port_); }
  bool host_is_address() const { return host_is_address_; }
  // The host, and the port unless it is the scheme's default: the value of a Host header.
  std::string_view authority() const { return slice(host_, path_); }
  // The port to connect to, whether written or not.
  uint16_t port() const { return port_number_; }
  // "https://example.com:8443"
  std::string origin() const;

  std::string_view path() const { return slice(path_, query_); }
  // Without the "?".
  std::string_view query() const { return has_query() ? slice(query_ + 1, fragment_) : ""; }
  bool has_query() const { return query_ != fragment_; }
  // Without the "#".
  std::string_view fragment() const { return has_fragment() ? href().substr(fragment_ + 1) : ""; }
  bool has_fragment() const { return fragment_ != text_.size(); }
  // The path and the query, as they go on the wire.
  std::string_view target() const { return slice(path_, fragment_); }

  void remove_credentials();
  void remove_fragment() { text_.resize(fragment_); }

  bool operator==(const Url& other) const { return text_ == other.text_; }

 private:
  friend class UrlWriter;

  std::string_view slice(uint32_t from, uint32_t to) const {
    return {text_.data() + from, to - from};
  }
  uint32_t credentials_start() const { return https_ ? 8 : 7; }

  std::string text_;
  uint32_t host_ = 0;
  uint32_t port_ = 0;
  uint32_t path_ = 0;
  uint32_t query_ = 0;
  uint32_t fragment_ = 0;
  uint16_t port_number_ = 0;
  bool https_ = false;
  bool host_is_address_ = false;
};

// Resolves a link against `base`, which may be null and must not be `out`. The input is UTF-8;
// ill-formed bytes are percent-encoded as they are. Takes linear time, and reuses the memory of
// `out`, which is left empty unless the result is ok.
UrlStatus resolve(std::string_view input, const Url* base, Url& out);

// A "%" that two hexadecimal digits do not follow stays as it is.
std::string percent_decode(std::string_view text);
// The byte that the text stands for if it starts with "%XX".
std::optional<char> leading_percent_escape(std::string_view text);
void append_percent_escape(char byte, std::string& out);

}  // namespace crawler::inline web
