// Which URLs a job wants, and how far it trusts each host. All of it follows from the seeds and the
// settings, so no verdict depends on the order of the crawl.
#pragma once

#include <optional>
#include <string>

#include "crawler/engine/blocklist.h"
#include "crawler/engine/budget.h"
#include "crawler/engine/settings.h"
#include "dedup/key_set.h"
#include "storage/crawl_reader.h"

namespace crawler {

// The rule that keeps a URL out. `detail` lasts as long as the URL and the settings.
struct Refusal {
  storage::Counter reason;
  std::string_view detail;

  std::string describe() const;
};

// What a URL is to the job. The user asked for seeds, so fewer rules apply to them.
enum class Role { link, seed, seed_redirect, sitemap, asset };
Role role_of(const storage::UrlRow& url);

// Any thread may call anything.
class Scope {
 public:
  // Reads all the job's seeds, and the blocklist.
  Scope(const Settings& settings, const Budget& budget, storage::CrawlReader& database,
        uint64_t key, const std::filesystem::path& scratch, Console& console);

  std::optional<Refusal> judge(const Url& url, Role role) const;
  // Whether the links of a page that was fetched as this kind are to be followed.
  bool is_to_be_crawled(const Url& url, storage::UrlKind kind) const;
  bool covers(const Url& url) const;
  bool is_blocked(const Url& url) const { return blocklist_.match(url).has_value(); }
  // Whether the URL is on a site that the job crawls, if only in part.
  bool covers_site(const Url& url) const;

  // The address guard: an address that is not public needs the user's word.
  bool may_connect(const Url& url, const Address& address) const;
  // Secrets go only to the seeds' own hosts, and over http only if a seed was http.
  bool may_send_secrets(const Url& url) const;

  Blocklist& blocklist() { return blocklist_; }

 private:
  void add_seed(const Url& url, bool typed);
  bool has_key(char kind, std::string_view first, std::string_view second = {}) const;

  const Settings& settings_;
  const bool has_secrets_;
  dedup::KeySet keys_;
  Blocklist blocklist_;
};

}  // namespace crawler
