// For tests that need the machine's resolver, or a server that cannot be bound to loopback.
#pragma once

#include <string>

namespace e2e {

// True in namespaces where loopback is the only network, and /etc/resolv.conf and /etc/hosts hold
// these texts. Elsewhere it runs the current test again in such namespaces, takes that run's
// verdict for the test's own, and returns false: the test must then return.
bool is_isolated(const std::string& resolv_conf = "", const std::string& hosts = "");

}  // namespace e2e
