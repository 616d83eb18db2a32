#include "storage/folder.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace storage {

std::filesystem::path temporary_folder() {
  const char* named = std::getenv("TMPDIR");
  return named != nullptr && *named != '\0' ? named : "/tmp";
}

ScratchFolder::ScratchFolder() {
  std::string name = temporary_folder() / "bloomcrawl-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(),
                            "cannot make a folder in " + temporary_folder().string());
  }
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

File lock_folder(const std::filesystem::path& folder, std::string_view lock_name) {
  File lock = File::open_to_write(folder / lock_name);
  if (!lock.try_lock()) {
    throw std::runtime_error(folder.string() + " is in use: another bloomcrawl is running on it");
  }
  return lock;
}

bool is_folder_locked(const std::filesystem::path& folder, std::string_view lock_name) {
  return std::filesystem::exists(folder / lock_name) &&
         File::open_to_read(folder / lock_name).is_locked_elsewhere();
}

File claim_folder(const std::filesystem::path& folder, std::string_view lock_name,
                  std::string_view kind, std::string_view own_ending) {
  namespace fs = std::filesystem;
  if (fs::exists(folder) && !fs::is_directory(folder)) {
    throw std::runtime_error(folder.string() + " is not a folder");
  }
  if (fs::create_directories(folder)) sync_folder(folder / "..");
  const auto holds = [&](auto test) {
    return std::any_of(fs::directory_iterator(folder), {}, test);
  };
  if (holds([](const fs::path& file) { return file.filename() != "lost+found"; }) &&
      !holds([&](const fs::path& file) {
        return file.filename() == lock_name || file.string().ends_with(own_ending);
      })) {
    throw std::runtime_error(fmt::format("{} is not empty, and is not {}", folder.string(), kind));
  }
  return lock_folder(folder, lock_name);
}

}  // namespace storage
