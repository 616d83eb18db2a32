#include "crawler/web/robots.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <tuple>
#include <unordered_set>

#include "crawler/web/ascii.h"
#include "crawler/web/text_lines.h"
#include "crawler/web/url.h"

namespace crawler::inline web {
namespace {

// Bytes of target that wildcard rules may search for one verdict: 20,000 rules over 800 bytes.
constexpr size_t max_wildcard_search = size_t{16} << 20;
constexpr std::chrono::seconds max_crawl_delay = std::chrono::hours(24 * 365);

enum class Key { other, user_agent, allow, disallow, crawl_delay, sitemap, content_signal };

Key key_named(std::string_view name) {
  // A misspelt "Disallow" still says what the site wants.
  constexpr std::pair<std::string_view, Key> spellings[] = {
      {"disallow", Key::disallow},       {"allow", Key::allow},
      {"user-agent", Key::user_agent},   {"sitemap", Key::sitemap},
      {"crawl-delay", Key::crawl_delay}, {"content-signal", Key::content_signal},
      {"useragent", Key::user_agent},    {"user agent", Key::user_agent},
      {"site-map", Key::sitemap},        {"crawl delay", Key::crawl_delay},
      {"crawldelay", Key::crawl_delay},  {"dissallow", Key::disallow},
      {"dissalow", Key::disallow},       {"disalow", Key::disallow},
      {"desallow", Key::disallow},       {"diasllow", Key::disallow},
      {"disallaw", Key::disallow}};
  for (const auto& [spelling, key] : spellings) {
    if (equals_ignoring_case(name, spelling)) return key;
  }
  return Key::other;
}

struct Record {
  Key key;
  std::string_view value;
};

Record parse_record(std::string_view line) {
  line = trim(take_until(line, '#'));
  std::string_view value = line;
  const Key key = key_named(trim(take_until(value, ':')));
  if (key != Key::other) return {key, trim(value)};

  // Two words with no colon between them are a record too.
  const std::string_view first_word = line.substr(0, line.find_first_of(" \t"));
  value = trim(line.substr(first_word.size()));
  if (value.empty() || value.find_first_of(" \t") != std::string_view::npos) return {Key::other};
  return {key_named(first_word), value};
}

// "FooBot" of "FooBot/1.2". A token has no digits (RFC 9309, 2.2.1).
std::string_view product_token(std::string_view agent) {
  const auto fits = [](char c) { return is_ascii_alpha(c) || c == '-' || c == '_'; };
  return {agent.begin(), std::ranges::find_if_not(agent, fits)};
}

std::optional<std::chrono::milliseconds> parse_delay(std::string_view text) {
  double seconds = 0;
  std::string number(text);
  std::ranges::replace(number, ',', '.');
  const auto result = std::from_chars(number.data(), number.data() + number.size(), seconds,
                                      std::chars_format::fixed);
  if (result.ec != std::errc() || !std::isfinite(seconds) || seconds < 0) return std::nullopt;
  seconds = std::min(seconds, static_cast<double>(max_crawl_delay.count()));
  return std::chrono::round<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
}

constexpr bool is_unreserved(char c) {
  return is_ascii_alphanumeric(c) || c == '-' || c == '.' || c == '_' || c == '~';
}

// Of the reserved characters, "*" and "$" are missing because a rule must escape them to mean them
// literally, and "'" because URL parsing escapes it in a query.
constexpr std::array<bool, 256> stays_unescaped = [] {
  std::array<bool, 256> table{};
  for (size_t byte = 0; byte < 128; ++byte) table[byte] = is_unreserved(static_cast<char>(byte));
  for (const char c : std::string_view(":/?#[]@!&()+,;=")) table[c] = true;
  return table;
}();

bool is_plain(char c) {
  return stays_unescaped[static_cast<uint8_t>(c)];
}

// The one spelling in which rules and targets are compared (RFC 9309, 2.2.2).
void append_normalised(std::string_view text, std::string& out) {
  while (!text.empty()) {
    const std::optional<char> escaped = leading_percent_escape(text);
    const char c = escaped.value_or(text.front());
    if (escaped ? is_unreserved(c) : is_plain(c) || c == '%') {
      out += c;
    } else {
      append_percent_escape(c, out);
    }
    text.remove_prefix(escaped ? 3 : 1);
  }
}

// In a query, ":" and "/" mean the same escaped or not (RFC 9309, figure 4).
std::string with_query_respelt(std::string_view target, bool escaped) {
  std::string respelt(take_until(target, '?'));
  for (respelt += '?'; !target.empty();) {
    const std::optional<char> unescaped = leading_percent_escape(target);
    const char c = unescaped.value_or(target.front());
    const std::string_view spelling = target.substr(0, unescaped ? 3 : 1);
    target.remove_prefix(spelling.size());
    if (c != ':' && c != '/') {
      respelt += spelling;
    } else if (escaped) {
      append_percent_escape(c, respelt);
    } else {
      respelt += c;
    }
  }
  return respelt;
}

void append_pattern(std::string_view path, std::string& out) {
  const bool anchored = path.ends_with('$');
  path.remove_suffix(anchored);
  for (size_t star = 0; (star = path.find('*')) != std::string_view::npos;) {
    append_normalised(path.substr(0, star), out);
    out += '*';
    path.remove_prefix(std::min(path.find_first_not_of('*', star), path.size()));
  }
  append_normalised(path, out);
  if (anchored) out += '$';
}

// Matches what follows the first "*" of a pattern. Taking the earliest place for each piece leaves
// the most room for the rest, so there is no backtracking, and memmem is linear.
bool matches_after_wildcard(std::string_view pieces, bool anchored, std::string_view text) {
  if (anchored) {
    const std::string_view last = pieces.substr(pieces.rfind('*') + 1);
    if (!text.ends_with(last)) return false;
    pieces.remove_suffix(last.size());
    text.remove_suffix(last.size());
  }
  while (!pieces.empty()) {
    const std::string_view piece = take_until(pieces, '*');
    const void* found = memmem(text.data(), text.size(), piece.data(), piece.size());
    if (!found) return false;
    text.remove_prefix(static_cast<const char*>(found) - text.data() + piece.size());
  }
  return true;
}

}  // namespace

// Collects what is said to our token and what is said to "*", until the end shows which applies.
class Robots::Parser {
 public:
  explicit Parser(std::string_view token) : token_(token) {}

  void read(const Record& record) {
    switch (record.key) {
      case Key::user_agent:
        return read_agent(record.value);
      case Key::allow:
      case Key::disallow:
        return read_rule(record.value, record.key == Key::allow);
      case Key::crawl_delay:
        return read_delay(record.value);
      case Key::content_signal:
        return read_signal(record.value);
      case Key::sitemap:
        if (!record.value.empty() && known_sitemaps_.emplace(record.value).second) {
          sitemaps_.emplace_back(record.value);
        }
        return;
      case Key::other:
        return;
    }
  }

  Robots finish() && {
    Robots robots = std::move(is_named_ ? ours_.robots : anyones_.robots);
    std::sort(robots.rules_.begin(), robots.rules_.end(), [](const Rule& a, const Rule& b) {
      return std::tie(b.size, b.allow, a.offset) < std::tie(a.size, a.allow, b.offset);
    });
    robots.rules_.shrink_to_fit();
    robots.patterns_.shrink_to_fit();
    robots.sitemaps_ = std::move(sitemaps_);
    if (robots.content_signal_.empty()) robots.content_signal_ = std::move(ungrouped_signal_);
    return robots;
  }

 private:
  // Only a rule ends a group's list of agents (RFC 9309, 2.2.4). But whoever writes a Crawl-delay
  // between two User-agent lines means it for the agents just above it, so the two are tracked
  // apart.
  struct Audience {
    Robots robots;
    bool gets_rules = false;
    bool gets_extensions = false;
  };

  std::array<Audience*, 2> audiences() { return {&ours_, &anyones_}; }

  void read_agent(std::string_view agent) {
    for (Audience* audience : audiences()) {
      if (after_rule_) audience->gets_rules = false;
      if (after_rule_ || after_extension_) audience->gets_extensions = false;
    }
    after_rule_ = after_extension_ = false;
    in_group_ = true;
    if (agent.substr(0, agent.find_first_of(" \t")) == "*") {
      anyones_.gets_rules = anyones_.gets_extensions = true;
    } else if (!token_.empty() && equals_ignoring_case(product_token(agent), token_)) {
      ours_.gets_rules = ours_.gets_extensions = is_named_ = true;
    }
  }

  void read_rule(std::string_view path, bool allow) {
    after_rule_ = true;
    if (!path.starts_with('/') && !path.starts_with('*')) return;
    for (Audience* audience : audiences()) {
      if (!audience->gets_rules) continue;
      std::string& patterns = audience->robots.patterns_;
      const auto offset = static_cast<uint32_t>(patterns.size());
      append_pattern(path, patterns);
      audience->robots.rules_.push_back(
          {offset, static_cast<uint32_t>(patterns.size() - offset), allow});
    }
  }

  void read_delay(std::string_view value) {
    after_extension_ = true;
    for (Audience* audience : audiences()) {
      auto& delay = audience->robots.crawl_delay_;
      if (audience->gets_extensions) delay = std::max(delay, parse_delay(value));
    }
  }

  void read_signal(std::string_view value) {
    after_extension_ = true;
    if (!in_group_ && ungrouped_signal_.empty()) ungrouped_signal_ = value;
    for (Audience* audience : audiences()) {
      std::string& signal = audience->robots.content_signal_;
      if (audience->gets_extensions && signal.empty()) signal = value;
    }
  }

  std::string_view token_;
  Audience ours_;
  Audience anyones_;
  bool is_named_ = false;
  bool in_group_ = false;
  bool after_rule_ = false;
  bool after_extension_ = false;
  std::string ungrouped_signal_;
  std::vector<std::string> sitemaps_;
  std::unordered_set<std::string> known_sitemaps_;
};

Robots Robots::parse(std::string_view body, std::string_view token) {
  // The caller may have stopped reading at the limit, so a body of just that size counts as cut.
  const bool is_cut = body.size() >= max_robots_size;
  BomDecoder decoder;
  std::string_view text = decoder.decode(body.substr(0, max_robots_size), true);
  for (const char remnant_of_mark : {'\xEF', '\xBB'}) {
    if (text.starts_with(remnant_of_mark)) text.remove_prefix(1);
  }

  Parser parser(token);
  LineSplitter lines([&parser](std::string_view line) { parser.read(parse_record(line)); });
  lines.feed(text);
  if (!is_cut) lines.finish();
  return std::move(parser).finish();
}

std::string_view Robots::pattern(const Rule& rule) const {
  return {patterns_.data() + rule.offset, rule.size};
}

// `target` is normalised. Returns the end of the rules if none matches.
Robots::Rules::const_iterator Robots::first_match(std::string_view target) const {
  size_t searched = 0;
  return std::ranges::find_if(rules_, [&](const Rule& rule) {
    std::string_view wanted = pattern(rule);
    const bool anchored = wanted.back() == '$';
    wanted.remove_suffix(anchored);
    // A normalised target holds no "*", so the comparison stops at the first wildcard at the
    // latest.
    const auto [in_pattern, in_target] =
        std::mismatch(wanted.begin(), wanted.end(), target.begin(), target.end());
    const std::string_view rest(in_target, target.end());
    if (in_pattern == wanted.end()) return !anchored || rest.empty();
    if (*in_pattern != '*') return false;
    searched += rest.size();
    return searched > max_wildcard_search
               ? !rule.allow
               : matches_after_wildcard({in_pattern + 1, wanted.end()}, anchored, rest);
  });
}

std::optional<std::string> Robots::forbidding_rule(std::string_view target) const {
  if (rules_.empty() || target == "/robots.txt") return std::nullopt;
  std::string normalised;
  if (!std::ranges::all_of(target, is_plain)) {
    append_normalised(target, normalised);
    target = normalised;
  }
  auto rule = first_match(target);
  if (target.find_first_of(":/%", target.find('?')) != std::string_view::npos) {
    for (const bool escaped : {false, true}) {
      rule = std::min(rule, first_match(with_query_respelt(target, escaped)));
    }
  }
  if (rule == rules_.end() || rule->allow) return std::nullopt;
  return std::string("Disallow: ").append(pattern(*rule));
}

size_t Robots::memory() const {
  size_t bytes = sizeof(Robots) + patterns_.capacity() + rules_.capacity() * sizeof(Rule) +
                 sitemaps_.capacity() * sizeof(std::string) + content_signal_.capacity();
  for (const std::string& sitemap : sitemaps_) bytes += sitemap.capacity();
  return bytes;
}

}  // namespace crawler::inline web
