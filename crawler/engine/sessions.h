// Tells whether a site still accepts the user's credentials.
//
// A refusal may be one page's own, or the first sign of a lost session. So before such an answer
// counts, a witness is asked for: a page that the site has served to the user. The session is alive
// if a witness still shows the user more than it shows to nobody, and lost if one that showed more
// no longer does.
#pragma once

#include <mutex>

#include "crawler/engine/visit.h"
#include "crawler/fetch/lru_cache.h"
#include "storage/site_store.h"

namespace crawler::inline engine {

// What is to become of an answer.
struct Ruling {
  enum Kind { accept, ask_witness, turned_away, session_lost };
  Kind kind = accept;
  frontier::Testimony witness;  // to ask for
  std::string reason;           // why the answer does not count
};

// What a visit has heard of a witness, if it has asked yet.
std::optional<Sight> testimony_of(const Visit& visit, std::string_view url,
                                  bool is_anonymous = false);

// Any thread may call anything.
class Sessions {
 public:
  Sessions(storage::SiteStore& store, size_t memory) : store_(store), sites_(memory) {}

  // For each answer to a request with credentials, and again after each witness that it asks for.
  // `nearby` are other pages of the origin that may be asked for: its referrer, and the home page.
  struct Nearby {
    std::string referrer;
    std::string home;
  };
  Ruling rule_on(const Visit& visit, Sight sight, const ScannedPage* page,
                 const std::function<Nearby()>& nearby);

 private:
  struct Witness {
    std::string url;
    Sight sight = Sight::other;  // what it has shown to the user
  };
  struct Site {
    Witness best;  // it has shown the user more than others see, or a way to log out
    std::vector<std::string> lately;  // the last pages that were served
    std::vector<std::string> open;    // tried, and the same to everybody
    std::optional<Sight> best_to_nobody;
    // Whether strangers lack the way to log out. Some templates have it on every page, hidden.
    std::optional<bool> logout_tells;
    frontier::Time proven_at;  // the session was alive then, and so for all earlier answers
    std::string doubt;         // a cleared cookie, which puts every later answer in doubt
  };

  Site& site_of(const std::string& origin);
  // Later runs and passes need witnesses too.
  void keep(const Site& site, const std::string& origin);
  Ruling examine(Site& site, const Visit& visit, Sight sight, const Nearby& nearby,
                 bool is_conclusive, std::string reason);

  storage::SiteStore& store_;
  std::mutex mutex_;
  LruCache<Site> sites_;
};

}  // namespace crawler::inline engine
