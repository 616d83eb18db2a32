#include "storage/set_aside.h"

#include <fmt/core.h>

#include <string>

#include "storage/file.h"

namespace storage {
namespace fs = std::filesystem;
namespace {

// NAME.from-OFFSET.warc.gz. Each run after a crash takes the same NAME, so a count may follow.
fs::path unused_name(const fs::path& folder, const fs::path& warc, uint64_t offset) {
  const std::string start = fmt::format("{}.from-{}", warc.stem().stem().string(), offset);
  fs::path name = folder / (start + ".warc.gz");
  for (int count = 2; fs::exists(name); ++count)
    name = folder / fmt::format("{}.{}.warc.gz", start, count);
  return name;
}

void copy_from(const File& source, uint64_t offset, const fs::path& name) {
  Replacement copy(name);
  std::string piece(256 << 10, '\0');
  for (uint64_t at = offset, end = source.size(); at < end; at += piece.size())
    copy.draft().write_at(at - offset, {piece.data(), source.read_at(at, piece)});
  copy.publish();
}

// Needs no free space. False if the two names are on different file systems, say.
bool try_rename(const fs::path& from, const fs::path& to) {
  File::open_to_read(from).sync();
  std::error_code error;
  fs::rename(from, to, error);
  if (!error) sync_folder(to.parent_path());
  return !error;
}

}  // namespace

fs::path set_aside_folder(const fs::path& warc_folder) {
  return warc_folder.parent_path() / "set-aside";
}

uint64_t set_aside_after(const fs::path& warc, uint64_t kept) {
  const uint64_t moved = fs::file_size(warc) - kept;
  if (moved > 0) {
    const fs::path folder = set_aside_folder(warc.parent_path());
    fs::create_directory(folder);
    sync_folder(folder / "..");
    const fs::path name = unused_name(folder, warc, kept);
    if (kept > 0 || !try_rename(warc, name)) copy_from(File::open_to_read(warc), kept, name);
  }
  if (kept == 0) {
    fs::remove(warc);
    sync_folder(warc.parent_path());
  } else if (moved > 0) {
    const File file = File::open_to_write(warc);
    file.truncate(kept);
    file.sync();
  }
  return moved;
}

}  // namespace storage
