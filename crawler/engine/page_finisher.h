// Turns a final answer into a finished page: its links queued, its records made, its result told.
#pragma once

#include "crawler/engine/link_follower.h"
#include "storage/warc_encoder.h"

namespace crawler {

// One to a thread. Each call gives the visit's lease back to the frontier.
class PageFinisher {
 public:
  explicit PageFinisher(const Shared& shared)
      : shared_(shared), intake_(shared), follower_(shared, intake_) {}

  // For an event loop, which a large page would stall. False, with nothing done, if this is one.
  bool finish_if_small(Visit& visit);
  void finish(Visit& visit);
  // For a robots.txt, whatever its answer.
  void finish_robots(Visit& visit);
  // Likewise for a witness: see Walls.
  void finish_witness(Visit& visit);

 private:
  // With `is_on_a_loop` it declines whatever would take long.
  bool finish(Visit& visit, bool is_on_a_loop);
  ScanRequest scan_request(const Visit& visit, const Headers& headers, bool is_crawled,
                           bool is_on_a_loop);
  void follow(const Visit& visit, const Headers& headers, const BodyScan& scan, bool is_crawled,
              storage::Result& result);
  // For an answer that is not the page: nothing of it is stored or followed.
  void discard(Visit& visit, storage::Outcome outcome, std::string why);
  // Takes the request and the head out of the visit.
  storage::Exchange exchange_of(Visit& visit);
  void record(Visit& visit, storage::Texture texture, storage::Page& page);

  const Shared& shared_;
  LinkIntake intake_;
  LinkFollower follower_;
  PageScanner scanner_;
  std::optional<storage::WarcEncoder> encoder_;
};

}  // namespace crawler
