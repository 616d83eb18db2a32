// A real web server on loopback, and the real sites that Debian packages for it to serve.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/files.h"
#include "tests/support/port.h"
#include "tests/support/process.h"

namespace tests {

inline constexpr const char* jdk_docs = "/usr/share/doc/openjdk-17-doc/api";
inline constexpr const char* postgresql_docs = "/usr/share/doc/postgresql-doc-15/html";
inline constexpr const char* python_docs = "/usr/share/doc/python3.11/html";

// A line of the access log.
struct Access {
  int status = 0;
  std::string scheme;
  std::string protocol;
  std::string target;
  std::string authorization;  // "-" if there was none
};

struct NginxOptions {
  std::filesystem::path root;
  // If set, also serves HTTPS and HTTP/2, with a self-signed certificate for this name.
  std::string tls_name;
  // For the server block.
  std::string directives;
  std::string http_directives;  // for the block around it
  // HTTPS is served on every address, to thousands of clients. For a network namespace alone.
  bool is_broad = false;
  std::uint16_t tls_port = 0;  // in place of a free one
  // If set, every request is passed to that port, and none is logged.
  std::uint16_t upstream_port = 0;
  // If set, the certificates to send in place of the self-signed one, and the first one's key, in
  // PEM.
  std::string tls_chain;
  std::string tls_key;
};

// One process on 127.0.0.1, with a configuration and logs of its own.
class Nginx {
 public:
  // Whether nginx and openssl are there.
  static bool installed();

  // Is listening when this returns.
  explicit Nginx(const NginxOptions& options);

  std::string url(std::string_view target) const;
  std::string tls_url(std::string_view target) const;
  std::uint16_t tls_port() const { return tls_port_.number; }
  std::filesystem::path certificate() const { return folder_ / "certificate.pem"; }

  // The requests answered since the last call.
  std::vector<Access> take_log();

 private:
  void make_certificate() const;
  std::string configuration(const NginxOptions& options) const;
  bool answers() const;

  ScratchFolder folder_;
  std::string tls_name_;
  ReservedPort port_;
  ReservedPort tls_port_;
  std::unique_ptr<Process> process_;
};

// The target of each HTML page that was served whole, sorted, repeats included.
std::vector<std::string> html_pages(const std::vector<Access>& log);

}  // namespace tests
