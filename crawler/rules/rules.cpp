#include "crawler/rules/rules.h"

#include <fmt/format.h>

#include <algorithm>

#include "crawler/rules/actions.h"
#include "crawler/rules/credentials.h"
#include "crawler/rules/traps.h"
#include "crawler/web/ascii.h"
#include "crawler/web/site.h"

namespace crawler::inline rules {
namespace {

using storage::Counter;

// The kinds of key that seeds leave in the set.
constexpr char site_key = 's';
constexpr char prefix_key = 'p';
// A folder stays in the scope while fewer of its seeds have proved to be folders than it has seeds.
constexpr char seed_key = 'e';
constexpr char narrowed_seed_key = 'E';
constexpr char seeds_of_folder_key = 'c';
constexpr char narrowed_of_folder_key = 'C';
constexpr char closed_prefix_key = 'P';
constexpr char narrowed_prefix_key = 'q';
constexpr char named_key = 'n';
constexpr char guarded_key = 'g';
constexpr char cookies_key = 'k';
constexpr char secrets_over_https_key = 'S';
constexpr char secrets_over_http_key = 'H';

std::string_view without_www(std::string_view host) {
  return host.starts_with("www.") ? host.substr(4) : host;
}

std::string_view site_of(const Url& url, ScopeKind scope) {
  return scope == ScopeKind::domain ? registrable_domain(url.host()) : without_www(url.authority());
}

std::string_view folder_of(const Url& url) {
  return url.path().substr(0, url.path().rfind('/') + 1);
}

// Valid until this thread's next call.
std::string_view make_key(char kind, std::string_view first, std::string_view second = {}) {
  thread_local std::string key;
  return key.assign(1, kind).append(first).append(second);
}

}  // namespace

std::string Refusal::describe() const {
  switch (reason) {
    case Counter::blocklist:
      return fmt::format("the blocklist has {}", detail);
    case Counter::trap:
      return fmt::format("it looks like a trap: {}", detail);
    case Counter::action:
      return fmt::format(
          "it looks like an action: {} (--allow-action follows it with your credentials all the "
          "same)",
          detail);
    case Counter::robots:
      return fmt::format("robots.txt forbids it ({:.200})", detail);
    case Counter::nofollow:
      return "the page that links to it says nofollow (--ignore-nofollow lifts this)";
    case Counter::too_many_hops:
      return "too many redirects, nested sitemaps or nested assets lead to it";
    case Counter::excluded:
      return detail.empty() ? "it matches no --include"
                            : fmt::format("it matches --exclude {}", detail);
    default:
      return fmt::format("it is out of scope (--scope {})", detail);
  }
}

Role role_of(const storage::UrlRow& url) {
  if (url.is_seed()) return Role::seed;
  if (url.kind == storage::UrlKind::sitemap) return Role::sitemap;
  if (url.kind == storage::UrlKind::guess) return Role::guess;
  if (url.kind == storage::UrlKind::asset) return Role::asset;
  return url.depth > 0 ? Role::link : Role::seed_redirect;
}

storage::Result Refusal::as_result() const {
  using storage::Reason;
  return {.outcome = storage::Outcome::skipped,
          .reason = reason == Counter::robots   ? Reason::robots_forbids
                    : reason == Counter::action ? Reason::action
                                                : Reason::rule,
          .error = describe(),
          .fetched_at = storage::wall_now()};
}

Rules::Rules(const RuleSettings& settings, Blocklist blocklist, storage::CrawlReader& database,
             size_t memory)
    : settings_(std::make_shared<const RuleSettings>(settings)),
      has_secrets_(!settings.secrets.headers.empty() || !settings.secrets.cookies.empty()),
      has_credentials_(crawler::has_credentials(settings.secrets)),
      has_credential_header_(std::ranges::any_of(settings.secrets.headers, is_credential)),
      keys_(std::make_shared<dedup::KeySet>(blocklist.source().scratch, blocklist.source().key,
                                            memory)),
      blocklist_(std::move(blocklist)) {
  Url url;
  for (const storage::SeedChunk& chunk : database.seed_chunks()) {
    for (std::string_view lines = chunk.lines; !lines.empty();) {
      if (resolve(take_until(lines, '\n'), nullptr, url) == UrlStatus::ok)
        add_seed(url, chunk.typed);
    }
  }
  for (std::string_view cookie : settings.secrets.cookies)
    keys_->add(make_key(cookies_key, site_of_cookie(cookie)));
  database.for_each<storage::GuardedUrl>([&](const auto& guarded) { add_guarded(guarded.key); });
  database.for_each<storage::FolderSeed>(
      [&](const auto& seed) { narrow_to_folder(Url::parse(seed.key).value()); });
}

void Rules::add_seed(const Url& url, bool typed) {
  const std::string_view site = site_of(url, settings_->scope);
  if (settings_->scope != ScopeKind::any) keys_->add(make_key(site_key, site));
  if (settings_->scope == ScopeKind::prefix) {
    keys_->add(make_key(prefix_key, site, folder_of(url)));
    if (keys_->add(make_key(seed_key, site, url.path())))
      add_one(seeds_of_folder_key, std::string(site).append(folder_of(url)));
  }
  if (typed || url.host_is_address()) keys_->add(make_key(named_key, without_www(url.host())));
  if (has_secrets_) {
    keys_->add(make_key(secrets_over_https_key, without_www(url.authority())));
    if (!url.is_https()) keys_->add(make_key(secrets_over_http_key, without_www(url.authority())));
  }
}

bool Rules::has_key(char kind, std::string_view first, std::string_view second) const {
  return keys_->contains(make_key(kind, first, second));
}

int64_t Rules::count(char kind, std::string_view folder) const {
  // The set has the keys 1 to n, and the highest is found bit by bit.
  const auto has = [&](int64_t number) {
    return has_key(kind, folder, fmt::format(" {}", number));
  };
  int64_t step = 1;
  while (has(step)) step *= 2;
  int64_t highest = 0;
  while ((step /= 2) > 0) highest += has(highest + step) ? step : 0;
  return highest;
}

int64_t Rules::add_one(char kind, std::string_view folder) const {
  const int64_t number = count(kind, folder) + 1;
  keys_->add(make_key(kind, folder, fmt::format(" {}", number)));
  return number;
}

bool Rules::narrow_to_folder(const Url& from, const Url& to) const {
  return settings_->scope == ScopeKind::prefix &&
         site_of(from, settings_->scope) == site_of(to, settings_->scope) &&
         to.path().starts_with(std::string(from.path()) + '/') && !from.path().ends_with('/') &&
         narrow_to_folder(from);
}

bool Rules::narrow_to_folder(const Url& seed) const {
  const std::string_view site = site_of(seed, settings_->scope);
  const std::lock_guard lock(*narrowing_);
  if (!has_key(seed_key, site, seed.path()) ||
      !keys_->add(make_key(narrowed_seed_key, site, seed.path())))
    return false;
  keys_->add(make_key(narrowed_prefix_key, site, std::string(seed.path()) + '/'));
  const std::string folder = std::string(site).append(folder_of(seed));
  if (add_one(narrowed_of_folder_key, folder) == count(seeds_of_folder_key, folder))
    keys_->add(make_key(closed_prefix_key, folder));
  return true;
}

bool Rules::covers_site(const Url& url) const {
  return settings_->scope == ScopeKind::any || has_key(site_key, site_of(url, settings_->scope));
}

bool Rules::covers(const Url& url) const {
  if (!covers_site(url)) return false;
  if (settings_->scope != ScopeKind::prefix) return true;
  const std::string_view site = site_of(url, settings_->scope);
  const std::string_view path = url.path();
  for (size_t slash = 0; slash != std::string_view::npos; slash = path.find('/', slash + 1)) {
    const std::string_view folder = path.substr(0, slash + 1);
    if ((has_key(prefix_key, site, folder) && !has_key(closed_prefix_key, site, folder)) ||
        has_key(narrowed_prefix_key, site, folder))
      return true;
  }
  return has_key(seed_key, site, path);
}

bool Rules::is_crawled_whole(const Url& url) const {
  return settings_->include.empty() && !settings_->max_depth &&
         std::min(settings_->max_pages_per_host, settings_->max_pages_per_site) ==
             std::numeric_limits<int64_t>::max() &&
         covers(url);
}

std::optional<Refusal> Rules::judge(const Url& url, Role role) const {
  if (role == Role::guess && !is_crawled_whole(url)) return Refusal{Counter::excluded, {}};
  // Sitemaps are often kept elsewhere, and what they list is judged in its turn.
  const bool may_leave = role == Role::sitemap || role == Role::asset ||
                         (role == Role::link && settings_->fetches_outside_links);
  if (!may_leave && !covers(url)) {
    constexpr std::array<std::string_view, 3> names = {"prefix", "host", "domain"};
    return Refusal{Counter::out_of_scope,
                   std::string(names.at(static_cast<size_t>(settings_->scope)))};
  }
  if (const auto domain = blocklist_.match(url))
    return Refusal{Counter::blocklist, std::string(*domain)};
  if (role != Role::seed) {
    if (const auto trap = find_trap(url))
      return Refusal{Counter::trap, std::string(describe(*trap))};
  }
  if (const std::string* pattern = settings_->exclude.first_match(url.without_fragment())) {
    return Refusal{Counter::excluded, *pattern};
  }
  if ((role == Role::link || role == Role::asset) && !settings_->include.empty() &&
      settings_->include.first_match(url.without_fragment()) == nullptr) {
    return Refusal{Counter::excluded, {}};
  }
  return role == Role::seed ? std::nullopt : judge_action(url);
}

std::optional<Refusal> Rules::judge_action(const Url& url) const {
  if (!carries_credentials(url)) return std::nullopt;
  std::optional<std::string> sign = has_key(guarded_key, url.href())
                                        ? "its links are guarded by their markup"
                                        : action_in_url(url);
  return sign ? judge_action(url, std::move(*sign)) : std::nullopt;
}

std::optional<Refusal> Rules::judge_action(const Url& url, std::string sign) const {
  if (!carries_credentials(url) ||
      settings_->allowed_actions.first_match(url.without_fragment()) != nullptr)
    return std::nullopt;
  return Refusal{Counter::action, std::move(sign)};
}

void Rules::add_guarded(std::string_view url) const {
  keys_->add(make_key(guarded_key, url));
}

bool Rules::carries_credentials(const Url& url) const {
  if (login_for(url, settings_->secrets) != nullptr) return true;
  if (!may_send_secrets(url)) return false;
  return has_credential_header_ || has_key(cookies_key, registrable_domain(url.host()));
}

bool Rules::is_to_be_crawled(const Url& url, const storage::UrlRow& row) const {
  if (row.is_seed()) return true;
  const storage::UrlKind kind = row.kind;
  // A URL is fetched once, so an asset that proves to be a page of the site must count as one.
  if (kind == storage::UrlKind::asset) return covers(url) && !judge(url, Role::link);
  return kind == storage::UrlKind::sitemap || !settings_->fetches_outside_links || covers(url);
}

bool Rules::may_connect(const Url& url, const Address& address) const {
  const auto& networks = settings_->allowed_networks;
  return has_key(named_key, without_www(url.host())) || address.is_public() ||
         std::ranges::any_of(networks,
                             [&](const Network& network) { return network.contains(address); });
}

bool Rules::may_send_secrets(const Url& url) const {
  return has_secrets_ && has_key(url.is_https() ? secrets_over_https_key : secrets_over_http_key,
                                 without_www(url.authority()));
}

}  // namespace crawler::inline rules
