#include "crawler/web/address.h"

#include <arpa/inet.h>

#include <algorithm>
#include <charconv>
#include <stdexcept>

namespace crawler::inline web {
namespace {

Network network(std::string_view cidr) {
  if (const std::optional<Network> parsed = Network::parse(cidr)) return *parsed;
  throw std::logic_error("not a network: " + std::string(cidr));
}

bool any_contains(std::span<const Network> networks, const Address& address) {
  return std::ranges::any_of(networks,
                             [&](const Network& candidate) { return candidate.contains(address); });
}

bool is_public_v4(const Address& address) {
  static const std::array special = {
      network("0.0.0.0/8"),        // this network
      network("10.0.0.0/8"),       // private
      network("100.64.0.0/10"),    // carrier-grade NAT
      network("127.0.0.0/8"),      // loopback
      network("169.254.0.0/16"),   // link-local
      network("172.16.0.0/12"),    // private
      network("192.0.0.0/24"),     // IETF protocol assignments
      network("192.0.2.0/24"),     // documentation
      network("192.88.99.0/24"),   // former 6to4 relays
      network("192.168.0.0/16"),   // private
      network("198.18.0.0/15"),    // benchmarking
      network("198.51.100.0/24"),  // documentation
      network("203.0.113.0/24"),   // documentation
      network("224.0.0.0/4"),      // multicast
      network("240.0.0.0/4"),      // reserved, and broadcast
  };
  static const std::array reachable = {
      network("192.0.0.9"),   // PCP anycast
      network("192.0.0.10"),  // TURN anycast
  };
  return !any_contains(special, address) || any_contains(reachable, address);
}

bool is_public_v6(const Address& address) {
  // Loopback, unique-local, link-local and multicast addresses all lie outside it.
  static const Network global_unicast = network("2000::/3");
  static const std::array special = {
      network("2001::/23"),      // IETF protocol assignments, Teredo among them
      network("2001:db8::/32"),  // documentation
      network("3fff::/20"),      // documentation
  };
  static const std::array reachable = {
      network("2001:1::1"),        // PCP anycast
      network("2001:1::2"),        // TURN anycast
      network("2001:1::3"),        // DNS-SD anycast
      network("2001:3::/32"),      // AMT
      network("2001:4:112::/48"),  // AS112
      network("2001:20::/28"),     // ORCHIDv2
      network("2001:30::/28"),     // drone remote ID
  };
  return global_unicast.contains(address) &&
         (!any_contains(special, address) || any_contains(reachable, address));
}

// The IPv4 address behind ::ffff:a.b.c.d, or else the address itself.
Address unmapped(const Address& address) {
  constexpr std::array<uint8_t, 12> prefix = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF};
  const bool mapped =
      address.is_v6() && std::equal(prefix.begin(), prefix.end(), address.bytes().begin());
  return mapped ? Address::from_bytes(address.bytes().last(4)) : address;
}

}  // namespace

std::optional<Address> Address::parse(std::string_view text) {
  Address address;
  address.v6_ = text.contains(':');
  if (address.v6_ && text.starts_with('[') && text.ends_with(']')) {
    text = text.substr(1, text.size() - 2);
  }
  std::array<char, INET6_ADDRSTRLEN> terminated{};
  if (text.size() >= terminated.size() || text.contains('\0')) {
    return std::nullopt;
  }
  text.copy(terminated.data(), text.size());
  if (inet_pton(address.v6_ ? AF_INET6 : AF_INET, terminated.data(), address.bytes_.data()) != 1) {
    return std::nullopt;
  }
  return address;
}

Address Address::from_bytes(std::span<const uint8_t> bytes) {
  if (bytes.size() != 4 && bytes.size() != 16) {
    throw std::invalid_argument("an IP address has 4 or 16 bytes");
  }
  Address address;
  address.v6_ = bytes.size() == 16;
  std::copy(bytes.begin(), bytes.end(), address.bytes_.begin());
  return address;
}

std::string Address::text() const {
  std::array<char, INET6_ADDRSTRLEN> buffer{};
  inet_ntop(v6_ ? AF_INET6 : AF_INET, bytes_.data(), buffer.data(), buffer.size());
  return buffer.data();
}

bool Address::is_public() const {
  static const Network nat64 = network("64:ff9b::/96");
  static const Network six_to_four = network("2002::/16");
  if (nat64.contains(*this)) return is_public_v4(from_bytes(bytes().last(4)));
  if (six_to_four.contains(*this)) return is_public_v4(from_bytes(bytes().subspan(2, 4)));
  const Address plain = unmapped(*this);
  return plain.is_v6() ? is_public_v6(plain) : is_public_v4(plain);
}

std::optional<Network> Network::parse(std::string_view cidr_or_address) {
  const size_t slash = cidr_or_address.find('/');
  const std::optional<Address> base = Address::parse(cidr_or_address.substr(0, slash));
  if (!base) return std::nullopt;
  const unsigned address_bits = base->is_v6() ? 128 : 32;
  if (slash == std::string_view::npos) return Network(*base, address_bits);

  const std::string_view digits = cidr_or_address.substr(slash + 1);
  const char* const end = digits.data() + digits.size();
  unsigned bits = 0;
  const auto [parsed_to, error] = std::from_chars(digits.data(), end, bits);
  if (error != std::errc() || parsed_to != end || bits > address_bits) return std::nullopt;
  return Network(*base, bits);
}

bool Network::contains(const Address& address) const {
  const Address candidate = base_.is_v6() ? address : unmapped(address);
  if (candidate.is_v6() != base_.is_v6()) return false;
  const std::span<const uint8_t> ours = base_.bytes();
  const std::span<const uint8_t> theirs = candidate.bytes();
  const unsigned whole_bytes = prefix_bits_ / 8;
  const unsigned odd_bits = prefix_bits_ % 8;
  return std::equal(ours.begin(), ours.begin() + whole_bytes, theirs.begin()) &&
         (odd_bits == 0 || (ours[whole_bytes] ^ theirs[whole_bytes]) >> (8 - odd_bits) == 0);
}

}  // namespace crawler::inline web
