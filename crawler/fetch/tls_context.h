// Attaches a value to an OpenSSL context, for its callbacks.
#pragma once

#include <openssl/ssl.h>
#include <memory>

namespace crawler::inline fetch {

// The context owns it, since a server may send a ticket or renegotiate long after the first
// request. There is one of each type.
template <class T>
class ContextData {
 public:
  static void set(SSL_CTX* context, T value) {
    auto owned = std::make_unique<T>(std::move(value));
    if (SSL_CTX_set_ex_data(context, slot(), owned.get()) != 1) throw std::bad_alloc();
    std::ignore = owned.release();
  }
  static T& of(const SSL* connection) {
    return *static_cast<T*>(SSL_CTX_get_ex_data(SSL_get_SSL_CTX(connection), slot()));
  }

 private:
  static int slot() {
    static const int number = SSL_CTX_get_ex_new_index(
        0, nullptr, nullptr, nullptr, [](void*, void* value, CRYPTO_EX_DATA*, int, long, void*) {
          delete static_cast<T*>(value);
        });
    return number;
  }
};

}  // namespace crawler::inline fetch
