// The `text` and `markdown` exports: a line of JSON for each page.
#pragma once

#include "crawler/read/output.h"
#include "crawler/read/pipeline.h"
#include "crawler/text/extraction.h"

namespace crawler::inline read {

struct TextOptions {
  ExtractionOptions extraction;
  std::vector<std::string> field_names;  // one for each selection; it replaces a field of ours
  bool keeps_duplicates = false;
  bool keeps_opted_out = false;
  size_t memory = 0;
};

struct TextCounts {
  int64_t written = 0;
  int64_t plain_only = 0;  // among those written
  int64_t duplicates = 0;
  int64_t opted_out = 0;
};

TextCounts export_text(const CaptureSource& source, const TextOptions& options, Output& out);

}  // namespace crawler::inline read
