// Appends records to a job's WARC files. Its calls follow one another, on any threads.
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

  // Takes a batch's records, and notes in each page where they will be. Returns the files that
  // change, for the transaction that commits the batch.
  std::vector<WarcRow> place(Batch& batch);
  // Appends the records that have been placed, and syncs them. Only then may that transaction
  // commit.
  void write();

 private:
  struct Appendix {
    WarcRow file;  // as it will be
    uint64_t offset = 0;
    std::vector<Spool> records;
  };

  WarcPlace place(Spool records);
  void write(Appendix& appendix);

  Options options_;
  uint64_t bytes_set_aside_ = 0;
  SpoolSpace warcinfo_space_;
  WarcRow current_;  // with all that has been placed; it has no name until this run has a file
  std::vector<Appendix> placed_;
  std::optional<File> file_;
  std::string buffer_;
};

}  // namespace storage
