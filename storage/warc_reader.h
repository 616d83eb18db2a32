// Reads back the WARC records that we write, in bounded memory, and recomputes their digests.
#pragma once

#include <memory>
#include <optional>

#include "storage/file.h"
#include "storage/rows.h"
#include "storage/sha1.h"
#include "storage/warc_parser.h"

namespace storage {

class WarcReader {
 public:
  // The gzip checksum and the lengths are always checked.
  enum class Check { gzip, digests };

  // Reads the first `length` bytes of the file.
  WarcReader(const std::filesystem::path& path, uint64_t length, Check check = Check::digests);
  ~WarcReader();

  const std::filesystem::path& path() const { return file_.path(); }
  // From here on it reads those bytes alone.
  void jump_to(const WarcPlace& place);

  // The next record, once its checksum, length and digests have proved right. Throws
  // std::runtime_error, naming the file and offset, if they do not.
  std::optional<WarcRecord> next(const PayloadSink& take = {});

 private:
  struct Gunzip;

  WarcRecord read_member(const PayloadSink& take);
  // The next piece of the member, or nothing at its end.
  std::string_view inflate();

  File file_;
  uint64_t end_;
  Check check_;
  uint64_t read_ = 0;
  std::unique_ptr<Gunzip> gunzip_;
  Sha1 block_;
  Sha1 payload_;
};

}  // namespace storage
