// What a URL's result means for a link to it.
#pragma once

#include <string>

#include "storage/rows.h"

namespace crawler::inline read {

enum class Verdict : uint8_t {
  dead,
  blocked,   // or rate-limited: a person may well get through
  doubtful,  // an anchor that another site's HTML lacks, and that a script may add
  unchecked,
  fine,
};

struct Judgement {
  Verdict verdict = Verdict::fine;
  int status = 0;
  std::string reason;
};

// A redirect that leads on is fine, whatever is at its end. A 503 is dead unless it came with
// Retry-After, or `is_outside`: from a site that the user does not answer for.
Judgement judge_result(const storage::Result& result, bool is_outside);

}  // namespace crawler::inline read
