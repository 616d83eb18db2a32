// A job's settings, checked and typed. crawler/job/options.cpp declares their names and defaults.
#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "crawler/rules/rule_settings.h"
#include "frontier/policy.h"

namespace crawler::inline job {

struct HostSettings {
  std::optional<std::chrono::microseconds> delay;
  std::optional<int> per_host;
};

struct Settings : RuleSettings {
  bool skips_files = false;  // bodies that hold no links are cut short

  int64_t max_pages = 0;
  int64_t max_bytes = 0;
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

  std::optional<uint16_t> metrics_port;
  std::string job;  // the names in a cluster, or empty
  std::string worker;

  // Everything but the secrets, as the user typed it, for the WARCs' warcinfo records.
  std::string description;

  std::string full_user_agent() const {
    return contact.empty() ? user_agent : user_agent + " (+" + contact + ")";
  }
};

}  // namespace crawler::inline job
