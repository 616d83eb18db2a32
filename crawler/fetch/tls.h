// How TLS connections are set up and their certificates verified. The aim is to open what Chromium
// opens.
#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "crawler/fetch/issuer_cache.h"

struct x509_store_st;

namespace crawler::inline fetch {

// Why a server's certificate chain was refused.
struct ChainFault {
  bool lacks_only_a_root = false;  // so trusting another root would mend it
  // The URL of an issuer that has not been fetched yet, and that may mend the chain.
  std::string missing_issuer;
  // Why an issuer could not be had, and whether that may pass.
  std::string issuer_error;
  bool is_transient = false;
};

// Any thread may call anything.
class Tls {
 public:
  // Trusts the roots in this file, or the system's if its name is empty. Throws if the file holds
  // no certificates.
  explicit Tls(std::string cacert);

  // Sets up the OpenSSL context of one connection to `host`. If the handshake refuses the chain,
  // the result says why. Null if there are no roots to trust.
  std::shared_ptr<const ChainFault> set_up(void* ssl_context, std::string_view host);

  IssuerCache& issuers() { return issuers_; }

 private:
  // The roots are read once. libcurl would read them for each multi handle, at 37 ms and a megabyte
  // a time.
  bool load_roots();

  std::string cacert_;
  std::once_flag loaded_;
  std::shared_ptr<x509_store_st> roots_;
  IssuerCache issuers_;
};

}  // namespace crawler::inline fetch
