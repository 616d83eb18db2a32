#include "tests/testweb/web.h"

#include <arpa/inet.h>
#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <utility>

namespace testweb {
namespace {

constexpr std::uint32_t first_address = 0x7f000001;

// SplitMix64: the same numbers with every standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t below(std::uint64_t limit) {
    std::uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return (z ^ (z >> 31)) % limit;
  }

  bool chance(double share) { return static_cast<double>(below(1'000'000)) < share * 1e6; }

 private:
  std::uint64_t state_;
};

// Paragraphs with some markup, so that scanning and compressing them is real work.
const std::string& prose() {
  static const std::string paragraphs = [] {
    constexpr std::array words{"the",    "of",     "and",    "a",      "river", "stone",  "lantern",
                               "winter", "harbor", "meadow", "copper", "quiet", "beyond", "travels",
                               "keeps",  "under",  "old",    "bright", "map",   "orchard"};
    Random random(1);
    std::string text;
    while (text.size() < std::size_t{256} * 1024) {
      text += fmt::format("<p class=\"s{}\">", random.below(40));
      for (auto left = 20 + random.below(40); left > 0; --left) {
        const char* word = words[random.below(words.size())];
        text += random.chance(0.05) ? fmt::format("<em>{}</em> ", word) : fmt::format("{} ", word);
      }
      text += "</p>\n";
    }
    return text;
  }();
  return paragraphs;
}

void fill_with_prose(std::string& body, std::size_t size, Random& random) {
  const std::string& text = prose();
  while (body.size() < size) {
    body.append(text, text.find("<p ", random.below(text.size() / 2)), size - body.size());
  }
}

std::optional<std::uint64_t> page_number(std::string_view target) {
  if (target == "/") return 0;
  if (!target.starts_with("/p/")) return std::nullopt;
  std::uint64_t page = 0;
  const char* end = target.data() + target.size();
  if (std::from_chars(target.data() + 3, end, page).ptr != end || page == 0) return std::nullopt;
  return page;
}

// Any other name stands for host 0.
std::uint32_t host_number(const Shape& shape, const std::string& name) {
  if (!shape.domain.empty()) return static_cast<int>(std::strtol(name.c_str() + 1, nullptr, 10));
  in_addr address{};
  if (::inet_pton(AF_INET, name.c_str(), &address) != 1) return 0;
  return ntohl(address.s_addr) - first_address;
}

std::string page_body(const Shape& shape, std::uint32_t host, std::uint64_t page,
                      std::string_view port_suffix) {
  std::string body;
  body.reserve(shape.page_bytes);
  body += fmt::format("<!doctype html><title>Page {} of host {}</title>\n", page, host);
  const auto link = [&](std::uint32_t to_host, std::uint64_t to_page) {
    body += "<a href=\"";
    if (to_host != host) {
      body += shape.domain.empty() ? "http://" + host_address(to_host)
                                   : fmt::format("https://h{}.{}", to_host, shape.domain);
      body += port_suffix;
    }
    body.append(page_target(to_page)).append("\">more</a>\n");
  };

  const std::uint64_t first_child = page * shape.children + 1;
  const std::uint64_t children_end = std::min(shape.pages, first_child + shape.children);
  for (std::uint64_t child = first_child; child < children_end; ++child) link(host, child);
  if (page == 0) {
    for (const std::uint32_t child : {2 * host + 1, 2 * host + 2}) {
      if (child < shape.hosts) link(child, 0);
    }
  }

  Random random((std::uint64_t{host} << 40) ^ page);
  for (std::uint32_t i = 0; i < shape.other_links; ++i) {
    const bool leaves = random.chance(shape.cross_host);
    const auto to_host = leaves ? static_cast<std::uint32_t>(random.below(shape.hosts)) : host;
    link(to_host, random.below(shape.pages));
  }
  fill_with_prose(body, shape.page_bytes, random);
  return body;
}

ServerOptions reaching_every_host(const Shape& shape, ServerOptions options) {
  if (shape.hosts > 1) options.address = every_loopback_address;
  return options;
}

}  // namespace

std::string host_address(std::uint32_t host) {
  const std::uint32_t address = first_address + host;
  return fmt::format(FMT_COMPILE("127.{}.{}.{}"), (address >> 16) & 255, (address >> 8) & 255,
                     address & 255);
}

std::string page_target(std::uint64_t page) {
  return page == 0 ? "/" : fmt::format(FMT_COMPILE("/p/{}"), page);
}

Handler synthetic_pages(const Shape& shape) {
  return [shape](const Request& request) {
    const std::size_t colon = std::min(request.host.rfind(':'), request.host.size());
    const std::uint32_t host =
        shape.hosts == 1 ? 0 : host_number(shape, request.host.substr(0, colon));
    const auto page = page_number(request.target);
    if (!page || *page >= shape.pages || host >= shape.hosts) {
      return delayed(shape.latency, respond(404));
    }
    return delayed(shape.latency, html(page_body(shape, host, *page, request.host.substr(colon))));
  };
}

Web::Web(const Shape& shape, ServerOptions options)
    : Server(synthetic_pages(shape), reaching_every_host(shape, std::move(options))),
      shape_(shape) {}

std::vector<std::string> Web::urls() const {
  std::vector<std::string> urls;
  for (std::uint32_t host = 0; host < shape_.hosts; ++host) {
    for (std::uint64_t page = 0; page < shape_.pages; ++page) {
      const std::string target = page_target(page);
      urls.push_back(host == 0 ? url(target) : url_at(host_address(host), target));
    }
  }
  std::sort(urls.begin(), urls.end());
  return urls;
}

}  // namespace testweb
