#include "tests/testweb/dns_server.h"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cctype>
#include <stdexcept>
#include <system_error>

namespace testweb {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t header_size = 12;

struct Question {
  std::string name;
  bool wants_ipv4 = false;
  std::string_view bytes;
};

std::optional<Question> parse_question(std::string_view query) {
  Question question;
  std::size_t at = header_size;
  while (at < query.size() && query[at] != 0) {
    const auto length = static_cast<unsigned char>(query[at]);
    if (!question.name.empty()) question.name += '.';
    for (const char letter : query.substr(at + 1, length)) {
      question.name += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    }
    at += 1 + length;
  }
  const std::size_t end = at + 5;  // the root label, the type and the class
  if (end > query.size()) return std::nullopt;
  question.wants_ipv4 = query.substr(at + 1, 2) == "\0\1"sv;
  question.bytes = query.substr(header_size, end - header_size);
  return question;
}

// In network order.
std::string loopback_bytes(const std::string& address) {
  if (address == "::1") return std::string(15, '\0') + '\1';
  std::string bytes(4, '\0');
  if (::inet_pton(AF_INET, address.c_str(), bytes.data()) != 1 || bytes[0] != 127)
    throw std::invalid_argument(address + " is not a loopback address");
  return bytes;
}

enum class Code : char { no_error = '\x80', server_failure = '\x82', no_such_name = '\x83' };

// `address` is empty for a reply with no record.
std::string reply_to(std::string_view query, const Question& question, Code code,
                     const std::string& address) {
  std::string reply(query.substr(0, 2));                    // the query's id
  reply.append("\x85").push_back(static_cast<char>(code));  // authoritative
  reply += address.empty() ? "\0\1\0\0"sv : "\0\1\0\1"sv;   // questions and answers
  reply.append("\0\0\0\0"sv).append(question.bytes);        // no other sections
  if (address.empty()) return reply;
  // The question's name, type and class, 300 seconds to live, and the address after its length.
  reply.append("\xc0\x0c"sv).append(question.bytes.substr(question.bytes.size() - 4));
  reply.append("\0\0\x01\x2c\0"sv).append(1, static_cast<char>(address.size())).append(address);
  return reply;
}

}  // namespace

DnsServer::DnsServer(std::uint16_t port)
    : socket_(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in local{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof local;
  auto* generic = reinterpret_cast<sockaddr*>(&local);
  if (::bind(socket_, generic, size) != 0 || ::getsockname(socket_, generic, &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start the DNS server");
  }
  port_ = ntohs(local.sin_port);
  thread_ = std::thread([this] { serve(); });
}

DnsServer::~DnsServer() {
  ::shutdown(socket_, SHUT_RD);  // wakes the reader, although the socket is not connected
  thread_.join();
  ::close(socket_);
}

void DnsServer::add(const std::string& name, const std::string& address) {
  const Family family = address == "::1" ? Family::ipv6 : Family::ipv4;
  const std::lock_guard lock(mutex_);
  addresses_[name][family] = loopback_bytes(address);
  failing_.erase(name);
}

void DnsServer::ignore(const std::string& name) {
  ignore(name, Family::ipv4);
  ignore(name, Family::ipv6);
}

void DnsServer::ignore(const std::string& name, Family family) {
  const std::lock_guard lock(mutex_);
  ignored_.emplace(name, family);
}

void DnsServer::fail(const std::string& name) {
  const std::lock_guard lock(mutex_);
  failing_.insert(name);
}

void DnsServer::answer_others_with(std::function<Verdict(const std::string& name)> rule) {
  const std::lock_guard lock(mutex_);
  rule_ = std::move(rule);
}

std::string DnsServer::address() const {
  return "127.0.0.1:" + std::to_string(port_);
}

int DnsServer::questions(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const auto found = questions_.find(name);
  return found == questions_.end() ? 0 : found->second;
}

void DnsServer::serve() {
  for (std::array<char, 1500> query{};;) {
    sockaddr_in peer{};
    socklen_t peer_size = sizeof peer;
    auto* generic = reinterpret_cast<sockaddr*>(&peer);
    const ssize_t size = ::recvfrom(socket_, query.data(), query.size(), 0, generic, &peer_size);
    if (size < 0 && errno == EINTR) continue;
    if (size <= 0) return;
    if (const auto reply = answer({query.data(), static_cast<std::size_t>(size)})) {
      ::sendto(socket_, reply->data(), reply->size(), 0, generic, peer_size);
    }
  }
}

std::optional<std::string> DnsServer::answer(std::string_view query) {
  const auto question = parse_question(query);
  if (!question) return std::nullopt;
  const std::lock_guard lock(mutex_);
  const auto found = addresses_.find(question->name);
  if (found == addresses_.end() && rule_) {
    const Verdict verdict = rule_(question->name);
    if (verdict.is_ignored) return std::nullopt;
    if (verdict.fails) return reply_to(query, *question, Code::server_failure, "");
    if (verdict.address.empty()) return reply_to(query, *question, Code::no_such_name, "");
    return reply_to(query, *question, Code::no_error,
                    question->wants_ipv4 ? loopback_bytes(verdict.address) : "");
  }
  if (question->wants_ipv4) ++questions_[question->name];
  const Family family = question->wants_ipv4 ? Family::ipv4 : Family::ipv6;
  if (ignored_.contains({question->name, family})) return std::nullopt;
  if (question->wants_ipv4 && failing_.contains(question->name))
    return reply_to(query, *question, Code::server_failure, "");
  if (found == addresses_.end()) return reply_to(query, *question, Code::no_such_name, "");
  return reply_to(query, *question, Code::no_error,
                  found->second.contains(family) ? found->second.at(family) : "");
}

}  // namespace testweb
