// Folders that one process has to itself.
#pragma once

#include "storage/file.h"

namespace storage {

// $TMPDIR, or /tmp.
std::filesystem::path temporary_folder();

// A new folder there, for its owner alone, which is removed with all it holds.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

// Locks a file that stands for its folder, until it is closed. Throws if another process has it.
File lock_folder(const std::filesystem::path& folder, std::string_view lock_name);
bool is_folder_locked(const std::filesystem::path& folder, std::string_view lock_name);

// Takes a folder for this process, until the returned lock file is closed, and creates it if it is
// missing. Throws if another process has it, or if it is somebody else's: it holds files, and
// neither the lock file nor one whose name ends in `own_ending`. `kind` says what the folder should
// be.
File claim_folder(const std::filesystem::path& folder, std::string_view lock_name,
                  std::string_view kind, std::string_view own_ending);

}  // namespace storage
