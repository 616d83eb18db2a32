// Writes a ZIP file of stored entries, through libzip, with ZIP64 where it is needed.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "storage/file.h"

struct zip;

namespace storage {

class ZipWriter {
 public:
  // The file is empty, and outlives the writer.
  explicit ZipWriter(const File& file);
  ~ZipWriter();

  // The first `length` bytes of the file, which are read by finish().
  void add(const std::string& name, const std::filesystem::path& file, uint64_t length);
  void finish();

 private:
  class Sink;

  [[noreturn]] void fail() const;

  std::unique_ptr<Sink> sink_;
  std::unique_ptr<zip, void (*)(zip*)> archive_;
};

}  // namespace storage
