// Drives libcurl's multi-socket interface from a fetcher thread's event loop.
#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "crawler/fetch/event_loop.h"
#include "crawler/fetch/resolver.h"
#include "crawler/fetch/transfer.h"

namespace crawler {

// For the thread of its event loop. It follows no redirect, and looks up no name but a proxy's.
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

  void start(Request request, size_t address);
  void finish(Transfer& transfer, int code);
  void check_progress();

  EventLoop& loop_;
  Transport& transport_;
  Resolver& resolver_;
  // libcurl walks a multi handle's connections for each request, so there are many small ones.
  std::vector<std::unique_ptr<Pool>> pools_;
  int connections_per_pool_;
  std::vector<Pool*> unflushed_;
  struct Open {
    std::unique_ptr<Transfer> transfer;
    Pool* pool;
    Request request;
    size_t address = 0;
  };
  std::unordered_map<Transfer*, Open> open_;
  std::vector<std::unique_ptr<Transfer>> idle_;
  EventLoop::Alarm progress_alarm_;
};

}  // namespace crawler
