// Option values as users type them. Each function throws std::invalid_argument, saying what it
// expected; the caller adds where the value stood.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "crawler/web/address.h"

namespace crawler::inline job {

int64_t parse_count(std::string_view text, int64_t least, int64_t most);
// 64M, 2GiB, 1.5g or plain bytes. Units are powers of 1,024.
int64_t parse_size(std::string_view text);
// Seconds, or with a unit: 250ms, 90s, 5m, 2h, 1d.
std::chrono::microseconds parse_time(std::string_view text);
// 1000000, 1,000,000, 1e6 or 1M. Units are powers of 1,000.
uint64_t parse_capacity(std::string_view text);
// 0.01, 1e-2 or 1%.
double parse_error_rate(std::string_view text);
bool parse_switch(std::string_view text);
// The index of the choice.
size_t parse_choice(std::string_view text, const std::vector<std::string_view>& choices);

// Of a cluster's job or worker.
std::string parse_name(std::string_view text);
// Text that may stand in an HTTP header.
std::string parse_header_text(std::string_view text);
// "Name: value". The value is a secret, so no message repeats it.
std::string parse_header(std::string_view text);
// HOST:PORT:ADDRESS[,ADDRESS...]
FixedAddresses parse_resolve(std::string_view text);
// ADDRESS or ADDRESS:PORT
std::string parse_dns_server(std::string_view text);

}  // namespace crawler::inline job
