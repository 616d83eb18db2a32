#include "tests/bench/https_web.h"

#include <fmt/core.h>

#include "tests/testweb/web.h"

namespace bench {

using namespace tests;

HttpsWeb::HttpsWeb(NginxOptions options, int more_names)
    : root_(maker_.make({.name = "Root", .is_authority = true, .rsa_bits = 2048})) {
  const Certificate issuer =
      maker_.make({.name = "Issuer", .is_authority = true, .issuer = &root_, .rsa_bits = 2048});
  const Certificate leaf =
      maker_.make({.name = "*.web.test", .issuer = &issuer, .more_names = more_names});
  options.tls_name = "*.web.test";
  options.directives += "ssl_protocols TLSv1.2 TLSv1.3;";
  options.is_broad = true;
  options.tls_port = 443;
  options.tls_chain = leaf.pem() + issuer.pem();
  options.tls_key = read_file(leaf.key);
  nginx_.emplace(options);
  dns_.answer_others_with([](const std::string& name) -> testweb::DnsServer::Verdict {
    if (!name.starts_with('h') || !name.ends_with(".web.test")) return {};
    return {testweb::host_address(static_cast<std::uint32_t>(std::strtoul(&name[1], nullptr, 10)))};
  });
}

Arguments HttpsWeb::crawl_options() const {
  return {"--dns-server", dns_.address(), "--cacert", root_.file, "--allow-net", "127.0.0.0/8"};
}

std::string HttpsWeb::seeds(std::uint64_t hosts) const {
  std::string lines;
  for (std::uint64_t host = 0; host < hosts; ++host)
    lines += fmt::format("https://h{}.web.test/\n", host);
  write_file(folder_ / "seeds.txt", lines);
  return folder_ / "seeds.txt";
}

}  // namespace bench
