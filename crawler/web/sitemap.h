// Sitemaps and feeds: XML urlset and index, RSS, Atom, JSON Feed and plain text, gzipped or not.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

namespace crawler::inline web {

// Decoded bytes read of one sitemap. The protocol allows 50 MiB, and some sites overstep it.
inline constexpr size_t max_sitemap_size = size_t{128} << 20;

// Only an entry of a sitemap index is a `sitemap`. A feed that another names is a `page`.
enum class SitemapEntry { page, sitemap };

// Reports URLs in order as the file streams past, as written: they may be relative or invalid.
// Memory is bounded. Entities that the file declares are never expanded.
class SitemapReader {
 public:
  using Sink = std::function<void(SitemapEntry, std::string_view url)>;

  explicit SitemapReader(Sink sink);
  ~SitemapReader();

  // False when the reader wants no more.
  bool feed(std::string_view bytes);
  // Marks the end of the file. May still call the sink.
  void finish();

  // Why some URLs may have been missed, such as "cut short". Empty if none were.
  std::string_view problem() const;

 private:
  class Pipeline;
  std::unique_ptr<Pipeline> pipeline_;
};

// Whether a body that starts with these bytes (a few KiB are enough) is a sitemap or a feed.
// False for HTML, SVG, and any other XML, JSON, text or gzip data.
bool looks_like_sitemap(std::string_view first_bytes);

}  // namespace crawler::inline web
