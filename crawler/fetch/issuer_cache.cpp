#include "crawler/fetch/issuer_cache.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/pkcs7.h>

namespace crawler::inline fetch {
namespace {

using namespace std::chrono_literals;

constexpr size_t most_certificates = 8;
// A parsed certificate takes about this many times its DER form.
constexpr size_t growth_when_parsed = 4;

using Bio = std::unique_ptr<BIO, int (*)(BIO*)>;

Bio reader_of(std::string_view bytes) {
  Bio reader(BIO_new_mem_buf(bytes.data(), static_cast<int>(bytes.size())), BIO_free);
  if (!reader) throw std::bad_alloc();
  return reader;
}

void add_der(std::string_view der, std::vector<Certificate>& certificates) {
  if (X509* single = d2i_X509_bio(reader_of(der).get(), nullptr)) {
    certificates.emplace_back(single, X509_free);
    return;
  }
  const std::unique_ptr<PKCS7, void (*)(PKCS7*)> bundle(
      d2i_PKCS7_bio(reader_of(der).get(), nullptr), PKCS7_free);
  if (!bundle || !PKCS7_type_is_signed(bundle) || bundle->d.sign == nullptr) return;
  while (X509* next = sk_X509_shift(bundle->d.sign->cert))
    certificates.emplace_back(next, X509_free);
}

// Takes the blocks as they are. OpenSSL's typed readers would prompt for the password of one that
// claims to be encrypted.
void add_pem(std::string_view text, std::vector<Certificate>& certificates) {
  const Bio reader = reader_of(text);
  char* name = nullptr;
  char* headers = nullptr;
  unsigned char* der = nullptr;
  for (long size = 0; PEM_read_bio(reader.get(), &name, &headers, &der, &size) == 1;) {
    OPENSSL_free(name);
    OPENSSL_free(headers);
    const std::shared_ptr<void> owner(der, [](void* bytes) { OPENSSL_free(bytes); });
    add_der({reinterpret_cast<const char*>(der), static_cast<size_t>(size)}, certificates);
  }
}

}  // namespace

std::vector<Certificate> parse_certificates(std::string_view bytes) {
  std::vector<Certificate> certificates;
  if (bytes.empty()) return certificates;
  add_der(bytes, certificates);
  if (certificates.empty()) add_pem(bytes, certificates);
  ERR_clear_error();  // libcurl would take them for a connection's.
  certificates.resize(std::min(certificates.size(), most_certificates));
  return certificates;
}

std::optional<Issuers> IssuerCache::find(std::string_view url) {
  const std::lock_guard lock(mutex_);
  const Cached* cached = cache_.find(url);
  if (cached == nullptr || cached->expires <= Clock::now()) return std::nullopt;
  return cached->issuers;
}

void IssuerCache::put(std::string_view url, Issuers issuers) {
  size_t bytes = issuers.error.size();
  for (const Certificate& certificate : issuers.certificates) {
    bytes +=
        growth_when_parsed * static_cast<size_t>(std::max(i2d_X509(certificate.get(), nullptr), 0));
  }
  const Clock::time_point expires = Clock::now() + (issuers.is_transient ? 2s : 3600s);
  const std::lock_guard lock(mutex_);
  cache_.put(url, {std::move(issuers), expires}, bytes);
}

}  // namespace crawler::inline fetch
