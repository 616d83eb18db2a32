#include "tests/support/certificates.h"

#include <stdexcept>

#include "tests/support/process.h"

namespace tests {
namespace {

std::string openssl(const Arguments& arguments) {
  const Outcome outcome = run({.words = Arguments{require_program("openssl")} + arguments});
  if (outcome.status != 0) throw std::runtime_error("openssl failed: " + outcome.err);
  return outcome.out;
}

std::string extensions_of(const CertificateOptions& options) {
  std::string text = options.is_authority ? "basicConstraints=critical,CA:TRUE"
                                          : "subjectAltName=DNS:" + options.name;
  for (int i = 0; i < options.more_names; ++i)
    text += ",DNS:www.another-customer-" + std::to_string(i) + ".test";
  std::string separator = "\nauthorityInfoAccess=";
  for (const std::string& url : options.issuer_urls) {
    text.append(separator).append("caIssuers;URI:").append(url);
    separator = ",";
  }
  return text + '\n';
}

}  // namespace

std::string Certificate::der() const {
  return openssl({"x509", "-in", file, "-outform", "DER"});
}

std::string Certificate::pkcs7() const {
  return openssl({"crl2pkcs7", "-nocrl", "-certfile", file, "-outform", "DER"});
}

Certificate CertificateMaker::make(const CertificateOptions& options) {
  const std::string stem = folder_ / std::to_string(++count_);
  Certificate made{stem + ".pem", stem + ".key"};
  if (options.key_of != nullptr) {
    made.key = options.key_of->key;
  } else if (options.rsa_bits != 0) {
    openssl({"genrsa", "-out", made.key, std::to_string(options.rsa_bits)});
  } else {
    openssl({"ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", made.key});
  }
  write_file(stem + ".ext", extensions_of(options));
  openssl({"req", "-new", "-key", made.key, "-subj", "/CN=" + options.name, "-out", stem + ".csr"});
  const Arguments signer = options.issuer != nullptr ? Arguments{"-CA", options.issuer->file,
                                                                 "-CAkey", options.issuer->key}
                                                     : Arguments{"-signkey", made.key};
  openssl(Arguments{"x509", "-req", "-in", stem + ".csr", "-extfile", stem + ".ext", "-days",
                    std::to_string(options.days), "-" + options.digest, "-out", made.file} +
          signer);
  return made;
}

}  // namespace tests
