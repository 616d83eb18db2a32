// The input is a sitemap, which must read the same whole and in small pieces.
#include <cstdint>
#include <cstdlib>
#include <string>

#include "crawler/web/sitemap.h"

namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

struct Reading {
  std::string urls;
  bool has_problem = false;
};

Reading read_in_pieces(std::string_view bytes, size_t piece) {
  Reading reading;
  crawler::SitemapReader reader([&](crawler::SitemapEntry entry, std::string_view url) {
    require(!url.empty());
    reading.urls += entry == crawler::SitemapEntry::page ? "\npage " : "\nsitemap ";
    reading.urls += url;
  });
  for (size_t at = 0; at < bytes.size() && reader.feed(bytes.substr(at, piece));) at += piece;
  reader.finish();
  reading.has_problem = !reader.problem().empty();
  return reading;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  crawler::looks_like_sitemap(bytes);
  const Reading whole = read_in_pieces(bytes, size);
  const Reading pieces = read_in_pieces(bytes, 1 + size % 7);
  // How much of corrupt gzip data comes out before the error depends on the pieces.
  if (bytes.starts_with("\x1F\x8B") && (whole.has_problem || pieces.has_problem)) return 0;
  require(whole.urls == pieces.urls && whole.has_problem == pieces.has_problem);
  return 0;
}
