// Seed lists and blocklists, read as people save them: plain, CSV or TSV, UTF-8 or UTF-16, with any
// line ending, comments and quotes, gzipped or not. The path "-" is standard input.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "crawler/lists/list_layout.h"
#include "crawler/web/url.h"

namespace crawler::inline lists {

// A full URL, or one typed without its scheme: "example.com/path", "localhost:8000". That means
// https, but http for an address, localhost, or a port other than 443 and 8443.
std::optional<Url> parse_seed(std::string_view text);

inline constexpr size_t max_bad_lines_kept = 20;

struct BadLine {
  size_t number = 0;
  std::string text;  // shortened and free of control characters, so fit to print
  bool is_utf8 = true;
};

struct ListProblems {
  size_t count = 0;
  std::vector<BadLine> first;       // up to max_bad_lines_kept
  bool has_legacy_charset = false;  // in any of them, kept or not
};

// Both readers stream, skip and report the lines that they cannot use, and throw
// std::runtime_error for a file that is unreadable or cut short, or UnclearColumn before any entry.
//
// `column` is the value of --column: a heading or a number for any list, or one for each kind of
// list, as in "seeds=Website,blocklist=3".

ListProblems read_seeds(const std::filesystem::path& path,
                        const std::function<void(const Url&)>& on_seed,
                        std::string_view column = {});

// Takes domains, "*.domain", ".domain", URLs and the lines of a hosts file. Each host is given as
// Url::host() spells it, without a trailing dot.
ListProblems read_domains(const std::filesystem::path& path,
                          const std::function<void(std::string_view host)>& on_host,
                          std::string_view column = {});

}  // namespace crawler::inline lists
