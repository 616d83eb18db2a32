#include "storage/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <system_error>
#include <tuple>
#include <utility>

namespace storage {
namespace {

static_assert(std::endian::native == std::endian::little, "stored formats are little-endian");

[[noreturn]] void fail(std::string_view action, const std::filesystem::path& path) {
  const int error = errno;
  throw std::system_error(error, std::generic_category(),
                          fmt::format("cannot {} {}", action, path.string()));
}

flock whole_file_lock() {
  flock lock{};
  lock.l_type = F_WRLCK;
  lock.l_whence = SEEK_SET;
  return lock;
}

}  // namespace

File::File(std::filesystem::path path, int flags, unsigned mode)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), flags | O_CLOEXEC, mode)) {
  if (descriptor_ < 0) fail("open", path_);
}

File File::open_to_read(const std::filesystem::path& path) {
  return {path, O_RDONLY, 0};
}

File File::open_to_write(const std::filesystem::path& path) {
  return {path, O_RDWR | O_CREAT, 0666};
}

File File::create(const std::filesystem::path& path, std::filesystem::perms permissions) {
  return {path, O_RDWR | O_CREAT | O_TRUNC, static_cast<unsigned>(permissions)};
}

File File::temporary(const std::filesystem::path& folder) {
  // Created and unlinked, because network file systems have no O_TMPFILE.
  std::string name = folder / "bloomcrawl-XXXXXX";
  File file;
  file.descriptor_ = ::mkostemp(name.data(), O_CLOEXEC);
  if (file.descriptor_ < 0) fail("create a temporary file in", folder);
  file.path_ = name;
  if (::unlink(file.path_.c_str()) != 0) fail("remove", file.path_);
  return file;
}

File::File(File&& other) noexcept
    : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(path_, other.path_);
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

size_t File::read_at(uint64_t offset, std::span<char> into) const {
  size_t done = 0;
  while (done < into.size()) {
    const ssize_t count = ::pread(descriptor_, into.data() + done, into.size() - done,
                                  static_cast<off_t>(offset + done));
    if (count == 0) break;
    if (count > 0) {
      done += static_cast<size_t>(count);
    } else if (errno != EINTR) {
      fail("read", path_);
    }
  }
  return done;
}

void File::write_at(uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        ::pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count >= 0) {
      offset += static_cast<size_t>(count);
      bytes.remove_prefix(static_cast<size_t>(count));
    } else if (errno != EINTR) {
      fail("write", path_);
    }
  }
}

void File::truncate(uint64_t length) const {
  if (::ftruncate(descriptor_, static_cast<off_t>(length)) != 0) fail("truncate", path_);
}

void File::sync() const {
  if (::fdatasync(descriptor_) != 0) fail("sync", path_);
}

uint64_t File::size() const {
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0) fail("measure", path_);
  return static_cast<uint64_t>(status.st_size);
}

bool File::try_lock() const {
  flock lock = whole_file_lock();
  if (::fcntl(descriptor_, F_OFD_SETLK, &lock) == 0) return true;
  if (errno != EAGAIN && errno != EACCES) fail("lock", path_);
  return false;
}

void File::lock() const {
  flock lock = whole_file_lock();
  while (::fcntl(descriptor_, F_OFD_SETLKW, &lock) != 0) {
    if (errno != EINTR) fail("lock", path_);
  }
}

bool File::is_locked_elsewhere() const {
  flock lock = whole_file_lock();
  if (::fcntl(descriptor_, F_OFD_GETLK, &lock) != 0) fail("test the lock of", path_);
  return lock.l_type != F_UNLCK;
}

std::filesystem::path File::path_while_open() const {
  return fmt::format("/proc/self/fd/{}", descriptor_);
}

bool File::has_name(const std::filesystem::path& name) const {
  struct stat ours{};
  struct stat named{};
  return ::fstat(descriptor_, &ours) == 0 && ::stat(name.c_str(), &named) == 0 &&
         ours.st_dev == named.st_dev && ours.st_ino == named.st_ino;
}

Replacement::Replacement(const std::filesystem::path& path)
    : path_(std::filesystem::weakly_canonical(std::filesystem::absolute(path))) {
  // While we waited, the holder has renamed or removed the draft that we had open.
  do {
    draft_ = File(path_.string() + ".saving", O_RDWR | O_CREAT | O_NOFOLLOW, 0666);
    draft_.lock();
  } while (!draft_.has_name(draft_.path()));
  if (draft_.size() > 0) draft_.truncate(0);  // left by a crash
  if (struct stat old{}; ::stat(path_.c_str(), &old) == 0) {
    // Only root may give a file away, while any member of its group may keep that.
    std::ignore = ::fchown(draft_.descriptor_, ::geteuid() == 0 ? old.st_uid : -1, old.st_gid);
    ::fchmod(draft_.descriptor_, old.st_mode & 0777);
  }
}

Replacement::~Replacement() {
  if (draft_.has_name(draft_.path())) ::unlink(draft_.path().c_str());
}

void Replacement::publish() {
  storage::publish(draft_, path_);
}

void Replacement::publish_all(std::list<Replacement>& replacements) {
  for (const Replacement& each : replacements) {
    ::sync_file_range(each.draft_.descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);  // only a head start
  }
  for (const Replacement& each : replacements) each.draft_.sync();
  for (const Replacement& each : replacements) {
    if (::rename(each.draft_.path().c_str(), each.path_.c_str()) != 0) fail("replace", each.path_);
  }
  if (!replacements.empty()) sync_folder(replacements.front().path_.parent_path());
}

void sync_folder(const std::filesystem::path& folder) {
  File::open_to_read(folder).sync();
}

void publish(const File& file, const std::filesystem::path& name) {
  file.sync();
  if (::rename(file.path().c_str(), name.c_str()) != 0) fail("replace", name);
  sync_folder(name.parent_path());
}

}  // namespace storage
