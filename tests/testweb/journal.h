// What a server was asked. The server's thread writes it, and any thread may read it.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tests/testweb/request.h"

namespace testweb {

class Journal {
 public:
  // Sets `request.earlier`. The request is open until the matching close().
  void open(Request& request);
  void close(const std::string& host);

  // In order of arrival.
  std::vector<Request> requests() const;
  std::vector<Request> requests_for(std::string_view target) const;
  std::size_t size() const;

  // The target of every request but those for /robots.txt and /sitemap.xml, sorted, repeats
  // included.
  std::vector<std::string> targets() const;

  // The most requests that were open at once: to one Host, and in all.
  int peak_open(const std::string& host) const;
  int peak_open() const;

 private:
  struct Gauge {
    int now = 0;
    int peak = 0;
  };

  mutable std::mutex mutex_;
  std::vector<Request> requests_;
  std::map<std::pair<std::string, std::string>, int> counts_;
  std::map<std::string, Gauge> open_by_host_;
  Gauge open_;
};

}  // namespace testweb
