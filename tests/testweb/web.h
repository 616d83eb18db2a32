// A synthetic web of any size whose right answer is known. Pages are computed, never stored.
//
// The pages of a host form a tree under "/", and the hosts' roots form a tree under host 0, so
// every page is reachable from the first. All other links lead to pages picked by a hash.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "tests/testweb/server.h"

namespace testweb {

struct Shape {
  std::uint32_t hosts = 1;
  std::uint64_t pages = 100;      // on each host
  std::uint32_t children = 3;     // of a page in its tree: 1 is a chain, thousands are link-heavy
  std::uint32_t other_links = 5;  // on each page, beside those of the trees
  double cross_host = 0;          // the share of the other links that lead to a random host
  std::size_t page_bytes = 1024;  // prose fills a page up to this size
  std::chrono::milliseconds latency{0};
  std::string domain;  // if set, host 7 is https://h7.DOMAIN, behind a proxy that speaks TLS
};

// Host 0 is 127.0.0.1, and the others follow it.
std::string host_address(std::uint32_t host);

// "/" for page 0, and otherwise "/p/7".
std::string page_target(std::uint64_t page);

// Answers for a web of this shape, under whatever name or port it is asked.
Handler synthetic_pages(const Shape& shape);

// A server of such a web. Its url() is the seed.
class Web : public Server {
 public:
  explicit Web(const Shape& shape, ServerOptions options = {});

  // Every page's URL, sorted.
  std::vector<std::string> urls() const;

 private:
  Shape shape_;
};

}  // namespace testweb
