// robots.txt (RFC 9309), with the Crawl-delay, Sitemap and Content-Signal extensions.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace crawler::inline web {

inline constexpr size_t max_robots_size = 512 * 1024;

// What one robots.txt says to one crawler. Default-constructed, it allows everything. It never
// changes once parsed, so threads may share it.
class Robots {
 public:
  // Never fails. Reads the first max_robots_size bytes, less a line that the limit cuts.
  static Robots parse(std::string_view body, std::string_view token);

  // The line that forbids a path and query, such as "Disallow: /private". The cost is bounded: a
  // target that many thousands of wildcard rules would have to be searched for counts as forbidden.
  std::optional<std::string> forbidding_rule(std::string_view target) const;

  std::optional<std::chrono::milliseconds> crawl_delay() const { return crawl_delay_; }
  // Each once and as written, so they may be relative or invalid.
  const std::vector<std::string>& sitemaps() const { return sitemaps_; }
  // The value of the Content-Signal line that applies, such as "search=yes, ai-train=no".
  std::string_view content_signal() const { return content_signal_; }

  // Bytes held, the object's own included.
  size_t memory() const;

 private:
  class Parser;

  struct Rule {
    uint32_t offset;  // of the pattern in patterns_
    uint32_t size;
    bool allow;
  };

  using Rules = std::vector<Rule>;

  std::string_view pattern(const Rule& rule) const;
  Rules::const_iterator first_match(std::string_view target) const;

  std::string patterns_;
  Rules rules_;  // by falling precedence, so the first that matches decides
  std::optional<std::chrono::milliseconds> crawl_delay_;
  std::vector<std::string> sitemaps_;
  std::string content_signal_;
};

}  // namespace crawler::inline web
