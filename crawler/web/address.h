// IP addresses and networks, and which of them belong to the public Internet.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace crawler::inline web {

// An IPv4 or IPv6 address. Default-constructed, it is 0.0.0.0.
class Address {
 public:
  // Dotted decimal, or IPv6 with or without brackets.
  static std::optional<Address> parse(std::string_view text);
  // 4 or 16 bytes in network order.
  static Address from_bytes(std::span<const uint8_t> bytes);

  bool is_v6() const { return v6_; }
  std::span<const uint8_t> bytes() const { return {bytes_.data(), v6_ ? 16U : 4U}; }
  // Without brackets.
  std::string text() const;

  // Globally reachable by IANA's special-purpose registries, and not multicast. An IPv6 address
  // that stands for an IPv4 one (mapped, NAT64, 6to4) is judged as that address.
  bool is_public() const;

  auto operator<=>(const Address&) const = default;

 private:
  bool v6_ = false;
  std::array<uint8_t, 16> bytes_{};
};

class Network {
 public:
  // "10.0.0.0/8", "fd00::/8" or a single address. Bits past the prefix are ignored.
  static std::optional<Network> parse(std::string_view cidr_or_address);

  // An IPv4 network also contains the IPv4-mapped forms of its addresses.
  bool contains(const Address& address) const;

 private:
  Network(const Address& base, unsigned prefix_bits) : base_(base), prefix_bits_(prefix_bits) {}

  Address base_;
  unsigned prefix_bits_;
};

// One --resolve: the addresses to use for a host. "*" is any host, and port 0 any port.
struct FixedAddresses {
  std::string host;
  uint16_t port = 0;
  std::vector<Address> addresses;
};

}  // namespace crawler::inline web
