// A file that becomes an export's --output only once it is whole. Until then an earlier file of
// that name stays as it is, whether the export fails, is interrupted or is killed.
#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <string>

#include "storage/file.h"

namespace crawler::inline read {

// Whether an output takes bytes as they come: "-", a device, a FIFO or an inherited descriptor.
bool is_stream(const std::string& path);

// An output that is written in place. "-" is standard output. Failures throw std::system_error.
class OutputStream {
 public:
  explicit OutputStream(const std::string& path);

  void write(std::string_view bytes);
  void finish();

 private:
  [[noreturn]] void fail() const;

  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

// The draft is PATH.saving, which is renamed. A signal removes it, and what a kill leaves is taken
// over by the next export to that path. Where a rename cannot work, as for a stream, the draft is a
// temporary file that is copied. A process may have one at a time.
class OutputDraft {
 public:
  explicit OutputDraft(std::string path);
  OutputDraft(const OutputDraft&) = delete;
  OutputDraft& operator=(const OutputDraft&) = delete;
  ~OutputDraft();

  const storage::File& file() const;
  void publish();

 private:
  std::string path_;
  std::optional<storage::Replacement> replacement_;
  std::optional<storage::File> temporary_;
};

}  // namespace crawler::inline read
