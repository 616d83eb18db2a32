// A stored page's links, resolved, in the form in which a job knows URLs.
#pragma once

#include "crawler/job/settings.h"
#include "crawler/read/pipeline.h"
#include "crawler/web/html/page_scanner.h"

namespace crawler::inline read {

struct FoundLink {
  std::string_view href;
  UrlStatus status = UrlStatus::ok;
  std::string_view target;  // if the status is ok
  std::string_view fragment;
  LinkKind kind = LinkKind::anchor;
  LinkLabel label;
};

// One to a thread.
class LinkReader {
 public:
  explicit LinkReader(const Settings& settings) : settings_(settings) {}

  // Null unless it is HTML, or CSS when assets are wanted. Valid until the next call.
  const ScannedPage* scan(const Capture& capture, Wanted wanted);
  // Why the last scan may have missed links, or nothing.
  const std::string& warning() const { return warning_; }
  bool is_style_sheet() const { return is_style_sheet_; }

  // For the page of the last scan, which must have wanted labels.
  void for_each_link(const Capture& capture, const ScannedPage& page,
                     const std::function<void(const FoundLink&)>& take);

 private:
  const Settings& settings_;
  PageScanner scanner_;
  std::string warning_;
  bool is_style_sheet_ = false;
  Url target_;
  std::string fragment_;
};

// What a page's relative links are relative to. A file has no URL, unless it names one.
std::optional<Url> base_of(const Capture& capture, const ScannedPage& page);

}  // namespace crawler::inline read
