// How a running crawl's CPU time is shared among its threads.
#pragma once

#include <map>
#include <string>

#include "tests/bench/table.h"

namespace bench {

// Seconds so far, by the threads' names.
std::map<std::string, double> thread_times(const tests::Process& process);

// Each name's share. Any thread but the fetchers has no second one to share its work with.
void report_shares(Table& table, const std::map<std::string, double>& times);

}  // namespace bench
