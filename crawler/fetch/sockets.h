// The sockets of one thread's connections, and what they count against the memory.
#pragma once

#include <unordered_map>
#include "crawler/fetch/event_loop.h"
#include "crawler/fetch/memory_watch.h"

namespace crawler::inline fetch {

// For the thread of its event loop.
class Sockets {
 public:
  Sockets(EventLoop& loop, MemoryWatch& memory) : loop_(loop), memory_(memory) {}

  // A connection that is to be kept counts from the moment when it is begun. It holds `bytes` while
  // it is idle, and 0 stands for one that serves a single request.
  void reserve(int64_t bytes);
  void release(int64_t bytes);

  // Once a socket is connected, its reservation lasts until libcurl closes it through us. One that
  // never connects is closed without a word, and so are a few of libcurl's own.
  void adopt(int socket, int64_t bytes) { kept_bytes_[socket] = bytes; }
  bool has(int socket) const { return kept_bytes_.contains(socket); }
  int close(int socket);

  bool can_keep_more() const {
    return memory_.capacity().keeping == frontier::Capacity::Keeping::more;
  }

 private:
  EventLoop& loop_;
  MemoryWatch& memory_;
  std::unordered_map<int, int64_t> kept_bytes_;
};

}  // namespace crawler::inline fetch
