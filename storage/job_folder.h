// A job's folder: its layout, its lock, and how it comes into being.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "storage/crawl_database.h"
#include "storage/file.h"
#include "storage/set_aside.h"

namespace storage {

class JobFolder {
 public:
  using Properties = std::map<std::string, std::string>;

  // If create() makes the job, it has these properties from its first moment.
  explicit JobFolder(std::filesystem::path root, Properties first_properties = {})
      : root_(std::move(root)), first_properties_(std::move(first_properties)) {}

  const std::filesystem::path& root() const { return root_; }
  std::filesystem::path database() const { return root_ / "crawl.db"; }
  std::filesystem::path warcs() const { return root_ / "warc"; }
  std::filesystem::path set_aside() const { return set_aside_folder(warcs()); }
  std::filesystem::path seen() const { return root_ / "seen"; }
  std::filesystem::path secrets() const { return root_ / "secrets.json"; }
  // For what lasts one run.
  std::filesystem::path scratch() const { return root_ / "tmp"; }

  // Whether a path is the database, a WARC or another file that the job depends on.
  bool owns(const std::filesystem::path& path) const;
  bool holds_job() const;
  // Throws, without changing anything, unless the folder holds a job that this program can read.
  void require_job() const;
  bool is_running() const;

  // Makes a job in a folder that is missing or empty, and keeps it locked. The job exists from the
  // moment when its database, already filled by `fill`, is renamed into place. If `fill` throws,
  // nothing is left behind.
  void create(const std::function<void(CrawlDatabase&)>& fill);
  // Takes the folder for this process, until the object goes. Throws if another process has it.
  void lock();
  // Makes the subfolders, with an empty scratch folder. Needs the lock.
  void prepare() const;

  // Throws when the disk is so nearly full that going on would fill it.
  void require_free_space() const;

 private:
  static constexpr std::string_view lock_name = "crawl.lock";
  std::filesystem::path lock_file() const { return root_ / lock_name; }

  std::filesystem::path root_;
  Properties first_properties_;
  std::optional<File> lock_;
};

}  // namespace storage
