// Where an export goes: standard output, or a file that is compressed if its name ends in .gz or
// .zst. Every failure throws std::system_error naming it.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "crawler/read/output_draft.h"
#include "storage/spool.h"

namespace crawler::inline read {

class Output {
 public:
  // "-" is standard output.
  explicit Output(const std::string& path);
  ~Output();

  void write(std::string_view bytes);
  void write(const storage::Spool& bytes);
  // Until this is called, an earlier file of that name stays as it is.
  void finish();

 private:
  class Compressor;

  void drain(std::string_view bytes, bool is_last);
  void put(std::string_view bytes);

  std::optional<OutputStream> stream_;
  std::optional<OutputDraft> draft_;  // if there is no stream
  uint64_t written_ = 0;
  std::unique_ptr<Compressor> compressor_;
  std::string buffer_;
};

}  // namespace crawler::inline read
