// Any bytes, in any charset, must scan to valid UTF-8, and alike however they are cut into chunks.
#include <array>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "crawler/web/html/content_type.h"
#include "crawler/web/html/refresh.h"
#include "crawler/web/html/utf8.h"
#include "tests/web/html/scan.h"

namespace {

constexpr auto content_types = std::to_array<std::string_view>({
    "text/html",
    "text/css",
    "application/xhtml+xml",
    "text/html; charset=utf-8",
    "text/html; charset=utf-16",
    "text/html; charset=iso-2022-jp",
    "text/html; charset=shift_jis",
    "text/html; charset=gb18030",
    "text/html; charset=iso-8859-16",
});

void require(bool condition) {
  if (!condition) std::abort();
}

bool is_utf8(std::string_view text) {
  std::string rewritten;
  for (std::string_view rest = text; !rest.empty();) {
    crawler::append_code_point(rewritten, crawler::take_code_point(rest));
  }
  return rewritten == text;
}

void read_as_headers(std::string_view text) {
  crawler::RobotsDirectives directives;
  crawler::add_robots_header(directives, text);
  crawler::add_content_signal(directives, text);
  crawler::refresh_target(text);
  crawler::is_html("", text);
  tests::scan("", text);
}

}  // namespace

// The first two bytes choose the type, what is wanted, and the size of the chunks.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < 2) return 0;
  const std::string_view type = content_types[data[0] % content_types.size()];
  const std::string_view input(reinterpret_cast<const char*>(data) + 2, size - 2);
  read_as_headers(input);

  // The scanner buffers a page's first kilobyte and does not index its last bytes, so a short input
  // needs padding to meet chunk ends and the index.
  const std::size_t padding = data[0] >= 128 ? 0 : 1024;
  const std::string page = std::string(padding, ' ').append(input).append(padding / 8, ' ');
  const auto has_bit = [&](int bit) { return (data[1] >> bit & 1) != 0; };
  const crawler::Wanted wanted{has_bit(7), has_bit(6), has_bit(5), has_bit(4), has_bit(3)};
  const tests::Scan whole = tests::scan(page, type, page.size(), wanted);
  require(tests::scan(page, type, data[1] % 128 + 1, wanted) == whole);

  require(is_utf8(whole.title) && whole.title.size() <= crawler::max_title_bytes);
  require(is_utf8(whole.base.value_or("")));
  for (const std::string& href : whole.hrefs) require(is_utf8(href));
  for (const std::string& href : whole.assets) require(is_utf8(href));
  return 0;
}
