#include "crawler/web/html/page_scanner.h"

#include <string>

#include "crawler/web/html/charset_sniffing.h"
#include "crawler/web/html/content_type.h"
#include "crawler/web/html/markup_reader.h"
#include "crawler/web/html/page_collector.h"
#include "crawler/web/html/transcoder.h"
#include "crawler/web/html/utf8.h"

namespace crawler::inline web {

// bytes -> charset sniffing -> transcoder (only where ASCII is not itself) -> reader -> collector
class PageScanner::Stages {
 public:
  void start(std::string_view content_type_header, Wanted wanted) {
    is_css_ = wanted.assets && is_css(content_type_header);
    type_ = parse_content_type(content_type_header);
    head_.clear();
    sniffed_ = transcoding_ = false;
    utf8_check_ = {};
    collector_.start(wanted);
    reader_.start(type_.syntax);
  }

  bool feed(std::string_view bytes) {
    if (!sniffed_) {
      if (head_.empty() && bytes.size() >= sniffed_bytes) {
        scan_first(bytes);
        return !collector_.over_limit();
      }
      const std::string_view part = bytes.substr(0, sniffed_bytes - head_.size());
      head_.append(part);
      bytes.remove_prefix(part.size());
      if (head_.size() < sniffed_bytes) return true;
      scan_first(head_);
    }
    scan(bytes);
    return !collector_.over_limit();
  }

  const ScannedPage& finish() {
    if (!sniffed_) scan_first(head_);
    const Charset& fallback = utf8_check_.looks_like_utf8() ? utf8_charset() : default_charset();
    const Charset& charset = guess_.charset != nullptr ? *guess_.charset : fallback;
    return collector_.finish(charset, transcoding_ ? utf8_charset() : charset);
  }

 private:
  static constexpr std::size_t transcoded_slice_bytes = std::size_t{16} << 10;

  void scan_first(std::string_view bytes) {
    sniffed_ = true;
    adopt(sniff_charset(bytes.substr(0, sniffed_bytes), type_, prescanner_));
    scan(bytes.substr(guess_.bom_bytes));
  }

  void adopt(const CharsetGuess& guess) {
    guess_ = guess;
    transcoding_ = guess.charset != nullptr && !guess.charset->ascii_compatible;
    if (transcoding_) transcoder_.begin_stream(*guess.charset);
  }

  void scan(std::string_view bytes) {
    while (!bytes.empty() && !collector_.over_limit()) {
      bytes = transcoding_ ? scan_transcoded(bytes) : scan_raw(bytes);
    }
  }

  // These return the bytes that are left.
  std::string_view read(std::string_view bytes) {
    if (!is_css_) return reader_.read(bytes);
    collector_.add_style(bytes);
    return {};
  }
  std::string_view scan_raw(std::string_view bytes) {
    const std::string_view rest = read(bytes);
    collector_.resume();
    if (!guess_.certain && collector_.declared_charset() != nullptr) {
      adopt({.charset = collector_.declared_charset(), .certain = true});
    }
    if (guess_.charset == nullptr) utf8_check_.feed(bytes.substr(0, bytes.size() - rest.size()));
    return rest;
  }

  std::string_view scan_transcoded(std::string_view bytes) {
    const std::string_view slice = bytes.substr(0, transcoded_slice_bytes);
    transcoded_.clear();
    transcoder_.append_stream(transcoded_, slice);
    for (std::string_view text = transcoded_; !text.empty() && !collector_.over_limit();) {
      text = read(text);
      collector_.resume();
    }
    return bytes.substr(slice.size());
  }

  ContentType type_;
  std::string head_;  // the first bytes, while they are too few to sniff
  bool is_css_ = false;
  bool sniffed_ = false;
  bool transcoding_ = false;
  CharsetGuess guess_;
  Tokenizer prescanner_;
  Utf8Check utf8_check_;
  Transcoder transcoder_;
  std::string transcoded_;
  PageCollector collector_;
  MarkupReader reader_{collector_};
};

PageScanner::PageScanner() : stages_(std::make_unique<Stages>()) {}
PageScanner::~PageScanner() = default;

void PageScanner::start(std::string_view content_type_header, Wanted wanted) {
  stages_->start(content_type_header, wanted);
}

bool PageScanner::feed(std::string_view bytes) {
  return stages_->feed(bytes);
}

const ScannedPage& PageScanner::finish() {
  return stages_->finish();
}

}  // namespace crawler::inline web
