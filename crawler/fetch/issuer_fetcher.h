// Downloads the issuer that a server left out of its certificate chain.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "crawler/fetch/request.h"
#include "crawler/fetch/resolver.h"
#include "crawler/fetch/transport.h"

namespace crawler::inline fetch {

// For the thread of its resolver. The URL comes from a stranger, so each hop passes the blocklist
// and the address guard, and carries none of the user's headers or cookies.
class IssuerFetcher {
 public:
  IssuerFetcher(Transport& transport, Resolver& resolver, std::function<void(Request)> send)
      : transport_(transport), resolver_(resolver), send_(std::move(send)) {}

  // Calls `done` once the transport's issuer cache holds the URL's certificates, or why there are
  // none. Callers who want the same URL share one download.
  void fetch(const std::string& url, std::function<void()> done);

 private:
  struct Download {
    std::string key;  // the URL that was asked for
    Url url;          // of the current hop
    int redirects = 0;
    std::vector<std::function<void()>> waiting;
  };

  void start_hop(Download& download);
  void on_resolved(Download& download, const Resolution& resolution);
  void on_response(Download& download, const Response& response);
  void finish(Download& download, Issuers issuers);

  Transport& transport_;
  Resolver& resolver_;
  std::function<void(Request)> send_;
  std::map<std::string, Download> downloads_;
};

}  // namespace crawler::inline fetch
