#include "crawler/web/site.h"

#include <libpsl.h>

#include <string>

#include "crawler/web/address.h"

namespace crawler::inline web {
namespace {

// The list compiled into libpsl takes no time to load. Some builds of libpsl have none.
const psl_ctx_t* public_suffixes() {
  static const psl_ctx_t* const list = psl_builtin() ? psl_builtin() : psl_latest(nullptr);
  return list;
}

}  // namespace

std::string_view registrable_domain(std::string_view host) {
  if (host.size() > 1 && host.ends_with('.')) host.remove_suffix(1);
  // A host of one or two labels is either registrable or a public suffix.
  if (host.find('.') == host.rfind('.') || Address::parse(host)) return host;
  const std::string terminated(host);
  const char* const domain = psl_registrable_domain(public_suffixes(), terminated.c_str());
  return domain ? host.substr(domain - terminated.c_str()) : host;
}

std::string_view public_suffix_edition() {
  return psl_builtin_sha1sum();
}

}  // namespace crawler::inline web
