// Turns a final answer into a finished page: its links queued, its records made, its result told.
#pragma once

#include "crawler/engine/body_scan.h"
#include "crawler/engine/link_intake.h"
#include "crawler/engine/visit.h"
#include "storage/warc_encoder.h"

namespace crawler {

// One to a thread. Each call gives the visit's lease back to the frontier.
class PageFinisher {
 public:
  explicit PageFinisher(const Shared& shared) : shared_(shared), intake_(shared) {}

  // For an event loop, which a large page would stall. False, with nothing done, if this is one.
  bool finish_if_small(Visit& visit);
  void finish(Visit& visit);
  // For a robots.txt, whatever its answer.
  void finish_robots(Visit& visit);

 private:
  bool finish(Visit& visit, ScanRequest request);
  void follow_redirect(const Visit& visit, std::string_view location, storage::Result& result);
  void follow_links(const Visit& visit, const ScannedPage* page, std::string_view refresh,
                    bool nofollow);
  void follow_assets(const Visit& visit, const ScannedPage& page);
  const Url& base_of(const Visit& visit, const ScannedPage& page);
  void follow_sitemap_entry(const Visit& visit, SitemapEntry entry, std::string_view href);
  // Takes the request and the head out of the visit.
  storage::Exchange exchange_of(Visit& visit);
  void record(Visit& visit, storage::Texture texture, storage::Page& page);

  const Shared& shared_;
  LinkIntake intake_;
  PageScanner scanner_;
  std::optional<storage::WarcEncoder> encoder_;
  Url base_;
};

}  // namespace crawler
