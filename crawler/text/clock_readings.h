// Some pages show the time at which they were asked for, and that is no change to them.
#pragma once

#include <chrono>
#include <string_view>

namespace crawler::inline text {

struct DatedText {
  std::string_view lines;
  std::chrono::sys_seconds made_at;
};

// Whether two texts are equal, but for the dates and times on lines where each text gives the
// moment at which it was made, in any time zone.
bool equal_but_for_the_clock(DatedText first, DatedText second);

}  // namespace crawler::inline text
