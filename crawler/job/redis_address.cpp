#include "crawler/job/redis_address.h"

#include <algorithm>
#include <stdexcept>
#include "crawler/web/ascii.h"
#include "crawler/web/url.h"

namespace crawler::inline job {

RedisAddress RedisAddress::parse(std::string_view text) {
  if (starts_with_ignoring_case(text, "rediss://")) {
    throw std::invalid_argument("TLS is not supported: use a private network, or a tunnel");
  }
  if (starts_with_ignoring_case(text, "redis://") || starts_with_ignoring_case(text, "valkey://"))
    text.remove_prefix(text.find("//") + 2);
  // Under each of the two schemes, a port that is not written reads differently.
  const auto url = Url::parse("http://" + std::string(text));
  const auto twin = Url::parse("https://" + std::string(text));
  const std::string_view database = url ? url->path().substr(1) : "";
  if (!url || !twin || url->has_query() || url->has_fragment() ||
      !std::ranges::all_of(database, is_ascii_digit)) {
    throw std::invalid_argument(
        "expected redis://[[USER:]PASSWORD@]HOST[:PORT], with any / ? # in the password "
        "percent-encoded");
  }
  RedisAddress address{.host = std::string(url->host()),
                       .user = percent_decode(url->username()),
                       .password = percent_decode(url->password()),
                       .database = std::string(database)};
  if (address.password.empty()) address.lone_word = address.user;
  if (url->port() == twin->port()) address.port = url->port();
  std::erase_if(address.host, [](char c) { return c == '[' || c == ']'; });
  for (const char* variable : {"BLOOMCRAWL_REDIS_PASSWORD", "REDISCLI_AUTH"}) {
    if (const char* set = std::getenv(variable); set != nullptr && address.password.empty())
      address.password = set;
  }
  return address;
}

}  // namespace crawler::inline job
