// Turns a stored page into text, within a share of the memory, whatever the page holds.
#pragma once

#include "crawler/capture/allowance.h"
#include "crawler/capture/parser_process.h"
#include "crawler/read/pipeline.h"
#include "crawler/web/html/page_scanner.h"
#include "crawler/web/html/transcoder.h"

namespace crawler::inline read {

struct PageText {
  enum class Kind { not_html, opted_out, extracted, plain_only };

  Kind kind = Kind::not_html;
  std::string title;
  std::string digest;
  std::string warning;
  uint8_t signals = 0;
  Extraction extraction;
};

// One to a thread.
class TextReader {
 public:
  TextReader(const ExtractionOptions& options, uint8_t unwanted_signals, Allowance& allowance,
             storage::SpoolSpace& spools)
      : options_(options),
        unwanted_signals_(unwanted_signals),
        allowance_(allowance),
        spools_(spools) {}

  // The page's memory is counted until `take` returns.
  void read(const Capture& capture, const std::function<void(PageText&)>& take);

 private:
  void fill(const Capture& capture, Allowance::Share& share, PageText& text);
  const ScannedPage& scan(std::string_view page, std::string_view type, Wanted wanted);

  const ExtractionOptions& options_;
  const uint8_t unwanted_signals_;
  Allowance& allowance_;
  storage::SpoolSpace& spools_;
  PageScanner scanner_;
  Transcoder transcoder_;
  ParserProcess parser_;
};

}  // namespace crawler::inline read
