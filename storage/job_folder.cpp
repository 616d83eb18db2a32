#include "storage/job_folder.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include "storage/folder.h"

namespace storage {
namespace fs = std::filesystem;

bool JobFolder::owns(const fs::path& path) const {
  const fs::path inside = fs::weakly_canonical(fs::absolute(path))
                              .lexically_relative(fs::weakly_canonical(fs::absolute(root_)));
  const fs::path top = root_ / *inside.begin();
  return top == warcs() || top == set_aside() || top == seen() || top == secrets() ||
         top == lock_file() || top.string().starts_with(database().string());
}

bool JobFolder::holds_job() const {
  return fs::exists(database());
}

void JobFolder::require_job() const {
  if (!holds_job()) {
    throw std::runtime_error(
        fmt::format("{} is not a job folder: {}", root_.string(),
                    fs::exists(root_) ? "it has no crawl.db" : "it is missing"));
  }
  const CrawlReader checks_the_format(database());
}

bool JobFolder::is_running() const {
  return is_folder_locked(root_, lock_name);
}

void JobFolder::create(const std::function<void(CrawlDatabase&)>& fill) {
  const std::string draft_name = "crawl.db.new";
  const fs::path draft = root_ / draft_name;
  const auto remove_drafts = [&] {
    for (const char* suffix : {"", "-wal", "-shm", "-journal"}) fs::remove(draft.string() + suffix);
  };
  if (fs::exists(root_) && !fs::is_directory(root_)) {
    throw std::runtime_error(
        fmt::format("{} is not a folder: choose another --out", root_.string()));
  }
  const bool made_folder = fs::create_directories(root_);
  for (const fs::directory_entry& entry : fs::directory_iterator(root_)) {
    const std::string name = entry.path().filename();
    const bool is_left_over = name.starts_with(draft_name) || name.starts_with("secrets.json");
    if (entry.path() == lock_file() || name == "lost+found" ||
        (is_left_over && fs::exists(lock_file()))) {
      continue;
    }
    throw std::runtime_error(fmt::format(
        "{} is not empty and is not a job folder: choose another --out", root_.string()));
  }
  lock();
  if (holds_job()) throw std::runtime_error(root_.string() + " was just taken by another crawl");
  try {
    remove_drafts();
    CrawlDatabase::create(draft);
    {
      CrawlDatabase database(draft);
      database.transaction([&] {
        for (const auto& [name, value] : first_properties_) database.set_property(name, value);
        fill(database);
      });
      database.checkpoint();
    }
    publish(File::open_to_write(draft), database());
    remove_drafts();
    sync_folder(root_ / "..");
  } catch (...) {
    remove_drafts();
    if (!holds_job()) {
      fs::remove(secrets());
      fs::remove(lock_file());
      if (made_folder && fs::is_empty(root_)) fs::remove(root_);
    }
    throw;
  }
}

void JobFolder::lock() {
  lock_ = lock_folder(root_, lock_name);
}

void JobFolder::prepare() const {
  fs::remove_all(scratch());
  for (const fs::path& folder : {warcs(), seen(), scratch()}) fs::create_directory(folder);
  sync_folder(root_);
}

void JobFolder::require_free_space() const {
  const fs::space_info space = fs::space(root_);
  const uintmax_t reserve = std::min<uintmax_t>(128 << 20, space.capacity / 10);
  if (space.available < reserve) {
    throw std::runtime_error(
        fmt::format("the disk that holds {} is nearly full ({} MiB of space left): make room, and "
                    "resume the job",
                    root_.string(), space.available >> 20));
  }
}

}  // namespace storage
