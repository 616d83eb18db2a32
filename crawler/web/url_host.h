// The URL Standard's host parser: domains with IDNA, IPv4 in all its spellings, and IPv6.
#pragma once

#include <string>
#include <string_view>

namespace crawler::inline web {

enum class HostKind { invalid, domain, address };

// Appends the serialised host. What it appends for an invalid one is meaningless.
HostKind append_url_host(std::string_view input, std::string& out);

}  // namespace crawler::inline web
