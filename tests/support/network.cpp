#include "tests/support/network.h"

#include <fmt/core.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <system_error>

#include "tests/support/files.h"

namespace tests {

void enter_a_network_of_our_own() {
  const std::string user = fmt::format("{0} {0} 1", ::getuid());
  const std::string group = fmt::format("{0} {0} 1", ::getgid());
  if (::unshare(CLONE_NEWNET) != 0) {
    if (::unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot make a network namespace");
    write_file("/proc/self/setgroups", "deny");
    write_file("/proc/self/uid_map", user);
    write_file("/proc/self/gid_map", group);
    write_file("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0");
  }
  ifreq loopback{};
  std::string_view("lo").copy(loopback.ifr_name, 2);
  loopback.ifr_flags = IFF_UP;
  const int socket = ::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  if (::ioctl(socket, SIOCSIFFLAGS, &loopback) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot bring loopback up");
  ::close(socket);
}

}  // namespace tests
