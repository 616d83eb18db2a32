// The steps that turn a final answer into a page for the journal. Fetcher::advance() takes them in
// order.
#pragma once

#include "crawler/engine/link_follower.h"
#include "storage/warc_encoder.h"

namespace crawler::inline engine {

// What a scan of an answer has found. It is valid until the finisher's next read().
struct Reading {
  Headers headers;
  BodyScan scan;
  Sight sight;
  bool is_crawled;        // its links are to be followed
  bool must_be_compared;  // it differs from the last pass's answer in its bytes alone

  const ScannedPage* html() const { return scan.is_style_sheet ? nullptr : scan.page; }
};

// One to a thread.
class PageFinisher {
 public:
  enum class Thread { fetcher, large_pages };
  PageFinisher(Shared& shared, Thread thread)
      : shared_(shared), intake_(shared, thread != Thread::fetcher), follower_(shared, intake_) {}

  // Unless the visit's stage is `large`, it gives nothing for a page that would stall an event
  // loop.
  std::optional<Reading> read(Visit& visit);
  // The result of an answer that is not the page, so that nothing of it is followed or stored.
  static std::optional<storage::Page> discard(const Visit& visit, const Reading& reading);
  // Queues the page's links, and begins its result.
  storage::Page follow_links(const Visit& visit, const Reading& reading);
  // Makes its WARC records, and says how it has changed.
  void record(Visit& visit, const Reading& reading, storage::Page& page);
  // Since the last call.
  storage::Counters take_counters() { return intake_.take_counters(); }

  // For a robots.txt or a witness, whatever its answer. It gives the lease back to the frontier.
  void finish_prerequisite(Visit& visit);

 private:
  frontier::Frontier::PrerequisiteReport hear_witness(const Visit& visit);
  ScanRequest scan_request(const Visit& visit, const Headers& headers, bool is_crawled);
  // Takes the request and the head out of the visit.
  storage::Exchange exchange_of(Visit& visit);
  void encode(Visit& visit, storage::Texture texture, storage::Page& page);

  Shared& shared_;
  LinkIntake intake_;
  LinkFollower follower_;
  PageScanner scanner_;
  std::optional<storage::WarcEncoder> encoder_;
};

}  // namespace crawler::inline engine
