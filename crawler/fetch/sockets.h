// The sockets of one thread's connections, which libcurl opens and closes through us.
#pragma once

#include <unordered_map>
#include "crawler/fetch/event_loop.h"
#include "crawler/fetch/memory_watch.h"

namespace crawler::inline fetch {

// For the thread of its event loop.
class Sockets {
 public:
  Sockets(EventLoop& loop, MemoryWatch& memory) : loop_(loop), memory_(memory) {}

  // `kept_bytes` is what its connection will hold while idle, or 0 if it serves one request alone.
  // Negative on failure, with the cause in errno.
  int open(int family, int type, int protocol, int64_t kept_bytes);
  int close(int socket);
  // libcurl has a few of its own besides.
  bool has(int socket) const { return kept_bytes_.contains(socket); }
  bool can_keep_more() const {
    return memory_.capacity().keeping == frontier::Capacity::Keeping::more;
  }

 private:
  EventLoop& loop_;
  MemoryWatch& memory_;
  std::unordered_map<int, int64_t> kept_bytes_;
};

}  // namespace crawler::inline fetch
