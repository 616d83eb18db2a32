// Tells a page whose bytes alone differ from one that a reader would find changed.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "crawler/capture/allowance.h"
#include "crawler/capture/response.h"
#include "crawler/job/budget.h"
#include "crawler/web/url.h"
#include "storage/job_folder.h"

namespace crawler::inline engine {

// It opens no file and starts no process until it is first asked. Any thread may call, and a call
// waits for the disk and for a parser, so an event loop should not.
class ContentComparer {
 public:
  ContentComparer(const storage::JobFolder& folder, const Budget& budget,
                  storage::SpoolSpace& spools);
  ~ContentComparer();

  // Reads the earlier answer back from the job's WARC files. HTML is compared by
  // comparable_content(), and anything else by its decoded bytes. The answer is false whenever it
  // cannot be told: a body was cut, a record is gone, or the parser died. `now` must still have its
  // head.
  bool has_same_content(const storage::Result& earlier, const Url& url, const Response& now);

 private:
  class Comparison;

  std::unique_ptr<Comparison> take_idle();

  const storage::JobFolder& folder_;
  storage::SpoolSpace& spools_;
  Allowance allowance_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Comparison>> idle_;  // at most one for each thread that calls
};

}  // namespace crawler::inline engine
