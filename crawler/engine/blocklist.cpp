#include "crawler/engine/blocklist.h"

#include <fmt/core.h>

#include <condition_variable>

#include "crawler/engine/interrupted.h"
#include "crawler/web/ascii.h"

namespace crawler {

void report_bad_lines(Console& console, const std::filesystem::path& file,
                      const ListProblems& problems, std::string_view expected) {
  if (problems.count == 0) return;
  const std::string name = file == "-" ? "standard input" : file.string();
  std::string text;
  for (const BadLine& line : problems.first) {
    text += fmt::format("{}:{}: \"{}\" is not {}\n", name, line.number, line.text,
                        line.is_utf8 ? expected : "in UTF-8");
  }
  if (problems.has_legacy_charset) {
    text += fmt::format(
        "{}: its encoding is Windows-1252 or another legacy one; save it as UTF-8\n", name);
  }
  console.say(text + fmt::format("{}: {} such {} left out", name, problems.count,
                                 problems.count == 1 ? "line was" : "lines were"));
}

Blocklist::Blocklist(std::filesystem::path file, std::filesystem::path scratch, uint64_t key,
                     size_t memory, Console& console, std::string column)
    : file_(std::move(file)),
      column_(std::move(column)),
      scratch_(std::move(scratch)),
      key_(key),
      memory_(memory),
      console_(console) {
  if (!file_.empty()) read({});
}

std::optional<std::string_view> Blocklist::match(const Url& url) const {
  if (file_.empty()) return std::nullopt;
  std::unique_lock lock(mutex_);
  const auto domains = domains_;
  lock.unlock();
  std::string_view domain = url.host();
  if (domain.ends_with('.')) domain.remove_suffix(1);
  for (; !domain.empty(); take_until(domain, '.')) {
    if (domains->contains(domain)) return domain;
    if (url.host_is_address()) break;
  }
  return std::nullopt;
}

std::string stamp_of(const std::filesystem::path& file) {
  std::error_code missing;
  const auto changed = std::filesystem::last_write_time(file, missing);
  if (missing) return "";
  return fmt::format(
      "{} {}", std::filesystem::file_size(file, missing),
      std::chrono::floor<std::chrono::microseconds>(std::chrono::file_clock::to_sys(changed))
          .time_since_epoch()
          .count());
}

void Blocklist::read(const std::stop_token& stop) {
  stamp_ = stamp_of(file_);
  auto domains = std::make_shared<dedup::KeySet>(scratch_, key_, memory_);
  const ListProblems problems = read_domains(
      file_,
      [&](std::string_view host) {
        if (stop.stop_requested()) throw Interrupted();
        domains->add(host);
      },
      column_);
  report_bad_lines(console_, file_, problems, "a domain");
  std::shared_ptr<const dedup::KeySet> replaced = std::move(domains);
  const std::lock_guard lock(mutex_);
  domains_.swap(replaced);
}

void Blocklist::watch(const std::stop_token& stop) {
  std::mutex unshared;
  std::unique_lock lock(unshared);
  std::condition_variable_any stopped;
  for (std::string previous = stamp_; !file_.empty();) {
    stopped.wait_for(lock, stop, std::chrono::milliseconds(200), [] { return false; });
    if (stop.stop_requested()) return;
    // A file that is still changing is being written, and half of it would unblock the rest.
    const std::string current = stamp_of(file_);
    if (std::exchange(previous, current) != current || current == stamp_) continue;
    try {
      read(stop);
      console_.say(fmt::format("Read the blocklist {} again.", file_.string()));
    } catch (const std::runtime_error& error) {
      console_.say(fmt::format("{}; the blocklist stays as it was", error.what()));
    }
  }
}

}  // namespace crawler
