// The way from a link to the frontier: resolve, fingerprint, scope, seen set.
#pragma once

#include <array>
#include <optional>

#include "crawler/engine/shared.h"
#include "crawler/web/html/page_scanner.h"

namespace crawler::inline engine {

// Where a site keeps its sitemap, if it has one and does not say so.
inline constexpr std::string_view usual_sitemap = "/sitemap.xml";
// Only such URLs are ever guesses, so only a link to one need look for a guess to raise.
inline bool may_be_guessed(const Url& url) {
  return url.target().ends_with(usual_sitemap.substr(1));
}

// Where some URLs were found, and so what their rows will say. The referrer has no row if it is
// another worker's.
struct Provenance {
  storage::Row referrer = 0;
  uint32_t depth = 0;
  uint8_t hops = 0;
  storage::UrlKind kind = storage::UrlKind::page;
  std::string_view referrer_url;  // lasts until the links are flushed
  // For the Referer header, where that is not `referrer_url`: a redirect passes its own on.
  std::optional<std::string_view> referring_page;
};

// One to a thread. Throws Interrupted when the crawl is stopping.
class LinkIntake {
 public:
  // Unless it `may_wait` for room in the journal, its caller must see to that between pages.
  explicit LinkIntake(Shared& shared, bool may_wait = true)
      : shared_(shared), may_wait_(may_wait) {}

  // The rules by which it judges. They stay the same until they are renewed, as for each page.
  const Rules& rules() const { return *rules_; }
  void renew_rules() { rules_ = shared_.rules.get(); }

  // Links are taken in batches, so that their cache lines load together. They are in the frontier
  // only after flush(), and all the links between two flushes share one provenance.
  void add_link(std::string_view href, const Url& base, const Provenance& from,
                const LinkLabel* label = nullptr);
  void flush();
  // For a link of a page that says nofollow.
  void add_unfollowed(std::string_view href, const Url& base, const Provenance& from,
                      const LinkLabel* label = nullptr);
  // For what `owner` needs in order to display. It is taken at once.
  void add_asset(std::string_view href, const Url& base, const storage::UrlRow& owner);

  // For a URL that is no further from the seeds than its referrer: a redirect's target, a sitemap,
  // or a seed. It is taken at once.
  struct Arrival {
    std::optional<Url> url;  // unless it is not an http or https URL
    std::optional<Refusal> refusal;
    bool is_too_far = false;  // in hops
    storage::Row row = 0;     // whether it is new or not; 0 if it has none, or the set cannot tell
  };
  Arrival add_neighbour(std::string_view href, const Url* base, const Provenance& from);

  // For a link that another worker has judged, and sent to us. It is taken at once.
  void add_received(std::string_view url, const Provenance& from);

  // For a link that earlier rules left out. It is taken at once.
  void add_left_out(const storage::LeftOutRow& link);

  // Links that are left out are kept in the job. Turn that off for a page that has had its own
  // kept.
  void keep_left_out(bool is_wanted) { keeps_left_out_ = is_wanted; }

  // Why links were not followed, since the last call.
  storage::Counters& counters() { return counters_; }
  storage::Counters take_counters() { return std::exchange(counters_, {}); }

 private:
  struct Pending {
    Url url;
    dedup::Fingerprint fingerprint;
  };

  Arrival take_at_once(const Pending& link, const Provenance& from);
  bool prepare(std::string_view href, const Url* base, Pending& link);
  std::optional<Refusal> judge(const Pending& link, const Provenance& from);
  // Counts the link, and keeps it. `guard` is what in its markup says that it is an action.
  void leave_out(const Pending& link, const Provenance& from, storage::Counter reason,
                 std::string_view guard = {});
  std::string guard_of(const Url& url, const LinkLabel* label) const;
  // Sends the link on if its site is another worker's.
  bool goes_elsewhere(const Pending& link, const Provenance& from);
  void wait_for_room(const Provenance& from);
  // The new row, or 0 if the link was seen before.
  storage::Row admit(const Pending& link, const Provenance& from);

  Shared& shared_;
  const bool may_wait_;
  std::shared_ptr<const Rules> rules_ = shared_.rules.get();
  std::array<Pending, 32> batch_;
  size_t pending_ = 0;
  Provenance from_;
  storage::Counters counters_;
  bool keeps_left_out_ = true;
  int admissions_until_check_ = 0;
  std::string last_trap_host_;
  std::string last_routed_host_;
  const std::string* last_owner_ = nullptr;
};

}  // namespace crawler::inline engine
