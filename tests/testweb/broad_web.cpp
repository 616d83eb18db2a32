#include "tests/testweb/broad_web.h"

#include <fmt/core.h>

#include <array>

#include "tests/testweb/web.h"

namespace testweb {
namespace {

using namespace std::chrono_literals;

// In the order of Kind.
constexpr auto kind_names = std::to_array<std::string_view>(
    {"sound", "crowded", "endless", "hanging", "dripping", "refusing", "silent"});

struct Host {
  Kind kind;
  std::uint32_t number;
};

// A subdomain, as in "endless-8.endless-0.test", goes by its first label.
std::optional<Host> host_named(const std::string& name) {
  const std::size_t dash = name.find('-');
  const auto found = std::ranges::find(kind_names, name.substr(0, dash));
  if (dash == std::string::npos || found == kind_names.end()) return std::nullopt;
  return Host{static_cast<Kind>(found - kind_names.begin()),
              static_cast<std::uint32_t>(std::strtoul(&name[dash + 1], nullptr, 10))};
}

}  // namespace

BroadWeb::BroadWeb(const Options& options)
    : site_(synthetic_pages(
          {.pages = options.pages, .page_bytes = options.page_bytes, .latency = options.latency})),
      server_([this](const Request& request) { return answer(request); },
              {.address = every_loopback_address, .keep_journal = false}) {
  dns_.answer_others_with([this](const std::string& name) { return look_up(name); });
}

std::string BroadWeb::url(Kind kind, std::uint32_t number) const {
  return fmt::format("http://{}-{}.test:{}/", kind_names.at(static_cast<std::size_t>(kind)), number,
                     kind == Kind::refusing ? 1 : server_.port());
}

std::string BroadWeb::seeds(Kind kind, std::uint32_t count) const {
  std::string lines;
  for (std::uint32_t number = 0; number < count; ++number) lines += url(kind, number) + '\n';
  return lines;
}

Reply BroadWeb::answer(const Request& request) {
  const Kind kind = host_named(request.host).value().kind;
  if (kind == Kind::hanging) return raw("", Ending::hang);
  if (request.target != "/" && !request.target.starts_with("/p/")) return site_(request);
  if (kind == Kind::dripping) {
    return {.steps = {{head(200, {"Content-Type: text/html", "Content-Length: 900000000"})},
                      {" ", 500ms, Step::forever}}};
  }
  if (kind == Kind::endless) {
    std::vector<std::string> links(10);
    for (std::string& link : links)
      link = fmt::format("//endless-{}.endless-0.test:{}/", ++subdomains_, server_.port());
    return page_linking(links);
  }
  if (kind == Kind::sound) ++sound_pages_;
  return site_(request);
}

DnsServer::Verdict BroadWeb::look_up(const std::string& name) {
  if (const Dns state = dns_state_; state != Dns::up)
    return {.is_ignored = state == Dns::silent, .fails = state == Dns::failing};
  const std::optional<Host> host = host_named(name);
  if (!host) return {};
  // Each kind has a million addresses to itself.
  constexpr std::uint32_t addresses = 1 << 20;
  const std::uint32_t place = host->kind == Kind::crowded ? 0 : host->number % addresses;
  return {.address = host_address((static_cast<std::uint32_t>(host->kind) + 1) * addresses + place),
          .is_ignored = host->kind == Kind::silent};
}

}  // namespace testweb
