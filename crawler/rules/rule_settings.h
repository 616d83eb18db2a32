// The settings that decide which URLs a job wants, and who may be told its secrets.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>
#include "crawler/rules/patterns.h"
#include "crawler/rules/strip_params.h"
#include "crawler/web/address.h"
#include "crawler/web/url.h"

namespace crawler::inline rules {

inline constexpr std::string_view robots_token = "bloomcrawl";

enum class ScopeKind { prefix, host, domain, any };

// What must stay out of the database, the WARCs and all messages.
struct SecretSettings {
  std::vector<std::string> headers;
  std::vector<std::string> cookies;                        // lines in Netscape's format
  std::map<std::string, std::string, std::less<>> logins;  // "user:password" by origin
  std::string proxy;
  std::string cluster;  // Redis's URL
};

struct RuleSettings {
  ScopeKind scope{};
  Patterns include;
  Patterns exclude;
  Patterns allowed_actions;
  std::filesystem::path blocklist;
  std::string column;  // of a seed list or blocklist that has several
  ParamStripper strip_params;
  bool ignore_robots = false;
  bool ignore_nofollow = false;
  bool ignore_lost_session = false;
  bool fetches_assets = false;
  bool fetches_outside_links = false;
  bool follows_references = false;
  std::optional<uint32_t> max_depth;
  int64_t max_pages_per_host = 0;
  int64_t max_pages_per_site = 0;
  std::vector<Network> allowed_networks;
  SecretSettings secrets;

  bool obeys_nofollow() const { return !ignore_robots && !ignore_nofollow; }
};

// The form in which a job knows a URL.
inline void normalise(Url& url, const RuleSettings& settings) {
  url.remove_fragment();
  if (url.has_credentials()) url.remove_credentials();
  settings.strip_params.apply(url);
}

}  // namespace crawler::inline rules
