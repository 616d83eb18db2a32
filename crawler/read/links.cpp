#include "crawler/read/links.h"

#include <fmt/core.h>

#include <deque>

#include "crawler/read/link_reader.h"

namespace crawler::inline read {
namespace {

void add_line(std::string& lines, Dialect dialect, std::string_view source, const FoundLink& link) {
  constexpr std::array<std::string_view, 7> kinds = {"link",      "frame", "related", "refresh",
                                                     "reference", "asset", "asset"};
  Line(dialect, lines)
      .text("source", source)
      .text("target", link.target)
      .text("text", link.label.text)
      .text_or_null("rel", link.label.rel)
      .text_or_null("fragment", link.fragment)
      .text("kind", kinds.at(static_cast<size_t>(link.kind)))
      .end();
}

}  // namespace

void export_links(const CaptureSource& source, const LinksOptions& options,
                  const Settings& settings, Output& out, Console& console) {
  if (options.dialect == Dialect::csv) {
    std::string header;
    add_line(header, Dialect::csv_header, {}, {});
    out.write(header);
  }
  Pipeline pipeline(options.memory);
  std::deque<LinkReader> readers;
  while (readers.size() < pipeline.threads()) readers.emplace_back(settings);

  pipeline.run(source, [&](Capture& capture, size_t thread) -> Pipeline::Sequel {
    LinkReader& reader = readers[thread];
    const ScannedPage* page = reader.scan(
        capture,
        {.assets = options.with_assets, .labels = true, .references = options.with_assets});
    if (!reader.warning().empty())
      console.warn(fmt::format("{:.200}: {}", capture.url, reader.warning()));
    if (page == nullptr) return {};
    const bool has_base = base_of(capture, *page).has_value();
    const auto done = std::make_shared<storage::Spool>(pipeline.spools());
    thread_local std::string lines;
    reader.for_each_link(capture, *page, [&](FoundLink link) {
      if (link.status == UrlStatus::invalid && !has_base) {
        link.fragment = link.href;
        link.target = take_until(link.fragment, '#');
      } else if (link.status != UrlStatus::ok) {
        return;
      }
      add_line(lines, options.dialect, capture.url, link);
      if (lines.size() < 256 << 10) return;
      done->append(lines);
      lines.clear();
    });
    done->append(lines);
    lines.clear();
    return [&out, done] { out.write(*done); };
  });
}

}  // namespace crawler::inline read
