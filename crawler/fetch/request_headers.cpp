#include "crawler/fetch/request_headers.h"

#include "crawler/web/one_of.h"

namespace crawler::inline fetch {
namespace {

// The Referrer Policy standard sends only the origin of a longer URL.
constexpr size_t longest_referrer = 4096;

}  // namespace

std::string_view accept_header(Destination destination, const Url& url) {
  if (destination == Destination::document) {
    return "Accept: text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8";
  }
  if (destination == Destination::asset) {
    const std::string_view path = url.path();
    const std::string extension = ascii_lower(path.substr(path.find_last_of("./")));
    if (extension == ".css") return "Accept: text/css,*/*;q=0.1";
    if (equals_any(extension, {".apng", ".avif", ".bmp", ".gif", ".ico", ".jpeg", ".jpg", ".png",
                               ".svg", ".webp"})) {
      return "Accept: image/avif,image/webp,image/apng,image/svg+xml,image/*,*/*;q=0.8";
    }
  }
  return "Accept: */*";
}

std::string referer_value(std::string_view referrer, const Url& url) {
  thread_local Url from;
  if (referrer.empty() || resolve(referrer, nullptr, from) != UrlStatus::ok) return {};
  if (from.is_https() && !url.is_https()) return {};
  from.remove_credentials();
  from.remove_fragment();
  const bool is_same_origin =
      from.is_https() == url.is_https() && from.authority() == url.authority();
  if (is_same_origin && from.href().size() <= longest_referrer) return std::string(from.href());
  return from.origin() + '/';
}

}  // namespace crawler::inline fetch
