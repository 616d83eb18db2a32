// Hands the intake all that an answer names: a redirect's target, a page's links and assets, the
// links in its headers, and a sitemap's entries.
#pragma once

#include "crawler/capture/body_scan.h"
#include "crawler/engine/link_intake.h"
#include "crawler/engine/visit.h"

namespace crawler::inline engine {

// One to a thread. Links are in the frontier only once the intake is flushed.
class LinkFollower {
 public:
  LinkFollower(Shared& shared, LinkIntake& intake) : shared_(shared), intake_(intake) {}

  // Notes the target in the result, or why it leads nowhere.
  void follow_redirect(const Visit& visit, std::string_view location, storage::Result& result);
  // `page` is null for a body that is not HTML.
  void follow_links(const Visit& visit, const Headers& headers, const ScannedPage* page,
                    bool nofollow);
  void follow_assets(const Visit& visit, const ScannedPage& page);
  void follow_sitemap_entry(const Visit& visit, SitemapEntry entry, std::string_view href,
                            bool nofollow);
  // For a seed's page, where robots.txt names no sitemap.
  void guess_sitemap(const Visit& visit);

 private:
  void follow(const Visit& visit, std::string_view href, const Url& base, bool nofollow,
              const LinkLabel* label = nullptr);

  Shared& shared_;
  LinkIntake& intake_;
};

}  // namespace crawler::inline engine
