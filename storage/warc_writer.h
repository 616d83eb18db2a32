// Appends records to a job's WARC files. Only the commit loop uses it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "storage/file.h"
#include "storage/rows.h"

namespace storage {

// Throws unless the file is there, with at least the bytes that were committed to it.
void require_committed_length(const std::filesystem::path& folder, const WarcRow& warc);

class WarcWriter {
 public:
  struct Options {
    std::filesystem::path folder;
    std::string prefix;         // of the files' names, and particular to the job
    uint64_t file_size;         // a file is closed once it has reached this
    std::string warcinfo;       // the fields that open each file
    bool follows_crash = true;  // only then can a file be newer than the last commit
  };

  // Brings the folder back to the last commit. What lies past a file's committed length, and the
  // job's files that no commit names, are set aside. Changes nothing if a file is too short.
  WarcWriter(Options options, const std::vector<WarcRow>& committed);

  uint64_t bytes_set_aside() const { return bytes_set_aside_; }

  // Appends a batch's records, notes in each page where they went, and syncs them. Returns the
  // files that changed, for the transaction that commits the batch.
  std::vector<WarcRow> write(Batch& batch);

 private:
  WarcPlace append(const Spool& records);
  void buffer(const Spool& records);
  void open_next_file();
  void flush();
  void sync();

  Options options_;
  uint64_t bytes_set_aside_ = 0;
  WarcRow current_;  // its length includes the buffer
  std::optional<File> file_;
  std::string buffer_;
  uint64_t written_ = 0;
  uint64_t synced_ = 0;
  std::vector<WarcRow> changed_;
};

}  // namespace storage
