#include "crawler/read/pages.h"

#include "storage/warc_encoder.h"

namespace crawler::inline read {
namespace {

std::string line_for(const storage::PageRow& page, Dialect dialect) {
  constexpr std::array<std::string_view, 6> changes = {"",          "new",  "changed",
                                                       "unchanged", "gone", "unchanged"};
  const storage::Result& result = page.result;
  std::string line;
  line.reserve(768);
  Line(dialect, line)
      .text("url", page.url)
      .number("status", result.status == 0 ? std::nullopt : std::optional<int64_t>(result.status))
      .text_or_null("error", result.error)
      .text_or_null("content_type", result.content_type)
      .number("bytes", result.bytes)
      .number("depth", page.depth)
      .text_or_null("referrer", page.referrer)
      .text_or_null("redirect", result.redirect)
      .text_or_null("title", result.title)
      .text_or_null("digest", result.digest)
      .text("fetched_at", storage::iso_date(result.fetched_at))
      .text_or_null("warning", result.warning)
      .flag("asset", page.kind == storage::UrlKind::asset)
      .text_or_null("change", changes.at(static_cast<size_t>(result.change)))
      .flag("revisit", result.original != 0)
      .flag("noindex", (result.marks & storage::noindex) != 0)
      .flag("noarchive", (result.marks & storage::noarchive) != 0)
      .flag("noai", (result.marks & storage::noai) != 0)
      .flag("tdm_reserved", (result.marks & storage::tdm_reserved) != 0)
      .flag("bytes_only", result.change == storage::Change::bytes_only)
      .flag("insecure", (result.marks & storage::insecure) != 0)
      .end();
  return line;
}

}  // namespace

bool has_changed(const storage::Result& result) {
  using storage::Change;
  return result.change == Change::added || result.change == Change::changed ||
         result.change == Change::gone;
}

void export_pages(std::span<const storage::JobFolder> folders, bool only_changed, Dialect dialect,
                  Output& out) {
  if (dialect == Dialect::csv) out.write(line_for({}, Dialect::csv_header));
  const auto write = [&](const storage::PageRow& page) {
    if (page.result.outcome != storage::Outcome::skipped &&
        (!only_changed || has_changed(page.result))) {
      out.write(line_for(page, dialect));
    }
    return true;
  };
  for (const storage::JobFolder& folder : folders) {
    storage::CrawlReader database(folder.database());
    database.for_each_result(write);
    database.for_each_failed_try(write);
  }
}

}  // namespace crawler::inline read
