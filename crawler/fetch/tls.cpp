#include "crawler/fetch/tls.h"

#include <curl/curl.h>
#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <stdexcept>

#include "crawler/fetch/tls_context.h"
#include "crawler/web/address.h"
#include "crawler/web/url.h"

namespace crawler::inline fetch {
namespace {

// Like Chromium, we offer no finite-field Diffie-Hellman, which old servers prefer and then do with
// too small a group. Security level 1 admits the 1,024-bit RSA keys of private authorities, and
// still refuses signatures made with SHA-1.
constexpr const char* ciphers = "DEFAULT:!kDHE:!PSK:!SRP:@SECLEVEL=1";

// For one chain, however deep.
constexpr size_t most_issuer_urls = 5;
constexpr size_t longest_issuer_url = 2048;

// A stack that does not own its certificates.
using Stack = std::unique_ptr<STACK_OF(X509), void (*)(STACK_OF(X509)*)>;

// Only http, as in Chromium: an https URL could need an issuer in its turn.
std::vector<std::string> issuer_urls(const X509* certificate) {
  const std::unique_ptr<AUTHORITY_INFO_ACCESS, void (*)(AUTHORITY_INFO_ACCESS*)> access(
      static_cast<AUTHORITY_INFO_ACCESS*>(
          X509_get_ext_d2i(certificate, NID_info_access, nullptr, nullptr)),
      AUTHORITY_INFO_ACCESS_free);
  std::vector<std::string> urls;
  for (int i = 0; i < sk_ACCESS_DESCRIPTION_num(access.get()); ++i) {
    const ACCESS_DESCRIPTION* entry = sk_ACCESS_DESCRIPTION_value(access.get(), i);
    if (OBJ_obj2nid(entry->method) != NID_ad_ca_issuers || entry->location->type != GEN_URI)
      continue;
    const ASN1_STRING* text = entry->location->d.uniformResourceIdentifier;
    std::optional<Url> url = Url::parse({reinterpret_cast<const char*>(ASN1_STRING_get0_data(text)),
                                         static_cast<size_t>(ASN1_STRING_length(text))});
    if (!url || url->is_https() || url->href().size() > longest_issuer_url) continue;
    url->remove_credentials();
    urls.emplace_back(url->without_fragment());
  }
  return urls;
}

// Of a verification that failed. Never X509_V_OK, whatever OpenSSL has left in the context.
int error_of(const X509_STORE_CTX* context) {
  const int error = X509_STORE_CTX_get_error(context);
  return error == X509_V_OK ? X509_V_ERR_UNSPECIFIED : error;
}

bool means_unknown_root(int error) {
  return error == X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT ||
         error == X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY ||
         error == X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE ||
         error == X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT ||
         error == X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN;
}

int error_in_dates(const X509* certificate) {
  if (X509_cmp_current_time(X509_get0_notAfter(certificate)) < 0)
    return X509_V_ERR_CERT_HAS_EXPIRED;
  if (X509_cmp_current_time(X509_get0_notBefore(certificate)) > 0)
    return X509_V_ERR_CERT_NOT_YET_VALID;
  return X509_V_OK;
}

bool is_for_host(X509* certificate, std::string_view host) {
  if (const auto address = Address::parse(host)) {
    return X509_check_ip(certificate, address->bytes().data(), address->bytes().size(), 0) == 1;
  }
  if (host.ends_with('.')) host.remove_suffix(1);
  return X509_check_host(certificate, host.data(), host.size(), 0, nullptr) == 1;
}

// Verifies the chains of one connection. libcurl checks the host's name afterwards.
class Verifier {
 public:
  Verifier(IssuerCache& issuers, std::string_view host) : issuers_(issuers), host_(host) {}

  const ChainFault& fault() const { return fault_; }

  // Leaves the reason for a refusal in `context`.
  bool verify(X509_STORE_CTX* context) {
    if (X509_verify_cert(context) == 1) return true;
    fault_ = {};
    X509* leaf = X509_STORE_CTX_get0_cert(context);
    int error = error_in_dates(leaf);  // No other issuer would mend that.
    if (error == X509_V_OK) {
      const std::vector<Certificate> fetched = find_issuers(X509_STORE_CTX_get0_chain(context));
      error = fetched.empty() ? error_of(context) : verify_with(fetched, context);
      fault_.lacks_only_a_root = means_unknown_root(error) && is_for_host(leaf, host_);
    }
    X509_STORE_CTX_set_error(context, error);
    if (error == X509_V_OK) ERR_clear_error();
    return error == X509_V_OK;
  }

 private:
  // The cached issuers of a chain's certificates, and theirs in turn. Notes what the cache lacks.
  std::vector<Certificate> find_issuers(const STACK_OF(X509) * chain) {
    std::vector<std::string> urls;
    const auto add_urls_of = [&](const X509* certificate) {
      for (std::string& url : issuer_urls(certificate)) {
        if (urls.size() < most_issuer_urls && !std::ranges::contains(urls, url))
          urls.push_back(std::move(url));
      }
    };
    // The top of the chain first, since that is where it most often breaks off.
    for (int i = sk_X509_num(chain) - 1; i >= 0; --i) add_urls_of(sk_X509_value(chain, i));

    std::vector<Certificate> found;
    for (size_t next = 0; next < urls.size();) {
      const std::string url = std::string(urls[next++]);  // The vector grows meanwhile.
      const std::optional<Issuers> cached = issuers_.find(url);
      if (!cached) {
        if (fault_.missing_issuer.empty()) fault_.missing_issuer = url;
      } else if (cached->certificates.empty()) {
        fault_.issuer_error =
            fmt::format("its issuer could not be fetched from {:.200}: {}", url, cached->error);
        fault_.is_transient |= cached->is_transient;
      } else {
        for (const Certificate& certificate : cached->certificates) {
          add_urls_of(found.emplace_back(certificate).get());
        }
      }
    }
    return found;
  }

  // Verifies again under the same rules, and returns OpenSSL's verdict. The fetched certificates
  // join those that the server sent. They must never enter the store, where
  // X509_V_FLAG_PARTIAL_CHAIN makes any certificate a trust anchor.
  static int verify_with(const std::vector<Certificate>& fetched, X509_STORE_CTX* first) {
    const Stack untrusted(sk_X509_new_null(), [](STACK_OF(X509) * stack) { sk_X509_free(stack); });
    const std::unique_ptr<X509_STORE_CTX, void (*)(X509_STORE_CTX*)> second(X509_STORE_CTX_new(),
                                                                            X509_STORE_CTX_free);
    if (!untrusted || !second) return X509_V_ERR_OUT_OF_MEM;
    // OpenSSL takes the first issuer that fits, and the server's have failed already.
    for (const Certificate& certificate : fetched) sk_X509_push(untrusted.get(), certificate.get());
    const STACK_OF(X509)* sent = X509_STORE_CTX_get0_untrusted(first);
    for (int i = 0; i < sk_X509_num(sent); ++i)
      sk_X509_push(untrusted.get(), sk_X509_value(sent, i));
    if (X509_STORE_CTX_init(second.get(), X509_STORE_CTX_get0_store(first),
                            X509_STORE_CTX_get0_cert(first), untrusted.get()) != 1 ||
        X509_VERIFY_PARAM_set1(X509_STORE_CTX_get0_param(second.get()),
                               X509_STORE_CTX_get0_param(first)) != 1) {
      return X509_V_ERR_OUT_OF_MEM;
    }
    return X509_verify_cert(second.get()) == 1 ? X509_V_OK : error_of(second.get());
  }

  IssuerCache& issuers_;
  std::string host_;
  ChainFault fault_;
};

void install(const std::shared_ptr<Verifier>& verifier, SSL_CTX* context) {
  ContextData<std::shared_ptr<Verifier>>::set(context, verifier);
  SSL_CTX_set_cert_verify_callback(
      context,
      [](X509_STORE_CTX* chain, void* self) {
        try {
          return static_cast<Verifier*>(self)->verify(chain) ? 1 : 0;
        } catch (const std::exception&) {
          X509_STORE_CTX_set_error(chain, X509_V_ERR_OUT_OF_MEM);
          return 0;
        }
      },
      verifier.get());
}

}  // namespace

Tls::Tls(std::string cacert) : cacert_(std::move(cacert)) {
  if (!cacert_.empty() && !load_roots()) {
    throw std::runtime_error("cannot read any PEM certificate from " + cacert_);
  }
}

bool Tls::load_roots() {
  std::call_once(loaded_, [&] {
    std::shared_ptr<X509_STORE> store(X509_STORE_new(), X509_STORE_free);
    const char* file =
        cacert_.empty() ? curl_version_info(CURLVERSION_NOW)->cainfo : cacert_.c_str();
    if (!store || file == nullptr || X509_STORE_load_file(store.get(), file) != 1) return;
    X509_STORE_set_flags(store.get(), X509_V_FLAG_TRUSTED_FIRST | X509_V_FLAG_PARTIAL_CHAIN);
    roots_ = std::move(store);
  });
  return roots_ != nullptr;
}

std::shared_ptr<const ChainFault> Tls::set_up(void* ssl_context, std::string_view host) {
  auto* context = static_cast<SSL_CTX*>(ssl_context);
  // Most connections are waiting, and need no buffers meanwhile.
  SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
  // Many servers end a body by closing the socket, without TLS's close_notify. Some lack the secure
  // renegotiation of RFC 5746.
  SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF | SSL_OP_LEGACY_SERVER_CONNECT);
  SSL_CTX_set_cipher_list(context, ciphers);
  if (!load_roots()) return nullptr;
  SSL_CTX_set1_cert_store(context, roots_.get());
  const auto verifier = std::make_shared<Verifier>(issuers_, host);
  install(verifier, context);
  return {verifier, &verifier->fault()};
}

}  // namespace crawler::inline fetch
