#include "crawler/fetch/tls_sessions.h"

#include "crawler/fetch/tls_context.h"

namespace crawler::inline fetch {

namespace {

struct Server {
  TlsSessions* sessions;
  std::string authority;
};

}  // namespace

void TlsSessions::set_up(void* ssl_context, std::string_view authority) {
  auto* context = static_cast<SSL_CTX*>(ssl_context);
  ContextData<Server>::set(context, {this, std::string(authority)});
  SSL_CTX_clear_options(context, SSL_OP_NO_TICKET);  // libcurl does without those of TLS 1.2.
  SSL_CTX_sess_set_new_cb(context, [](SSL* connection, SSL_SESSION* session) noexcept {
    const Server& server = ContextData<Server>::of(connection);
    std::string der(static_cast<size_t>(std::max(i2d_SSL_SESSION(session, nullptr), 0)), '\0');
    auto* end = reinterpret_cast<unsigned char*>(der.data());
    if (!der.empty() && i2d_SSL_SESSION(session, &end) > 0)
      server.sessions->put(server.authority, std::move(der));
    return 0;  // We keep no reference.
  });
  // libcurl shows us the connection itself no sooner than this, which is before the first message.
  SSL_CTX_set_info_callback(context, [](const SSL* connection, int moment, int) noexcept {
    if (moment != SSL_CB_HANDSHAKE_START || SSL_get_session(connection) != nullptr) return;
    const Server& server = ContextData<Server>::of(connection);
    const std::string der = server.sessions->find(server.authority);
    if (der.empty()) return;
    const auto* start = reinterpret_cast<const unsigned char*>(der.data());
    SSL_SESSION* session = d2i_SSL_SESSION(nullptr, &start, std::ssize(der));
    SSL_set_session(const_cast<SSL*>(connection), session);
    SSL_SESSION_free(session);
  });
}

std::string TlsSessions::find(std::string_view authority) {
  const std::lock_guard lock(mutex_);
  const std::string* session = cache_.find(authority);
  return session != nullptr ? *session : "";
}

void TlsSessions::put(std::string_view authority, std::string session) {
  const size_t bytes = session.size();
  const std::lock_guard lock(mutex_);
  cache_.put(authority, std::move(session), bytes);
}

}  // namespace crawler::inline fetch
