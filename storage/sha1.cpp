#include "storage/sha1.h"

#include <openssl/evp.h>

#include <array>
#include <stdexcept>

namespace storage {

Sha1::Sha1() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  start();
}

void Sha1::start() {
  length_ = 0;
  // Fetched once: EVP_sha1() would look the algorithm up, under a lock, for every digest.
  static const EVP_MD* const algorithm = EVP_MD_fetch(nullptr, "SHA1", nullptr);
  if (!context_ || EVP_DigestInit_ex2(context_.get(), algorithm, nullptr) != 1) {
    throw std::runtime_error("OpenSSL does not provide SHA-1");
  }
}

void Sha1::add(std::string_view bytes) {
  EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
  length_ += bytes.size();
}

// Each round of SHA-1 waits for the last, which leaves most of a core idle. When two digests take
// turns of two whole blocks, the processor overlaps them.
void Sha1::add_with(Sha1& other, std::string_view bytes) {
  constexpr size_t turn = 128;
  const auto take_turn = [](Sha1& digest, std::string_view& rest) {
    const std::string_view piece = rest.substr(0, turn - digest.length_ % turn);
    digest.add(piece);
    rest.remove_prefix(piece.size());
  };
  for (std::string_view others = bytes; !bytes.empty() || !others.empty();) {
    take_turn(*this, bytes);
    take_turn(other, others);
  }
}

std::string Sha1::finish() {
  std::array<unsigned char, 20> digest{};
  EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr);
  start();

  std::string text;
  text.reserve(37);
  text += "sha1:";
  unsigned bits = 0;
  int unwritten = 0;
  for (const unsigned char byte : digest) {
    bits = bits << 8 | byte;
    for (unwritten += 8; unwritten >= 5; unwritten -= 5) {
      text += "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"[bits >> (unwritten - 5) & 31];
    }
  }
  return text;
}

std::string digest_of(const Spool& bytes) {
  Sha1 sha1;
  bytes.read([&](std::string_view piece) {
    sha1.add(piece);
    return true;
  });
  return sha1.finish();
}

}  // namespace storage
