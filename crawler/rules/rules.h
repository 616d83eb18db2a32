// Which URLs a job wants, and how far it trusts each host. All of it follows from the seeds and the
// settings, so no verdict depends on the order of the crawl.
#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "crawler/rules/blocklist.h"
#include "crawler/rules/rule_settings.h"
#include "dedup/key_set.h"
#include "storage/crawl_reader.h"

namespace crawler::inline rules {

// The rule that keeps a URL out.
struct Refusal {
  storage::Counter reason;
  std::string detail;

  std::string describe() const;
  // The result of a queued URL that it takes off the queue.
  storage::Result as_result() const;
};

// What a URL is to the job. The user asked for seeds, so fewer rules apply to them.
enum class Role { link, seed, seed_redirect, sitemap, guess, asset };
Role role_of(const storage::UrlRow& url);

// An immutable value, cheap to copy. Only what is known of the seeds and of guarded URLs can grow,
// through narrow_to_folder() and add_guarded(), and all copies share that. Any thread may call
// anything.
class Rules {
 public:
  // Reads all the job's seeds into `memory` bytes, and beyond that into the blocklist's scratch
  // folder.
  Rules(const RuleSettings& settings, Blocklist blocklist, storage::CrawlReader& database,
        size_t memory);

  const RuleSettings& settings() const { return *settings_; }
  const Blocklist& blocklist() const { return blocklist_; }
  Rules with(Blocklist blocklist) const {
    Rules rules = *this;
    rules.blocklist_ = std::move(blocklist);
    return rules;
  }

  std::optional<Refusal> judge(const Url& url, Role role) const;
  // Whether the URL looks like an action, and would be sent with the user's credentials.
  std::optional<Refusal> judge_action(const Url& url) const;
  // Makes it one: see find_known_actions().
  void add_guarded(std::string_view url) const;
  // For a link whose markup says that it is an action: `sign` is what says so.
  std::optional<Refusal> judge_action(const Url& url, std::string sign) const;
  // Whether the links of a page that was fetched for this row are to be followed.
  bool is_to_be_crawled(const Url& url, const storage::UrlRow& row) const;
  bool covers(const Url& url) const;
  bool is_blocked(const Url& url) const { return blocklist_.match(url).has_value(); }
  // Whether the URL is on a site that the job crawls, if only in part.
  bool covers_site(const Url& url) const;

  // The address guard: an address that is not public needs the user's word.
  bool may_connect(const Url& url, const Address& address) const;
  // Secrets go only to the seeds' own hosts, and over http only if a seed was http.
  bool may_send_secrets(const Url& url) const;

  // Whether any request would say who the user is, and whether the one for this URL would.
  bool has_credentials() const { return has_credentials_; }
  bool carries_credentials(const Url& url) const;

  // Under --scope prefix, the seed /guide stands for the folder that it is in, until it redirects
  // to /guide/ and so proves to be a folder itself. True if this redirect is the first to show
  // that; the caller must then keep `from` as a FolderSeed.
  bool narrow_to_folder(const Url& from, const Url& to) const;

 private:
  void add_seed(const Url& url, bool typed);
  bool narrow_to_folder(const Url& seed) const;
  // The number of times that add_one() was called for a kind of key and a folder.
  int64_t count(char kind, std::string_view folder) const;
  int64_t add_one(char kind, std::string_view folder) const;
  bool is_crawled_whole(const Url& url) const;
  bool has_key(char kind, std::string_view first, std::string_view second = {}) const;

  std::shared_ptr<const RuleSettings> settings_;
  bool has_secrets_;
  bool has_credentials_;
  bool has_credential_header_;
  std::shared_ptr<std::mutex> narrowing_ = std::make_shared<std::mutex>();
  std::shared_ptr<dedup::KeySet> keys_;
  Blocklist blocklist_;
};

}  // namespace crawler::inline rules
