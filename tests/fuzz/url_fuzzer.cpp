// The input is a base URL, a NUL byte and a link.
#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "crawler/lists/lists.h"
#include "crawler/rules/strip_params.h"
#include "crawler/rules/traps.h"
#include "crawler/web/ascii.h"
#include "crawler/web/site.h"
#include "crawler/web/url.h"

namespace {

using crawler::Url;

void require(bool holds) {
  if (!holds) std::abort();
}

void require_fixed_point(const Url& url) {
  const std::string_view href = url.href();
  require(std::all_of(href.begin(), href.end(), [](char c) { return c > ' ' && c <= '~'; }));
  require(url.path().starts_with('/'));
  Url again;
  require(crawler::resolve(href, nullptr, again) == crawler::UrlStatus::ok);
  require(again == url && again.host() == url.host() && again.port() == url.port() &&
          again.host_is_address() == url.host_is_address() && again.password() == url.password() &&
          again.path() == url.path() && again.target() == url.target());
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const Url usual_base = Url::parse("http://a.test/x/y?q#f").value_or(Url());
  static const crawler::ParamStripper stripper({"@session", "a*"});

  std::string_view link(reinterpret_cast<const char*>(data), size);
  if (const std::optional<Url> seed = crawler::parse_seed(link)) require_fixed_point(*seed);
  const bool has_base = link.find('\0') != std::string_view::npos;
  const Url base =
      has_base ? Url::parse(crawler::take_until(link, '\0')).value_or(usual_base) : usual_base;

  Url url;
  if (crawler::resolve(link, &base, url) != crawler::UrlStatus::ok) {
    require(url.href().empty());
    return 0;
  }
  require_fixed_point(url);
  require(url.host().find(crawler::registrable_domain(url.host())) != std::string_view::npos);
  require(crawler::find_trap(url) || url.without_fragment().size() <= crawler::max_url_size);

  const std::string origin = url.origin();
  stripper.apply(url);
  url.remove_credentials();
  url.remove_fragment();
  require_fixed_point(url);
  require(url.origin() == origin);
  return 0;
}
