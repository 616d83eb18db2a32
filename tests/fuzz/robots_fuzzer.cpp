// The input is a robots.txt, and each of its lines also serves as a link to ask about.
#include <cstdint>
#include <cstdlib>

#include "crawler/web/ascii.h"
#include "crawler/web/robots.h"
#include "crawler/web/url.h"

namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using crawler::Robots;
  using crawler::Url;
  static const Url base = Url::parse("http://a.test/").value_or(Url());

  std::string_view body(reinterpret_cast<const char*>(data), size);
  const Robots robots = Robots::parse(body, "bloomcrawl");
  require(!robots.forbidding_rule("/robots.txt"));
  require(robots.crawl_delay().value_or(std::chrono::milliseconds(0)).count() >= 0);
  require(robots.memory() <= 1024 + 16 * size);

  Url url;
  for (int asked = 0; asked < 32 && !body.empty(); ++asked) {
    std::string_view link = crawler::take_until(body, '\n');
    crawler::take_until(link, ':');
    if (crawler::resolve(link, &base, url) != crawler::UrlStatus::ok) continue;
    const std::optional<std::string> rule = robots.forbidding_rule(url.target());
    if (!rule) continue;
    for (const char c : *rule) require(c >= ' ' && c <= '~');
  }
  return 0;
}
