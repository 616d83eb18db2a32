// Lets a test shrink a limit, so that a small crawl meets what otherwise only a large one does.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>

namespace crawler::inline job {

// The last NAME=NUMBER for this name in BLOOMCRAWL_TEST_LIMITS, or else `usual`.
inline uint64_t test_limit(const std::string& name, uint64_t usual) {
  const char* const variable = std::getenv("BLOOMCRAWL_TEST_LIMITS");
  const std::string limits = std::string(" ") + (variable != nullptr ? variable : "");
  const size_t found = limits.rfind(" " + name + "=");
  return found == std::string::npos ? usual : std::stoull(limits.substr(found + name.size() + 2));
}

}  // namespace crawler::inline job
