#include "crawler/web/url.h"

#include <array>
#include <cstring>
#include <utility>

#include "crawler/web/ascii.h"
#include "crawler/web/url_host.h"

namespace crawler::inline web {
namespace {

// Keeps the offsets within 32 bits even if every byte needs an escape.
constexpr size_t max_input_size = size_t{1} << 28;

// Each class is the bytes that interrupt the plain copying of one part of a URL.
enum Stops : uint8_t {
  scheme_stops = 1 << 0,
  authority_stops = 1 << 1,
  userinfo_stops = 1 << 2,
  path_stops = 1 << 3,
  query_stops = 1 << 4,
  fragment_stops = 1 << 5,
};

constexpr std::array<uint8_t, 256> stops_of_byte = [] {
  std::array<uint8_t, 256> table{};
  const auto add = [&](Stops stops, std::string_view bytes) {
    for (const char c : bytes) table[static_cast<uint8_t>(c)] |= stops;
  };
  for (size_t byte = 0; byte < table.size(); ++byte) {
    const auto c = static_cast<char>(byte);
    if (byte <= ' ' || byte > '~') {
      table[byte] = userinfo_stops | path_stops | query_stops | fragment_stops;
    }
    if (!is_ascii_alphanumeric(c) && c != '+' && c != '-' && c != '.') {
      table[byte] |= scheme_stops;
    }
  }
  add(authority_stops, "/\\?#");
  add(userinfo_stops, "\"#<>?^`{}/:;=@[\\]|");
  add(path_stops, "\"#<>?^`{}\\.%");  // "." and "%" may begin a dot segment
  add(query_stops, "\"#<>'");
  add(fragment_stops, "\"<>`");
  return table;
}();

// The position of the first stop at or after `from`, or the size of the text.
inline size_t find_stop(std::string_view text, size_t from, Stops stops) {
  const auto at = [&](size_t i) { return stops_of_byte[static_cast<uint8_t>(text[i])]; };
  size_t i = from;
  while (i + 4 <= text.size() && !((at(i) | at(i + 1) | at(i + 2) | at(i + 3)) & stops)) i += 4;
  while (i < text.size() && !(at(i) & stops)) ++i;
  return i;
}

constexpr bool is_slash(char c) {
  return c == '/' || c == '\\';
}

constexpr bool is_tab_or_newline(char c) {
  return c == '\t' || c == '\n' || c == '\r';
}

// Looks at eight bytes at a time, for any that is "\r" or below.
bool may_hold_tab_or_newline(std::string_view text) {
  if (text.size() < 8) return std::ranges::any_of(text, is_tab_or_newline);
  constexpr uint64_t ones = 0x0101010101010101;
  const auto borrows = [&](size_t at) {
    uint64_t word = 0;
    std::memcpy(&word, text.data() + at, sizeof word);
    return (word - ones * ('\r' + 1)) & ~word;
  };
  uint64_t found = borrows(text.size() - 8);
  for (size_t i = 0; i + 8 < text.size(); i += 8) found |= borrows(i);
  return (found & ones * 0x80) != 0;
}

std::string_view trim_controls_and_spaces(std::string_view text) {
  while (!text.empty() && static_cast<uint8_t>(text.front()) <= ' ') text.remove_prefix(1);
  while (!text.empty() && static_cast<uint8_t>(text.back()) <= ' ') text.remove_suffix(1);
  return text;
}

// Empty if the text has none.
std::string_view scheme_of(std::string_view text) {
  if (text.empty() || !is_ascii_alpha(text.front())) return {};
  const size_t end = find_stop(text, 1, scheme_stops);
  return text.substr(0, end < text.size() && text[end] == ':' ? end : 0);
}

struct DotSegment {
  int dots = 0;     // 0 for any other segment
  size_t size = 0;  // with the slash after it
};

DotSegment leading_dot_segment(std::string_view path) {
  DotSegment segment;
  for (; segment.dots < 2; ++segment.dots) {
    const std::string_view rest = path.substr(segment.size);
    if (rest.starts_with('.')) {
      segment.size += 1;
    } else if (rest.starts_with("%2e") || rest.starts_with("%2E")) {
      segment.size += 3;
    } else {
      break;
    }
  }
  if (segment.size == path.size()) return segment;
  const char next = path[segment.size];
  if (is_slash(next)) return {segment.dots, segment.size + 1};
  return next == '?' || next == '#' ? segment : DotSegment{};
}

// `text` is a URL up to a slash of its path, which starts at `root`. Drops the last segment.
std::string_view parent_folder(std::string_view text, size_t root) {
  if (text.size() == root + 1) return text;
  return text.substr(0, text.rfind('/', text.size() - 2) + 1);
}

}  // namespace

// Writes a URL from left to right. Each step takes the rest of the input and ends with the next
// step, so the offsets are set in order and nothing written is moved.
class UrlWriter {
 public:
  explicit UrlWriter(Url& url) : url_(url), text_(url.text_) {}

  // The input holds no tab or newline.
  UrlStatus write(std::string_view input, const Url* base) {
    const std::string_view scheme = scheme_of(input);
    if (scheme.empty()) return base ? write_relative(input, *base) : fail(UrlStatus::invalid);

    // Most absolute links stay on their page's origin, which is parsed already.
    if (base && input.starts_with(base->slice(0, base->path_ + 1))) {
      return write_below(input.substr(base->path_ + 1), *base, base->path_ + 1);
    }
    const bool https = equals_ignoring_case(scheme, "https");
    if (!https && !equals_ignoring_case(scheme, "http")) return fail(UrlStatus::other_scheme);
    input.remove_prefix(scheme.size() + 1);
    if (base && base->https_ == https) return write_relative(input, *base);
    return write_authority(input, https);
  }

  UrlStatus fail(UrlStatus status) {
    text_.clear();
    url_.host_ = url_.port_ = url_.path_ = url_.query_ = url_.fragment_ = 0;
    return status;
  }

 private:
  uint32_t size() const { return static_cast<uint32_t>(text_.size()); }

  // Starts with the first `kept` bytes of the base, which reach into its path.
  void inherit(const Url& base, size_t kept) {
    text_.clear();
    text_.append(base.text_.data(), kept);
    url_.host_ = base.host_;
    url_.port_ = base.port_;
    url_.path_ = base.path_;
    url_.query_ = base.query_;
    url_.port_number_ = base.port_number_;
    url_.https_ = base.https_;
    url_.host_is_address_ = base.host_is_address_;
  }

  UrlStatus write_relative(std::string_view input, const Url& base) {
    if (input.empty() || input.front() == '#') {
      inherit(base, base.fragment_);
      return write_fragment(input);
    }
    if (input.front() == '?') {
      inherit(base, base.query_);
      return write_query(input);
    }
    if (is_slash(input.front())) {
      if (input.size() > 1 && is_slash(input[1])) return write_authority(input, base.https_);
      return write_below(input.substr(1), base, base.path_ + 1);
    }
    std::string_view folder = base.slice(0, base.query_);
    folder = folder.substr(0, folder.rfind('/') + 1);
    for (; input.starts_with("../"); input.remove_prefix(3)) {
      folder = parent_folder(folder, base.path_);
    }
    return write_below(input, base, folder.size());
  }

  // `folder_end` is just past a slash in the path of the base.
  UrlStatus write_below(std::string_view input, const Url& base, size_t folder_end) {
    inherit(base, folder_end);
    return write_path(input);
  }

  UrlStatus write_authority(std::string_view input, bool https) {
    while (!input.empty() && is_slash(input.front())) input.remove_prefix(1);
    std::string_view host = input.substr(0, find_stop(input, 0, authority_stops));
    input.remove_prefix(host.size());

    url_.https_ = https;
    text_.clear();
    text_.append(https ? std::string_view("https://") : std::string_view("http://"));
    if (host.contains('@')) {
      const size_t at = host.rfind('@');
      write_credentials(host.substr(0, at));
      host.remove_prefix(at + 1);
    }
    std::string_view port;
    const size_t colon = host.find(':', host.starts_with('[') ? host.find(']') : 0);
    if (colon != std::string_view::npos) {
      port = host.substr(colon + 1);
      host = host.substr(0, colon);
    }

    url_.host_ = size();
    const HostKind kind = append_url_host(host, text_);
    url_.host_is_address_ = kind == HostKind::address;
    url_.port_ = size();
    if (kind == HostKind::invalid || !write_port(port)) return fail(UrlStatus::invalid);

    url_.path_ = size();
    text_ += '/';
    if (!input.empty() && is_slash(input.front())) input.remove_prefix(1);
    return write_path(input);
  }

  void write_credentials(std::string_view credentials) {
    write_escaped(take_until(credentials, ':'), userinfo_stops);
    if (!credentials.empty()) {
      text_ += ':';
      write_escaped(credentials, userinfo_stops);
    }
    if (size() > url_.credentials_start()) text_ += '@';
  }

  bool write_port(std::string_view digits) {
    const uint16_t default_port = url_.https_ ? 443 : 80;
    uint32_t port = digits.empty() ? default_port : 0;
    for (const char c : digits) {
      if (!is_ascii_digit(c)) return false;
      port = port * 10 + (c - '0');
      if (port > UINT16_MAX) return false;
    }
    url_.port_number_ = static_cast<uint16_t>(port);
    if (port != default_port) {
      text_ += ':';
      text_ += digits.substr(std::min(digits.find_first_not_of('0'), digits.size() - 1));
    }
    return true;
  }

  // The text ends with a slash of the path, and the input starts with a segment.
  UrlStatus write_path(std::string_view input) {
    size_t i = 0;  // what lies before it is yet to be copied
    while ((i = find_stop(input, i, path_stops)) < input.size()) {
      const char c = input[i];
      if (c == '?' || c == '#') break;
      if (c != '.' && c != '%') {
        text_.append(input.data(), i);
        c == '\\' ? text_.push_back('/') : append_percent_escape(c, text_);
        input.remove_prefix(std::exchange(i, 0) + 1);
        continue;
      }
      const bool starts_segment = (i == 0 ? text_.back() : input[i - 1]) == '/';
      const DotSegment segment =
          starts_segment ? leading_dot_segment(input.substr(i)) : DotSegment{};
      if (segment.dots == 0) {
        ++i;
        continue;
      }
      text_.append(input.data(), i);
      if (segment.dots == 2) text_.resize(parent_folder(text_, url_.path_).size());
      input.remove_prefix(std::exchange(i, 0) + segment.size);
    }
    text_.append(input.data(), i);
    return write_query(input.substr(i));
  }

  // The input is empty, or starts with "?" or "#".
  UrlStatus write_query(std::string_view input) {
    url_.query_ = size();
    if (!input.starts_with('?')) return write_fragment(input);
    const std::string_view query = input.substr(0, input.find('#'));
    write_escaped(query, query_stops);
    return write_fragment(input.substr(query.size()));
  }

  // The input is empty, or starts with "#".
  UrlStatus write_fragment(std::string_view input) {
    url_.fragment_ = size();
    write_escaped(input, fragment_stops);
    return UrlStatus::ok;
  }

  void write_escaped(std::string_view part, Stops stops) {
    while (!part.empty()) {
      const size_t plain = find_stop(part, 0, stops);
      text_.append(part.data(), plain);
      if (plain == part.size()) return;
      append_percent_escape(part[plain], text_);
      part.remove_prefix(plain + 1);
    }
  }

  Url& url_;
  std::string& text_;
};

UrlStatus resolve(std::string_view input, const Url* base, Url& out) {
  UrlWriter writer(out);
  if (input.size() > max_input_size) return writer.fail(UrlStatus::invalid);
  if (base && base->href().empty()) base = nullptr;
  input = trim_controls_and_spaces(input);
  if (!may_hold_tab_or_newline(input)) [[likely]] {
    return writer.write(input, base);
  }
  std::string joined(input);
  std::erase_if(joined, is_tab_or_newline);
  return writer.write(joined, base);
}

std::optional<Url> Url::parse(std::string_view absolute) {
  Url url;
  if (resolve(absolute, nullptr, url) != UrlStatus::ok) return std::nullopt;
  return url;
}

std::string_view Url::username() const {
  std::string_view credentials = has_credentials() ? slice(credentials_start(), host_ - 1) : "";
  return take_until(credentials, ':');
}

std::string_view Url::password() const {
  std::string_view credentials = has_credentials() ? slice(credentials_start(), host_ - 1) : "";
  take_until(credentials, ':');
  return credentials;
}

std::string Url::origin() const {
  return std::string(href().substr(0, credentials_start())).append(authority());
}

void Url::remove_credentials() {
  if (!has_credentials()) return;
  const uint32_t removed = host_ - credentials_start();
  text_.erase(credentials_start(), removed);
  for (uint32_t* offset : {&host_, &port_, &path_, &query_, &fragment_}) *offset -= removed;
}

void append_percent_escape(char byte, std::string& out) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  out += '%';
  out += digits[static_cast<uint8_t>(byte) >> 4];
  out += digits[static_cast<uint8_t>(byte) & 15];
}

std::optional<char> leading_percent_escape(std::string_view text) {
  if (text.size() < 3 || text[0] != '%') return std::nullopt;
  const int high = hex_value(text[1]);
  const int low = hex_value(text[2]);
  if (high < 0 || low < 0) return std::nullopt;
  return static_cast<char>(high * 16 + low);
}

std::string percent_decode(std::string_view text) {
  std::string decoded;
  decoded.reserve(text.size());
  while (!text.empty()) {
    const std::optional<char> escaped = leading_percent_escape(text);
    decoded += escaped.value_or(text.front());
    text.remove_prefix(escaped ? 3 : 1);
  }
  return decoded;
}

}  // namespace crawler::inline web
