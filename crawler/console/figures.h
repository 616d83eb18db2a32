// Counts, sizes and times in words.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "storage/counters.h"

namespace crawler::inline console {

std::string format_count(int64_t count);                         // 1,234
std::string format_count(int64_t count, std::string_view noun);  // 1 page, 1,234 pages
std::string format_size(uint64_t bytes);                         // 1.2 MiB
std::string format_time(std::chrono::duration<double> time);     // 250 ms, 1.5 s, 2 h 5 min

// "out of scope", for a counter's index.
std::string reason_name(size_t counter);
// "12 out of scope, 3 robots", or nothing if every link was followed.
std::string format_reasons(const storage::Counters& counters);

}  // namespace crawler::inline console
