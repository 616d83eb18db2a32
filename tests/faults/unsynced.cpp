#include "tests/faults/unsynced.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>

namespace faults {
namespace {

// A seam that fails quietly would make a test pass for no reason.
void require(bool done, const char* what) {
  if (done) return;
  std::perror(what);
  std::abort();
}

off_t size_of(int file) {
  struct stat status{};
  require(::fstat(file, &status) == 0, "faults: fstat");
  return status.st_size;
}

std::string read_range(int file, off_t begin, off_t end) {
  std::string bytes(static_cast<std::size_t>(std::max<off_t>(0, end - begin)), '\0');
  require(::pread(file, bytes.data(), bytes.size(), begin) == std::ssize(bytes), "faults: pread");
  return bytes;
}

void write_at(int file, off_t offset, const std::string& bytes) {
  require(::pwrite(file, bytes.data(), bytes.size(), offset) == std::ssize(bytes),
          "faults: pwrite");
}

void resize(int file, off_t size) {
  require(::ftruncate(file, size) == 0, "faults: ftruncate");
}

}  // namespace

void Unsynced::will_write(const Path& file, off_t offset, std::string bytes) {
  const int held = hold(file);
  const off_t size = size_of(held);
  auto old_bytes = read_range(held, offset, std::min(size, offset + std::ssize(bytes)));
  data_[held].push_back({++clock_, offset, size, std::move(old_bytes), std::move(bytes), false});
}

void Unsynced::will_truncate(const Path& file, off_t size) {
  const int held = hold(file);
  const off_t old_size = size_of(held);
  data_[held].push_back({++clock_, size, old_size, read_range(held, size, old_size), {}, true});
}

void Unsynced::will_create(const Path& path) {
  const Entry created = entry(path);
  moves_.push_back({++clock_, created.folder, new_limbo_entry(), created});
}

void Unsynced::will_remove(const Path& path) {
  const Entry kept = new_limbo_entry();
  // A folder takes no second link, and only an empty one can be removed.
  const int result = std::filesystem::is_directory(path)
                         ? ::mkdirat(kept.folder, kept.name.c_str(), 0777)
                         : ::linkat(AT_FDCWD, path.c_str(), kept.folder, kept.name.c_str(), 0);
  require(result == 0, "faults: cannot keep a removed file");
  const Entry removed = entry(path);
  moves_.push_back({++clock_, removed.folder, removed, kept});
}

void Unsynced::will_rename(const Path& from, const Path& to) {
  // Replacing a file is atomic, so both of its moves have the same time.
  if (std::filesystem::exists(to)) {
    will_remove(to);
  } else {
    ++clock_;
  }
  const Entry target = entry(to);
  moves_.push_back({clock_, target.folder, entry(from), target});
}

void Unsynced::synced(int descriptor, std::uint64_t began) {
  struct stat status{};
  require(::fstat(descriptor, &status) == 0, "faults: fstat");
  const auto found = held_.find(status.st_ino);
  if (found == held_.end()) return;
  const int held = found->second;
  std::erase_if(data_[held], [&](const DataChange& change) { return change.time <= began; });
  std::erase_if(moves_,
                [&](const Move& move) { return move.folder == held && move.time <= began; });
}

void Unsynced::undo_all() {
  undo_data();
  std::for_each(moves_.rbegin(), moves_.rend(), undo);
}

void Unsynced::undo_some(std::uint64_t seed) {
  std::mt19937_64 random(seed);
  undo_data();
  for (const auto& [file, changes] : data_) {
    for (const auto& change : changes) {
      if (random() % 2 == 0) continue;
      if (change.truncates) resize(file, change.offset);
      write_at(file, change.offset, change.new_bytes);
    }
  }

  std::map<int, std::uint64_t> lost_from;
  for (const auto& move : moves_) {
    if (random() % 3 == 0) lost_from.try_emplace(move.folder, move.time);
  }
  std::for_each(moves_.rbegin(), moves_.rend(), [&](const Move& move) {
    const auto found = lost_from.find(move.folder);
    if (found != lost_from.end() && move.time >= found->second) undo(move);
  });
}

int Unsynced::hold(const Path& path) {
  struct stat status{};
  require(::stat(path.c_str(), &status) == 0, "faults: stat");
  const auto [found, is_new] = held_.try_emplace(status.st_ino, -1);
  if (is_new) {
    found->second = ::open(path.c_str(), (S_ISDIR(status.st_mode) ? O_RDONLY : O_RDWR) | O_CLOEXEC);
    require(found->second >= 0, "faults: open");
  }
  return found->second;
}

Unsynced::Entry Unsynced::entry(const Path& path) {
  return {hold(path.parent_path()), path.filename()};
}

Unsynced::Entry Unsynced::new_limbo_entry() {
  std::filesystem::create_directory(limbo_);
  return entry(limbo_ / std::to_string(++clock_));
}

void Unsynced::undo_data() {
  for (const auto& [file, changes] : data_) {
    for (auto change = changes.rbegin(); change != changes.rend(); ++change) {
      write_at(file, change->offset, change->old_bytes);
      resize(file, change->old_size);
    }
  }
}

void Unsynced::undo(const Move& move) {
  // This fails, rightly, when the change itself failed or a later one that was synced hides it.
  ::renameat(move.to.folder, move.to.name.c_str(), move.from.folder, move.from.name.c_str());
}

}  // namespace faults
