// Drives libcurl's multi-socket interface from a fetcher thread's event loop.
#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "crawler/fetch/event_loop.h"
#include "crawler/fetch/issuer_fetcher.h"
#include "crawler/fetch/resolver.h"
#include "crawler/fetch/transfer.h"

namespace crawler::inline fetch {

// For the thread of its event loop. It follows no redirect, and sends a request once at most. Until
// it has a connection it goes on to the host's next address, or fetches a missing issuer.
class HttpClient {
 public:
  // It is built for about `connections`, idle ones included. `before_reading` is called before each
  // socket that is ready is served, and may drop requests.
  HttpClient(EventLoop& loop, Transport& transport, Resolver& resolver, MemoryWatch& memory,
             int connections, std::function<void()> before_reading);
  ~HttpClient();

  // The request goes out at the next flush(). Its on_done is called from the loop or from flush().
  void fetch(Request request);
  void flush();

  // Ends the request whose `url` this is without calling on_done. False if it has no transfer, or
  // is to be spared.
  enum class Spare { nothing, downloads /* that are making headway */ };
  bool drop(const Url* url, Spare spare);
  // Lets go of most of what no open request needs.
  void close_idle_connections();

 private:
  class Pool;

  // A request, and what its tries to connect have come to.
  struct Pending {
    Request request;
    size_t address = 0;  // the one being tried
    int issuers_fetched = 0;
    std::unique_ptr<Transfer::Result> furthest_failure;  // of the failures at earlier addresses
  };

  const Address* address_for(const Pending& pending) const;
  void start(Pending pending);
  // For a start that the caller does not know of, and so will not flush.
  void start_and_flush(Pending pending);
  void try_again_or_answer(Pending pending, Transfer::Result result);
  void finish(Transfer& transfer, int code);
  void check_progress();

  EventLoop& loop_;
  Transport& transport_;
  Resolver& resolver_;
  IssuerFetcher issuer_fetcher_;
  std::function<void()> before_reading_;
  Sockets sockets_;
  // libcurl walks a multi handle's connections for each request, so there are many small ones.
  std::vector<std::unique_ptr<Pool>> pools_;
  std::vector<Pool*> unflushed_;
  struct Open {
    std::unique_ptr<Transfer> transfer;
    Pool* pool;
    Pending pending;
  };
  std::unordered_map<Transfer*, Open> open_;
  std::vector<std::unique_ptr<Transfer>> idle_;
  EventLoop::Alarm progress_alarm_;
};

}  // namespace crawler::inline fetch
