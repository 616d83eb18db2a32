// The C library's file functions, each passed through the seam.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>

#include "tests/faults/seam.h"

static_assert(sizeof(off_t) == 8, "each function and its 64 form are taken to be the same");

namespace {

using faults::path_of;
using faults::Seam;

// Set once the library is loaded, and never destroyed: other threads write during exit.
Seam* seam = nullptr;
thread_local bool inside_seam = false;

[[gnu::constructor]] void load() {
  seam = new Seam(faults::plan_from_environment());
}

// The definition that ours hides.
template <typename Function>
Function* next(const char* name) {
  return reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name));
}

// The seam's own file operations come back here, and go straight on to the C library.
template <typename Perform, typename Intercept>
auto through_seam(Perform perform, Intercept intercept) {
  if (seam == nullptr || inside_seam) return perform();
  inside_seam = true;
  const ssize_t result = intercept(perform);
  inside_seam = false;
  return static_cast<decltype(perform())>(result);
}

template <typename Perform>
ssize_t write_pieces(int file, const iovec* pieces, int count, std::optional<off_t> offset,
                     Perform perform) {
  // A signal handler may write to a pipe, and must not meet an allocation or a lock.
  struct stat status{};
  if (::fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) return perform();
  return through_seam(perform, [&](auto real) {
    return seam->write(file, {pieces, static_cast<std::size_t>(count)}, offset, real);
  });
}

int open_at(int folder, const char* name, int flags, va_list rest) {
  static auto* const real = next<int(int, const char*, int, ...)>("openat");
  const bool has_mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
  const mode_t mode = has_mode ? va_arg(rest, mode_t) : 0;
  const auto perform = [&] { return real(folder, name, flags, mode); };
  if ((flags & (O_CREAT | O_TRUNC)) == 0) return perform();
  return through_seam(perform,
                      [&](auto go) { return seam->open(path_of(folder, name), flags, go); });
}

int report_free_space(int result, const std::filesystem::path& path, struct statvfs* status) {
  if (result != 0 || seam == nullptr || !seam->plan().covers(path.native())) return result;
  if (const auto bytes = seam->plan().free_bytes) {
    status->f_bavail = status->f_bfree = *bytes / status->f_frsize;
  }
  return result;
}

}  // namespace

extern "C" {

int open(const char* name, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int result = open_at(AT_FDCWD, name, flags, rest);
  va_end(rest);
  return result;
}

int openat(int folder, const char* name, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int result = open_at(folder, name, flags, rest);
  va_end(rest);
  return result;
}

ssize_t write(int file, const void* bytes, size_t size) {
  static auto* const real = next<ssize_t(int, const void*, size_t)>("write");
  const iovec piece{const_cast<void*>(bytes), size};
  return write_pieces(file, &piece, 1, std::nullopt, [&] { return real(file, bytes, size); });
}

ssize_t pwrite(int file, const void* bytes, size_t size, off_t offset) {
  static auto* const real = next<ssize_t(int, const void*, size_t, off_t)>("pwrite");
  const iovec piece{const_cast<void*>(bytes), size};
  return write_pieces(file, &piece, 1, offset, [&] { return real(file, bytes, size, offset); });
}

ssize_t writev(int file, const iovec* pieces, int count) {
  static auto* const real = next<ssize_t(int, const iovec*, int)>("writev");
  return write_pieces(file, pieces, count, std::nullopt, [&] { return real(file, pieces, count); });
}

ssize_t pwritev(int file, const iovec* pieces, int count, off_t offset) {
  static auto* const real = next<ssize_t(int, const iovec*, int, off_t)>("pwritev");
  return write_pieces(file, pieces, count, offset,
                      [&] { return real(file, pieces, count, offset); });
}

int ftruncate(int file, off_t size) noexcept {
  static auto* const real = next<int(int, off_t)>("ftruncate");
  return through_seam([&] { return real(file, size); },
                      [&](auto go) { return seam->truncate(file, size, go); });
}

int fsync(int file) {
  static auto* const real = next<int(int)>("fsync");
  return through_seam([&] { return real(file); }, [&](auto go) { return seam->sync(file, go); });
}

int fdatasync(int file) {
  static auto* const real = next<int(int)>("fdatasync");
  return through_seam([&] { return real(file); }, [&](auto go) { return seam->sync(file, go); });
}

int mkdir(const char* name, mode_t mode) noexcept {
  static auto* const real = next<int(const char*, mode_t)>("mkdir");
  return through_seam([&] { return real(name, mode); },
                      [&](auto go) { return seam->make_folder(path_of(AT_FDCWD, name), go); });
}

int rename(const char* from, const char* to) noexcept {
  static auto* const real = next<int(const char*, const char*)>("rename");
  return through_seam(
      [&] { return real(from, to); },
      [&](auto go) { return seam->rename(path_of(AT_FDCWD, from), path_of(AT_FDCWD, to), go); });
}

int unlinkat(int folder, const char* name, int flags) noexcept {
  static auto* const real = next<int(int, const char*, int)>("unlinkat");
  return through_seam([&] { return real(folder, name, flags); },
                      [&](auto go) { return seam->remove(path_of(folder, name), go); });
}

int unlink(const char* name) noexcept {
  return unlinkat(AT_FDCWD, name, 0);
}

int remove(const char* name) noexcept {
  static auto* const real = next<int(const char*)>("remove");
  return through_seam([&] { return real(name); },
                      [&](auto go) { return seam->remove(path_of(AT_FDCWD, name), go); });
}

int statvfs(const char* name, struct statvfs* status) noexcept {
  static auto* const real = next<int(const char*, struct statvfs*)>("statvfs");
  return report_free_space(real(name, status), path_of(AT_FDCWD, name), status);
}

int fstatvfs(int file, struct statvfs* status) noexcept {
  static auto* const real = next<int(int, struct statvfs*)>("fstatvfs");
  return report_free_space(real(file, status), path_of(file), status);
}

[[gnu::alias("open")]] int open64(const char*, int, ...);
[[gnu::alias("openat")]] int openat64(int, const char*, int, ...);
[[gnu::alias("pwrite")]] ssize_t pwrite64(int, const void*, size_t, off64_t);
[[gnu::alias("pwritev")]] ssize_t pwritev64(int, const iovec*, int, off64_t);
[[gnu::alias("ftruncate")]] int ftruncate64(int, off64_t) noexcept;

int statvfs64(const char* name, struct statvfs64* status) noexcept {
  return statvfs(name, reinterpret_cast<struct statvfs*>(status));
}

int fstatvfs64(int file, struct statvfs64* status) noexcept {
  return fstatvfs(file, reinterpret_cast<struct statvfs*>(status));
}

}  // extern "C"
