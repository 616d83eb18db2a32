// A network namespace, for whatever meets real pages, which link to real hosts.
#pragma once

namespace tests {

// Gives this process and its children a loopback of their own, with every port free, and no other
// network. Call it before any thread starts. Throws if the kernel allows no such namespace.
void enter_a_network_of_our_own();

}  // namespace tests
