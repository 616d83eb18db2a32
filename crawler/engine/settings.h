// A job's settings, checked and typed. crawler/cli/options.cpp declares their names and defaults.
#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "crawler/fetch/resolver.h"
#include "crawler/web/address.h"
#include "crawler/web/patterns.h"
#include "crawler/web/strip_params.h"
#include "frontier/policy.h"

namespace crawler {

inline constexpr std::string_view robots_token = "bloomcrawl";

enum class ScopeKind { prefix, host, domain, any };

struct HostSettings {
  std::optional<std::chrono::microseconds> delay;
  std::optional<int> per_host;
};

// What must stay out of the database, the WARCs and all messages.
struct SecretSettings {
  std::vector<std::string> headers;
  std::vector<std::string> cookies;                        // lines in Netscape's format
  std::map<std::string, std::string, std::less<>> logins;  // "user:password" by origin
  std::string proxy;
  std::string cluster;  // Redis's URL
};

struct Settings {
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
  bool skips_files = false;  // bodies that hold no links are cut short

  int64_t max_pages = 0;
  int64_t max_pages_per_host = 0;
  int64_t max_bytes = 0;
  std::optional<uint32_t> max_depth;
  std::optional<std::chrono::microseconds> max_duration;
  uint64_t limit_rate = 0;
  uint64_t max_body = 0;

  std::chrono::microseconds delay{};
  int per_host = 0;
  std::map<std::string, HostSettings, std::less<>> hosts;  // by name, or name and port
  std::optional<int> connections;
  std::optional<int> threads;
  uint64_t memory = 0;
  std::chrono::microseconds timeout{};
  int retries = 0;

  bool dedup_is_approximate = false;
  double error_rate = 0;

  bool stores_warc = false;
  uint64_t warc_size = 0;

  std::string user_agent;
  std::string contact;
  std::filesystem::path cacert;
  std::vector<std::string> insecure_hosts;  // whose certificates are not verified
  std::vector<FixedAddresses> resolve;
  std::string dns_servers;
  std::vector<Network> allowed_networks;
  SecretSettings secrets;

  std::optional<uint16_t> metrics_port;
  std::string job;  // the names in a cluster, or empty
  std::string worker;

  // Everything but the secrets, as the user typed it, for the WARCs' warcinfo records.
  std::string description;

  bool obeys_nofollow() const { return !ignore_robots && !ignore_nofollow; }
  std::string full_user_agent() const {
    return contact.empty() ? user_agent : user_agent + " (+" + contact + ")";
  }
};

}  // namespace crawler
