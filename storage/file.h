// Files that survive a crash. Every failure throws std::system_error naming the file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <list>
#include <span>
#include <string_view>

namespace storage {

// An open file. Reads and writes name their offset, so threads may share one.
class File {
 public:
  static File open_to_read(const std::filesystem::path& path);
  // Creates the file if it is missing, and keeps what it holds.
  static File open_to_write(const std::filesystem::path& path);
  // Empties the file if it exists.
  static File create(const std::filesystem::path& path,
                     std::filesystem::perms permissions = std::filesystem::perms{0666});
  // A file without a name, which goes away with the process however that ends.
  static File temporary(const std::filesystem::path& folder);

  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  // Returns fewer bytes than asked for only at the end of the file.
  size_t read_at(uint64_t offset, std::span<char> into) const;
  void write_at(uint64_t offset, std::string_view bytes) const;
  void truncate(uint64_t length) const;
  void sync() const;
  uint64_t size() const;

  // Takes a lock that lasts until the file is closed. False if another holds it.
  bool try_lock() const;
  // Waits for that lock.
  void lock() const;
  // Asks without taking the lock, so it never gets in a writer's way.
  bool is_locked_elsewhere() const;

  const std::filesystem::path& path() const { return path_; }
  // Opens this very file while the object lasts, even if it has no name.
  std::filesystem::path path_while_open() const;
  // False once the name is gone, or has passed to another file.
  bool has_name(const std::filesystem::path& name) const;

 private:
  friend class Replacement;

  File() = default;
  File(std::filesystem::path path, int flags, unsigned mode);

  std::filesystem::path path_;
  int descriptor_ = -1;
};

// The sole right, among all processes, to replace a file: a locked draft beside it. Readers need no
// lock, as they see the old file or the new one.
class Replacement {
 public:
  // Waits while another has the right. The file need not exist.
  explicit Replacement(const std::filesystem::path& path);
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  // Removes a draft that was not published.
  ~Replacement();

  // Empty at first.
  const File& draft() const { return draft_; }
  // Puts the draft in the file's place, durably and with its owner and permissions. That ends the
  // right.
  void publish();
  // The same for files of one folder, in much less time than one by one.
  static void publish_all(std::list<Replacement>& replacements);

 private:
  std::filesystem::path path_;
  File draft_;
};

// Makes the names in a folder durable.
void sync_folder(const std::filesystem::path& folder);

// Syncs a finished file and gives it its final name: a crash leaves the old file or the new one.
void publish(const File& file, const std::filesystem::path& name);

// The bytes of plain values, for files in the machine's own (little-endian) layout.
template <class T>
std::string_view bytes_of(const T* values, size_t count = 1) {
  return {reinterpret_cast<const char*>(values), count * sizeof(T)};
}
template <class T>
std::span<char> space_of(T* values, size_t count = 1) {
  return {reinterpret_cast<char*>(values), count * sizeof(T)};
}

}  // namespace storage
