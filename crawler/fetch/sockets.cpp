#include "crawler/fetch/sockets.h"

#include <sys/socket.h>
#include <unistd.h>

namespace crawler::inline fetch {

int Sockets::open(int family, int type, int protocol, int64_t kept_bytes) {
  const int socket = ::socket(family, type | SOCK_CLOEXEC, protocol);
  if (socket < 0) return socket;
  kept_bytes_[socket] = kept_bytes;
  if (kept_bytes > 0) memory_.count_kept(1, kept_bytes);
  return socket;
}

int Sockets::close(int socket) {
  if (const auto node = kept_bytes_.extract(socket); node && node.mapped() > 0)
    memory_.count_kept(-1, -node.mapped());
  loop_.forget(socket);
  return ::close(socket);
}

}  // namespace crawler::inline fetch
