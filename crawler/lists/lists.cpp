#include "crawler/lists/lists.h"

#include <algorithm>

#include "crawler/lists/list_file.h"
#include "crawler/web/address.h"
#include "crawler/web/ascii.h"

namespace crawler::inline lists {
namespace {

std::string_view without_trailing_dot(std::string_view host) {
  return host.substr(0, host.size() - host.ends_with('.'));
}

// The URL Standard lets a host hold commas, quotes and empty labels. No real name does.
bool is_plausible_domain(std::string_view host) {
  char previous = '.';
  for (const char c : host) {
    const bool fits = c == '.' ? previous != '.' : is_ascii_alphanumeric(c) || c == '-' || c == '_';
    if (!fits) return false;
    previous = c;
  }
  return true;
}

bool has_top_level_domain(std::string_view host) {
  const size_t dot = host.rfind('.');
  if (dot == std::string_view::npos) return false;
  const std::string_view label = host.substr(dot + 1);
  return label.starts_with("xn--") ||
         (label.size() >= 2 && std::ranges::all_of(label, is_ascii_alpha));
}

// A tab, which the URL parser would drop, or a second URL means that this is a row and no URL.
bool holds_several_fields(std::string_view text) {
  const size_t space = text.find(' ');
  return text.contains('\t') ||
         (space != std::string_view::npos && text.find("://", space) != std::string_view::npos);
}

// Keeps its buffers from one seed to the next.
class SeedParser {
 public:
  // Null if the text is no seed. The result lasts until the next call.
  const Url* parse(std::string_view text) {
    text = trim(text);
    if (holds_several_fields(text)) return nullptr;
    const bool has_scheme =
        starts_with_ignoring_case(text, "http:") || starts_with_ignoring_case(text, "https:");
    return (has_scheme ? parse_full(text) : parse_bare(text)) ? &url_ : nullptr;
  }

 private:
  bool parse_full(std::string_view text) {
    return resolve(text, nullptr, url_) == UrlStatus::ok &&
           (url_.host_is_address() || is_plausible_domain(url_.host()));
  }

  bool parse_with(std::string_view scheme, std::string_view text) {
    return parse_full(completed_.assign(scheme).append(text));
  }

  bool parse_bare(std::string_view text) {
    if (text.starts_with("//")) text.remove_prefix(2);
    const std::string_view authority(text.begin(), std::ranges::find_if(text, [](char c) {
                                       return c == '/' || c == '\\' || c == '?' || c == '#';
                                     }));
    // Not a path, a misspelt scheme or a mail address.
    if (authority.empty() || authority.ends_with(':') || authority.contains('@') ||
        !parse_with("https://", text)) {
      return false;
    }
    const bool has_port = !authority.ends_with(']') && authority.contains(':');
    const std::string_view host = without_trailing_dot(url_.host());
    const bool is_local = host == "localhost" || host.ends_with(".localhost");
    if (url_.host_is_address()) {
      // To the URL parser "42" and "1.5" are addresses too.
      if (!host.starts_with('[') && host != authority.substr(0, authority.find(':'))) return false;
    } else if (!is_local && !has_port && !has_top_level_domain(host)) {
      return false;
    }
    const bool is_https =
        has_port ? url_.port() == 443 || url_.port() == 8443 : !is_local && !url_.host_is_address();
    return is_https || parse_with("http://", text);
  }

  std::string completed_;
  Url url_;
};

// What a hosts file says about the machine itself.
bool is_boilerplate(std::string_view name) {
  return !name.contains('.') || name == "0.0.0.0" ||
         equals_ignoring_case(name, "localhost.localdomain") ||
         starts_with_ignoring_case(name, "localhost4.") ||
         starts_with_ignoring_case(name, "localhost6.");
}

class DomainParser {
 public:
  using Sink = std::function<void(std::string_view)>;

  // False if any part of the entry is bad.
  bool parse(std::string_view entry, const Sink& on_host) {
    if (entry.starts_with('!') || entry.starts_with(';')) return true;  // comments in filter lists
    std::string_view names = entry;
    std::string_view first = take_word(names);
    names = trim(names);
    if (names.empty()) return parse_name(entry, on_host);

    if (!Address::parse(take_until(first, '%'))) return false;
    bool all_good = true;
    for (; !names.empty(); names = trim(names)) {
      const std::string_view name = take_word(names);
      if (!is_boilerplate(name) && !parse_name(name, on_host)) all_good = false;
    }
    return all_good;
  }

 private:
  bool parse_name(std::string_view name, const Sink& on_host) {
    if (name.starts_with("||") && name.ends_with('^')) name = name.substr(2, name.size() - 3);
    std::string rewritten;
    if (name.starts_with("*.") || name.starts_with('.')) {
      // As a full URL it may be a whole top-level domain, which a bare word may not.
      name = rewritten.append("http://").append(name.substr(name.find('.') + 1));
    } else if (name.find(':') != name.rfind(':') && !name.starts_with('[') &&
               Address::parse(name)) {
      name = rewritten.append("[").append(name).append("]");
    }
    const Url* url = seeds_.parse(name);
    if (url) on_host(without_trailing_dot(url->host()));
    return url != nullptr;
  }

  SeedParser seeds_;
};

// The part of a --column value that is for one kind of list. The kinds end in "=".
std::string_view column_for(std::string_view own_kind, std::string_view other_kind,
                            std::string_view value) {
  if (value.starts_with(own_kind)) {
    value.remove_prefix(own_kind.size());
    const size_t other = value.find(other_kind);
    return other == std::string_view::npos ? value : value.substr(0, value.rfind(',', other));
  }
  if (!value.starts_with(other_kind)) return value;
  const size_t own = value.find(own_kind);
  return own == std::string_view::npos ? "" : value.substr(own + own_kind.size());
}

}  // namespace

std::optional<Url> parse_seed(std::string_view text) {
  SeedParser parser;
  const Url* url = parser.parse(text);
  return url ? std::optional(*url) : std::nullopt;
}

ListProblems read_seeds(const std::filesystem::path& path,
                        const std::function<void(const Url&)>& on_seed, std::string_view column) {
  SeedParser parser;
  return read_list_file(
      path, column_for("seeds=", "blocklist=", column),
      [&](std::string_view text) { return parser.parse(text) != nullptr; },
      [&](std::string_view text) {
        const Url* url = parser.parse(text);
        if (url) on_seed(*url);
        return url != nullptr;
      });
}

ListProblems read_domains(const std::filesystem::path& path,
                          const std::function<void(std::string_view host)>& on_host,
                          std::string_view column) {
  DomainParser parser;
  return read_list_file(
      path, column_for("blocklist=", "seeds=", column),
      [&](std::string_view text) { return parser.parse(text, [](std::string_view) {}); },
      [&](std::string_view text) { return parser.parse(text, on_host); });
}

}  // namespace crawler::inline lists
