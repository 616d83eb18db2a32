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
  // Keeps about `connections` open at most, idle ones included.
  HttpClient(EventLoop& loop, Transport& transport, Resolver& resolver, int connections);
  ~HttpClient();

  // The request goes out at the next flush(). Its on_done is called from the loop or from flush().
  void fetch(Request request);
  void flush();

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
  // libcurl walks a multi handle's connections for each request, so there are many small ones.
  std::vector<std::unique_ptr<Pool>> pools_;
  int connections_per_pool_;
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
