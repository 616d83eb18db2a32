// Turns a stored page into text, within a share of the memory, whatever the page holds.
#pragma once

#include <condition_variable>
#include <mutex>

#include "crawler/export/parser_process.h"
#include "crawler/export/pipeline.h"
#include "crawler/web/html/page_scanner.h"
#include "crawler/web/html/transcoder.h"

namespace crawler {

// Bytes that threads take turns with: many small pages at once, or one that needs them all.
class Allowance {
 public:
  explicit Allowance(size_t bytes) : total_(bytes), free_(bytes) {}
  size_t total() const { return total_; }

  class Share {
   public:
    explicit Share(Allowance& allowance) : allowance_(allowance) {}
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() { give_back(); }

    // Gives back what it has, and waits until it can have this much.
    void take(size_t bytes);
    size_t bytes() const { return bytes_; }

   private:
    void give_back();

    Allowance& allowance_;
    size_t bytes_ = 0;
  };

 private:
  const size_t total_;
  std::mutex queue_;  // held while waiting, so that small shares cannot starve a large one
  std::mutex mutex_;
  std::condition_variable freed_;
  size_t free_;
};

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

}  // namespace crawler
