#include "crawler/read/job_captures.h"

#include <map>

#include "crawler/web/html/content_type.h"
#include "crawler/web/html/page_scanner.h"
#include "storage/warc_encoder.h"
#include "storage/warc_writer.h"

namespace crawler::inline read {
namespace {

class JobReader {
 public:
  explicit JobReader(const storage::JobFolder& folder)
      : database_(folder.database()), last_(database_.last_result()) {
    for (const storage::WarcRow& warc : database_.warcs()) {
      storage::require_committed_length(folder.warcs(), warc);
      warcs_[warc.id] = folder.warcs() / warc.name;
    }
  }

  storage::PageRow* next() {
    if (taken_ == slice_.size()) {
      slice_ = database_.latest_stored(after_, last_);
      taken_ = 0;
      if (slice_.empty()) return nullptr;
      after_ = slice_.back().result.id;
    }
    return &slice_[taken_++];
  }

  std::unique_ptr<Capture> capture_of(storage::PageRow& page) {
    storage::Result& result = page.result;
    auto capture = std::make_unique<Capture>();
    for (const storage::WarcPlace& place : places_of(database_, page.row, result))
      capture->records.push_back({warcs_.at(place.file), place});
    capture->url = std::move(page.url);
    capture->response.status = result.status;
    capture->date = storage::iso_date(result.fetched_at);
    capture->digest = std::move(result.digest);
    capture->signals = result.marks & storage::any_signal;
    if (result.warning == result.error) capture->warning = std::move(result.warning);
    return capture;
  }

 private:
  storage::CrawlReader database_;
  const int64_t last_;
  std::map<int64_t, std::filesystem::path> warcs_;
  std::vector<storage::PageRow> slice_;
  size_t taken_ = 0;
  int64_t after_ = 0;
};

}  // namespace

CaptureSource job_captures(std::span<const storage::JobFolder> folders,
                           std::function<bool(const storage::PageRow&)> is_wanted) {
  return [folders, is_wanted = std::move(is_wanted), reader = std::shared_ptr<JobReader>()](
             storage::SpoolSpace&) mutable -> std::unique_ptr<Capture> {
    for (; !folders.empty(); folders = folders.subspan(1), reader.reset()) {
      if (!reader) reader = std::make_shared<JobReader>(folders.front());
      while (storage::PageRow* page = reader->next()) {
        if (is_wanted(*page)) return reader->capture_of(*page);
      }
    }
    return nullptr;
  };
}

bool may_be_page(const storage::Result& result) {
  return result.status / 100 == 2 && is_html(result.content_type, "<html>");
}

bool may_be_style_sheet(const storage::Result& result) {
  return result.status / 100 == 2 && (result.content_type.empty() || is_css(result.content_type));
}

}  // namespace crawler::inline read
