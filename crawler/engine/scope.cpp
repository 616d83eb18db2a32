#include "crawler/engine/scope.h"

#include <fmt/format.h>

#include <algorithm>

#include "crawler/web/ascii.h"
#include "crawler/web/site.h"
#include "crawler/web/traps.h"

namespace crawler {
namespace {

using storage::Counter;

// The kinds of key that seeds leave in the set.
constexpr char site_key = 's';
constexpr char prefix_key = 'p';
constexpr char named_key = 'n';
constexpr char secrets_over_https_key = 'S';
constexpr char secrets_over_http_key = 'H';

std::string_view without_www(std::string_view host) {
  return host.starts_with("www.") ? host.substr(4) : host;
}

std::string_view site_of(const Url& url, ScopeKind scope) {
  return scope == ScopeKind::domain ? registrable_domain(url.host()) : without_www(url.authority());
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
    case Counter::excluded:
      return detail.empty() ? "it matches no --include"
                            : fmt::format("it matches --exclude {}", detail);
    default:
      return fmt::format("it is out of scope (--scope {})", detail);
  }
}

Role role_of(const storage::UrlRow& url) {
  if (url.kind == storage::UrlKind::sitemap) return Role::sitemap;
  if (url.kind == storage::UrlKind::asset) return Role::asset;
  if (url.depth > 0) return Role::link;
  return url.hops == 0 ? Role::seed : Role::seed_redirect;
}

Scope::Scope(const Settings& settings, const Budget& budget, storage::CrawlReader& database,
             uint64_t key, const std::filesystem::path& scratch, Console& console)
    : settings_(settings),
      has_secrets_(!settings.secrets.headers.empty() || !settings.secrets.cookies.empty()),
      keys_(scratch, key, budget.scope),
      blocklist_(settings.blocklist, scratch, key, budget.blocklist, console) {
  Url url;
  for (auto chunk = database.seed_chunk_after(0); chunk;
       chunk = database.seed_chunk_after(chunk->id)) {
    for (std::string_view lines = chunk->lines; !lines.empty();) {
      if (resolve(take_until(lines, '\n'), nullptr, url) == UrlStatus::ok)
        add_seed(url, chunk->typed);
    }
  }
}

void Scope::add_seed(const Url& url, bool typed) {
  const std::string_view site = site_of(url, settings_.scope);
  if (settings_.scope != ScopeKind::any) keys_.add(make_key(site_key, site));
  if (settings_.scope == ScopeKind::prefix) {
    keys_.add(make_key(prefix_key, site, url.path().substr(0, url.path().rfind('/') + 1)));
  }
  if (typed || url.host_is_address()) keys_.add(make_key(named_key, without_www(url.host())));
  if (has_secrets_) {
    keys_.add(make_key(secrets_over_https_key, without_www(url.authority())));
    if (!url.is_https()) keys_.add(make_key(secrets_over_http_key, without_www(url.authority())));
  }
}

bool Scope::has_key(char kind, std::string_view first, std::string_view second) const {
  return keys_.contains(make_key(kind, first, second));
}

bool Scope::covers_site(const Url& url) const {
  return settings_.scope == ScopeKind::any || has_key(site_key, site_of(url, settings_.scope));
}

bool Scope::covers(const Url& url) const {
  if (!covers_site(url)) return false;
  if (settings_.scope != ScopeKind::prefix) return true;
  const std::string_view path = url.path();
  for (size_t slash = 0; slash != std::string_view::npos; slash = path.find('/', slash + 1)) {
    if (has_key(prefix_key, site_of(url, settings_.scope), path.substr(0, slash + 1))) return true;
  }
  return false;
}

std::optional<Refusal> Scope::judge(const Url& url, Role role) const {
  // Sitemaps are often kept elsewhere, and what they list is judged in its turn.
  const bool may_leave = role == Role::sitemap || role == Role::asset ||
                         (role == Role::link && settings_.fetches_outside_links);
  if (!may_leave && !covers(url)) {
    constexpr std::array<std::string_view, 3> names = {"prefix", "host", "domain"};
    return Refusal{Counter::out_of_scope, names.at(static_cast<size_t>(settings_.scope))};
  }
  if (const auto domain = blocklist_.match(url)) return Refusal{Counter::blocklist, *domain};
  if (role != Role::seed) {
    if (const auto trap = find_trap(url)) return Refusal{Counter::trap, describe(*trap)};
  }
  if (const std::string* pattern = settings_.exclude.first_match(url.without_fragment())) {
    return Refusal{Counter::excluded, *pattern};
  }
  if ((role == Role::link || role == Role::asset) && !settings_.include.empty() &&
      settings_.include.first_match(url.without_fragment()) == nullptr) {
    return Refusal{Counter::excluded, {}};
  }
  return std::nullopt;
}

bool Scope::is_to_be_crawled(const Url& url, storage::UrlKind kind) const {
  // A URL is fetched once, so an asset that proves to be a page of the site must count as one.
  if (kind == storage::UrlKind::asset) return covers(url) && !judge(url, Role::link);
  return kind == storage::UrlKind::sitemap || !settings_.fetches_outside_links || covers(url);
}

bool Scope::may_connect(const Url& url, const Address& address) const {
  const auto& networks = settings_.allowed_networks;
  return has_key(named_key, without_www(url.host())) || address.is_public() ||
         std::any_of(networks.begin(), networks.end(),
                     [&](const Network& network) { return network.contains(address); });
}

bool Scope::may_send_secrets(const Url& url) const {
  return has_secrets_ && has_key(url.is_https() ? secrets_over_https_key : secrets_over_http_key,
                                 without_www(url.authority()));
}

}  // namespace crawler
