// Thousands of named hosts behind one nginx, which offers HTTP/2 and sends a chain of two.
#pragma once

#include "tests/support/certificates.h"
#include "tests/support/nginx.h"
#include "tests/testweb/dns_server.h"

namespace bench {

// Host 7 is https://h7.web.test/, on an address of its own.
class HttpsWeb {
 public:
  // The certificate names `more_names` other hosts too.
  explicit HttpsWeb(tests::NginxOptions options, int more_names = 0);

  // What a crawl needs to reach these hosts.
  tests::Arguments crawl_options() const;
  // A seed file with the root of each host.
  std::string seeds(std::uint64_t hosts) const;
  const std::filesystem::path& root_certificate() const { return root_.file; }

 private:
  tests::ScratchFolder folder_;
  tests::CertificateMaker maker_;
  tests::Certificate root_;
  testweb::DnsServer dns_;
  std::optional<tests::Nginx> nginx_;
};

}  // namespace bench
