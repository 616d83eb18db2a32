#include "crawler/cli/line_stream.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <utility>

namespace crawler::inline cli {
namespace {

constexpr int chunk_size = 128 << 10;  // It is searched and hashed while it is in the cache.

std::string last_error() {
  return std::generic_category().message(errno);
}

[[noreturn]] void fail_to_read(const std::string& file, std::string_view cause) {
  throw std::runtime_error(
      fmt::format("cannot read {}: {}", file == "-" ? "standard input" : file, cause));
}

[[noreturn]] void fail_to_write() {
  throw std::system_error(errno, std::generic_category(), "cannot write standard output");
}

}  // namespace

LineStream::LineStream(std::vector<std::string> files, Kind kind, size_t longest_line,
                       std::string advice)
    : files_(files.empty() ? std::vector<std::string>{"-"} : std::move(files)),
      kind_(kind),
      longest_line_(longest_line),
      advice_(std::move(advice)),
      chunk_(chunk_size) {
  for (const std::string& file : files_) {
    if (file == "-") continue;
    if (::access(file.c_str(), R_OK) != 0) fail_to_read(file, last_error());
    if (std::filesystem::is_directory(file)) fail_to_read(file, "it is a folder");
  }
}

void LineStream::fail(std::string_view cause) const {
  fail_to_read(files_[next_file_ - 1], cause);
}

void LineStream::open_next() {
  const std::string& file = files_[next_file_++];
  descriptor_ = file == "-" ? ::dup(STDIN_FILENO) : ::open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ < 0) fail(last_error());
  ::fcntl(descriptor_, F_SETPIPE_SZ, 1 << 20);  // If it is a pipe, its writer then waits less.
  if (kind_ == Kind::text) decoder_.emplace();
  lines_in_file_ = 0;
}

void LineStream::close() {
  if (descriptor_ >= 0) ::close(descriptor_);
  descriptor_ = -1;
}

std::string_view LineStream::next_line() {
  const std::string_view text = buffer_;
  const auto seek = [&](size_t& place, char wanted) {
    place = std::max(place, start_);
    if (place < text.size() && text[place] != wanted)
      place = std::min(text.find(wanted, place), text.size());
    return place;
  };
  size_t end = seek(next_lf_, '\n');
  if (kind_ == Kind::text && seek(next_cr_, '\r') + 1 < end) end = next_cr_;
  if (end - start_ > longest_line_) {
    fail(fmt::format("line {} is longer than {} KiB{}", lines_in_file_ + 1, longest_line_ >> 10,
                     advice_));
  }
  // A last CR waits for the LF that may follow, unless the file has ended.
  if (end == text.size() && descriptor_ < 0 && end > start_) --end;
  if (end == text.size()) return {};
  ++lines_in_file_;
  const size_t start = std::exchange(start_, end + 1);
  return text.substr(start, start_ - start);
}

bool LineStream::fill(std::chrono::milliseconds patience) {
  if (descriptor_ < 0) open_next();
  pollfd input{.fd = descriptor_, .events = POLLIN};
  if (::poll(&input, 1, static_cast<int>(patience.count())) <= 0) return false;
  const ssize_t count = ::read(descriptor_, chunk_.data(), chunk_.size());
  if (count < 0) {
    if (errno != EINTR && errno != EAGAIN) fail(last_error());
    return false;
  }
  buffer_.erase(0, start_);
  next_lf_ -= std::min(next_lf_, start_);
  next_cr_ -= std::min(next_cr_, start_);
  start_ = 0;

  const std::string_view bytes(chunk_.data(), static_cast<size_t>(count));
  buffer_ += decoder_ ? decoder_->decode(bytes, count == 0) : bytes;
  if (decoder_ && lines_in_file_ == 0 && buffer_.starts_with("\x1f\x8b")) {
    fail("it is gzipped: pipe it through zcat");
  }
  if (count == 0) {
    close();
    if (!buffer_.empty() && !(decoder_ && buffer_.ends_with('\r'))) buffer_ += '\n';
  }
  return true;
}

void write_output(std::string_view bytes) {
  while (!bytes.empty()) {
    if (const ssize_t count = ::write(STDOUT_FILENO, bytes.data(), bytes.size()); count >= 0) {
      bytes.remove_prefix(static_cast<size_t>(count));
    } else if (errno == EAGAIN) {
      pollfd output{.fd = STDOUT_FILENO, .events = POLLOUT};
      ::poll(&output, 1, -1);
    } else if (errno != EINTR) {
      fail_to_write();
    }
  }
}

void sync_output() {
  if (::fdatasync(STDOUT_FILENO) != 0 && errno != EINVAL && errno != EROFS) fail_to_write();
}

}  // namespace crawler::inline cli
