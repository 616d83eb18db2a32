#include "crawler/read/output_draft.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <csignal>
#include <system_error>

#include "storage/folder.h"

namespace crawler::inline read {
namespace {

namespace fs = std::filesystem;

std::atomic<const char*> draft_to_remove = nullptr;

void remove_draft_and_end(int signal) {
  if (const char* draft = draft_to_remove.exchange(nullptr)) ::unlink(draft);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void remove_on_signals(const fs::path& draft) {
  draft_to_remove = draft.c_str();
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // Under nohup, say, a signal is to stay ignored.
    if (std::signal(signal, remove_draft_and_end) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

// The end of a chain of symbolic links, which need not exist. Nothing if the chain has no end, or
// leads to an open descriptor, as /dev/stdout does.
std::optional<fs::path> link_target(const fs::path& path) {
  constexpr int most_links = 40;
  std::error_code ignored;
  fs::path target = fs::absolute(path, ignored);
  for (int links = 0; fs::is_symlink(target, ignored); ++links) {
    const fs::path folder = fs::canonical(target.parent_path());
    if (links == most_links || folder.string().starts_with("/proc/")) return std::nullopt;
    target = folder / fs::read_symlink(target);
  }
  return target;
}

bool may(int access, const fs::path& path) {
  return ::access(path.c_str(), access) == 0;
}

bool can_rename_onto(const fs::path& target) {
  constexpr size_t longest_name = NAME_MAX - std::string_view(".saving").size();
  if (!may(R_OK | W_OK, target.parent_path()) || target.filename().string().size() > longest_name)
    return false;
  struct statx file{};
  if (::statx(AT_FDCWD, target.c_str(), 0, STATX_UID, &file) != 0) return true;
  // A container may have the file alone mounted, and another user's file must stay theirs.
  return (file.stx_attributes & STATX_ATTR_MOUNT_ROOT) == 0 &&
         (::geteuid() == 0 || ::geteuid() == file.stx_uid);
}

}  // namespace

bool is_stream(const std::string& path) {
  std::error_code ignored;
  return path == "-" || fs::is_other(path, ignored) || !link_target(path);
}

OutputStream::OutputStream(const std::string& path)
    : name_(path == "-" ? "standard output" : path),
      file_(path == "-" ? stdout : std::fopen(path.c_str(), "wbe"),
            path == "-" ? std::fflush : std::fclose) {
  if (!file_) fail();
}

void OutputStream::write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) fail();
}

void OutputStream::finish() {
  if (file_.get_deleter()(file_.release()) != 0) fail();
}

void OutputStream::fail() const {
  throw std::system_error(errno, std::generic_category(), "cannot write " + name_);
}

OutputDraft::OutputDraft(std::string path) : path_(std::move(path)) {
  std::signal(SIGXFSZ, SIG_IGN);  // Past a limit on file sizes, the write fails with a message.
  if (const auto target = is_stream(path_) ? std::nullopt : link_target(path_)) {
    const bool is_allowed = may(W_OK, may(F_OK, *target) ? *target : target->parent_path());
    if (const int error = errno; !is_allowed || fs::is_directory(*target)) {
      throw std::system_error(is_allowed ? EISDIR : error, std::generic_category(),
                              "cannot write " + path_);
    }
    if (can_rename_onto(*target)) {
      remove_on_signals(replacement_.emplace(*target).draft().path());
      return;
    }
  }
  temporary_ = storage::File::temporary(storage::temporary_folder());
}

OutputDraft::~OutputDraft() {
  draft_to_remove = nullptr;
}

const storage::File& OutputDraft::file() const {
  return replacement_ ? replacement_->draft() : temporary_.value();
}

void OutputDraft::publish() {
  if (replacement_) {
    file().sync();              // This takes long, so a signal must still remove the draft.
    draft_to_remove = nullptr;  // Once it is renamed, its name may be another export's.
    return replacement_->publish();
  }
  OutputStream out(path_);
  std::string piece(1 << 20, '\0');
  for (uint64_t done = 0, size = file().size(); done < size; done += piece.size())
    out.write({piece.data(), file().read_at(done, piece)});
  out.finish();
}

}  // namespace crawler::inline read
