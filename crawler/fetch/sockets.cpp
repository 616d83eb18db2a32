#include "crawler/fetch/sockets.h"

#include <unistd.h>

namespace crawler::inline fetch {

void Sockets::reserve(int64_t bytes) {
  if (bytes > 0) memory_.count_kept(1, bytes);
}

void Sockets::release(int64_t bytes) {
  if (bytes > 0) memory_.count_kept(-1, -bytes);
}

int Sockets::close(int socket) {
  if (const auto node = kept_bytes_.extract(socket)) release(node.mapped());
  loop_.forget(socket);
  return ::close(socket);
}

}  // namespace crawler::inline fetch
