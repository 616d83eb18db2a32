#include "crawler/fetch/echoes.h"

#include <fmt/format.h>

#include "crawler/rules/credentials.h"
#include "crawler/web/contains_any.h"
#include "crawler/web/cookie_line.h"
#include "dedup/fingerprint.h"

namespace crawler::inline fetch {
namespace {

// A shorter value turns up by chance. In a body, so does one that is no random token.
constexpr size_t shortest_in_a_head = 8;
constexpr size_t shortest_in_a_body = 16;
constexpr std::string_view placeholder_prefix = "redacted-";

// A cookie may remember a path or a media type, and those must stay as they are.
bool may_be_a_token(std::string_view value) {
  return value.size() >= shortest_in_a_head && !value.starts_with('/') &&
         !contains_any(value, {"://", " "}) && (value.size() >= 24 || !value.contains('/'));
}

// A word or a slug seldom changes between letters, capitals and digits.
bool looks_random(std::string_view value) {
  constexpr int least_changes = 5;
  const auto sort_of = [](char c) {
    return is_ascii_digit(c) ? 1 : !is_ascii_alpha(c) ? 0 : c == ascii_lower(c) ? 2 : 3;
  };
  int changes = 0;
  for (size_t i = 1; i < value.size(); ++i) {
    const int before = sort_of(value[i - 1]);
    const int now = sort_of(value[i]);
    changes += before != 0 && now != 0 && before != now ? 1 : 0;
  }
  return changes >= least_changes;
}

std::string percent_encode(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    if (is_ascii_alphanumeric(c) || std::string_view("-._~").find(c) != std::string_view::npos) {
      encoded += c;
    } else {
      append_percent_escape(c, encoded);
    }
  }
  return encoded;
}

bool replace_all(std::string& text, std::string_view from, std::string_view to) {
  size_t at = text.find(from);
  if (at == std::string::npos) return false;
  std::string replaced;
  size_t done = 0;
  for (; at != std::string::npos; at = text.find(from, done)) {
    replaced.append(text, done, at - done).append(to);
    done = at + from.size();
  }
  text = replaced.append(text, done);
  return true;
}

}  // namespace

void Echoes::add(const Url& url, std::string_view name, std::string_view value, bool is_a_session) {
  const std::string decoded = percent_decode(value);
  const bool has_a_digit = std::ranges::any_of(value, is_ascii_digit);
  const bool is_random = looks_random(value);
  // What stands in the URL already is no secret of this answer's.
  if (!may_be_a_token(decoded) || !(is_a_session || is_random || has_a_digit) ||
      url.href().contains(value))
    return;
  const bool is_sought_in_bodies =
      value.size() >= shortest_in_a_body && (is_random || (is_a_session && has_a_digit));
  // By its name, so that a job's URLs hold for a new login too.
  const auto id = static_cast<uint32_t>(dedup::checksum(name, 0));
  const std::array<std::string, 3> spellings = {std::string(value), decoded,
                                                percent_encode(decoded)};
  for (size_t form = 0; form < spellings.size(); ++form) {
    if (form > 0 && spellings[form] == value) continue;
    const auto shorter = std::ranges::find_if(
        echoes_, [&](const Echo& echo) { return echo.value.size() <= spellings[form].size(); });
    echoes_.insert(shorter,
                   {spellings[form], fmt::format("{}{:08x}{}", placeholder_prefix, id, form),
                    is_sought_in_bodies});
  }
}

void Echoes::add_headers(const Url& url, std::span<const std::string> headers) {
  for (std::string_view header : headers) {
    for_each_cookie_pair(header, [&](std::string_view pair, std::string_view name) {
      take_until(pair, '=');
      add(url, name, pair, names_a_session(name));
    });
    if (!is_credential(header) || starts_with_ignoring_case(header, "cookie:")) continue;
    const std::string_view name = take_until(header, ':');
    // The last word, since a scheme such as "Bearer" may come first.
    add(url, name, header.substr(header.rfind(' ') + 1), true);
  }
}

void Echoes::add_cookies(const Url& url, std::span<const std::string> cookies,
                         std::span<const std::string> names) {
  for (const std::string_view cookie : cookies) {
    const std::string_view name = cookie_name(cookie);
    if (!std::ranges::contains(names, name)) continue;
    add(url, name, cookie.substr(cookie.rfind('\t') + 1), may_hold_a_session(cookie));
  }
}

std::optional<Url> Echoes::revealed(const Url& url) const {
  if (echoes_.empty() || url.target().find(placeholder_prefix) == std::string_view::npos)
    return std::nullopt;
  std::string target(url.target());
  for (const Echo& echo : echoes_) replace_all(target, echo.placeholder, echo.value);
  return Url::parse(url.origin() + target);
}

void Echoes::mask_heads(Response& response) const {
  for (const Echo& echo : echoes_) {
    replace_all(response.request, echo.value, echo.placeholder);
    replace_all(response.head, echo.value, echo.placeholder);
  }
}

bool Echoes::mask_body(Response& response, uint64_t most_bytes, storage::SpoolSpace& spools) const {
  if (std::ranges::none_of(echoes_, [](const Echo& echo) { return echo.is_sought_in_bodies; }))
    return true;
  const Headers headers(response);
  if (!contains_any(ascii_lower(headers.content_type), {"text/", "xml", "json", "javascript"}))
    return true;

  storage::Spool masked(spools);
  std::string text;
  bool has_echo = false;
  const bool is_valid = decode_body(response, headers, [&](std::string_view bytes) {
    text += bytes;
    for (const Echo& echo : echoes_)
      has_echo |= echo.is_sought_in_bodies && replace_all(text, echo.value, echo.placeholder);
    // The end is held back, as it may be the start of a value.
    const size_t settled = text.size() - std::min(text.size(), echoes_.front().value.size());
    masked.append(std::string_view(text).substr(0, settled));
    text.erase(0, settled);
    return masked.size() <= most_bytes;
  });
  if (masked.size() > most_bytes) return false;
  if (!has_echo || (!is_valid && response.failure == Failure::none)) return true;
  masked.append(text);
  response.body = std::move(masked);
  response.disown_header("content-encoding");
  response.disown_header("content-length");
  return true;
}

}  // namespace crawler::inline fetch
