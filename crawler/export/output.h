// Where an export goes: standard output, or a file that is compressed if its name ends in .gz or
// .zst. Every failure throws std::system_error naming it.
#pragma once

#include <cstdio>
#include <memory>
#include <string>

#include "storage/spool.h"

namespace crawler {

class Output {
 public:
  // "-" is standard output.
  explicit Output(const std::string& path);
  ~Output();

  void write(std::string_view bytes);
  void write(const storage::Spool& bytes);
  // Without it the file is not whole.
  void finish();

 private:
  class Compressor;

  void drain(std::string_view bytes, bool is_last);
  void put(std::string_view bytes);
  [[noreturn]] void fail() const;

  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::unique_ptr<Compressor> compressor_;
  std::string buffer_;
};

}  // namespace crawler
