#include "crawler/read/link_reader.h"

#include "crawler/capture/body_scan.h"
#include "crawler/web/html/refresh.h"

namespace crawler::inline read {

const ScannedPage* LinkReader::scan(const Capture& capture, Wanted wanted) {
  std::string_view url = capture.url;
  const ScanRequest request{.wanted = wanted,
                            .is_named_as_css = take_until(url, '?').ends_with(".css")};
  const BodyScan scan = scan_body(capture.response, Headers(capture.response), request, scanner_);
  warning_ = capture.warning.empty() ? scan.warning : capture.warning;
  is_style_sheet_ = scan.is_style_sheet;
  return scan.page;
}

void LinkReader::for_each_link(const Capture& capture, const ScannedPage& page,
                               const std::function<void(const FoundLink&)>& take) {
  const auto give = [&](const ScannedLink& scanned, const LinkLabel& label,
                        const std::optional<Url>& base) {
    FoundLink link{.href = trim(scanned.href),
                   .status = resolve(scanned.href, base ? &*base : nullptr, target_),
                   .kind = scanned.kind,
                   .label = label};
    if (link.status == UrlStatus::ok) {
      link.fragment = fragment_ = target_.fragment();
      normalise(target_, settings_);
      link.target = target_.href();
    }
    take(link);
  };
  if (const auto target = refresh_target(Headers(capture.response).refresh)) {
    give({*target, LinkKind::refresh}, {}, Url::parse(capture.base_url()));
  }
  const std::optional<Url> base = base_of(capture, page);
  for (size_t i = 0; i < page.links.size(); ++i) give(page.links[i], page.labels[i], base);
}

std::optional<Url> base_of(const Capture& capture, const ScannedPage& page) {
  if (const std::optional<Url> own = Url::parse(capture.base_url())) return base_of(*own, page);
  return page.base.and_then([](std::string_view named) { return Url::parse(named); });
}

}  // namespace crawler::inline read
