// Certificates for TLS tests, made with the openssl command.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tests/support/files.h"

namespace tests {

// The files of a certificate and its key, both in PEM.
struct Certificate {
  std::filesystem::path file;
  std::filesystem::path key;

  std::string pem() const { return read_file(file); }
  std::string der() const;
  std::string pkcs7() const;
};

struct CertificateOptions {
  // A server's host name. With `is_authority`, any name.
  std::string name;
  bool is_authority = false;
  const Certificate* issuer = nullptr;   // null if it signs itself
  std::vector<std::string> issuer_urls;  // for its Authority Information Access
  int more_names = 0;                    // for a server's certificate, beside `name`
  int days = 2;                          // -1 makes one that has expired
  int rsa_bits = 0;                      // 0 for a key on the curve P-256
  const Certificate* key_of = nullptr;   // to certify that one's key again
  std::string digest = "sha256";
};

// The files last as long as this object.
class CertificateMaker {
 public:
  Certificate make(const CertificateOptions& options);

 private:
  ScratchFolder folder_;
  int count_ = 0;
};

}  // namespace tests
