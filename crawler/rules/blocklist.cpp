#include "crawler/rules/blocklist.h"

#include <fmt/core.h>

#include "crawler/console/interrupted.h"
#include "crawler/web/ascii.h"

namespace crawler::inline rules {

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

Blocklist::Blocklist(Source source, Console& console, const std::stop_token& stop)
    : source_(std::move(source)), stamp_(stamp_of(source_.file)) {
  if (source_.file.empty()) return;
  domains_ = std::make_shared<dedup::KeySet>(source_.scratch, source_.key, source_.memory);
  const auto add = [&](std::string_view host) {
    if (stop.stop_requested()) throw Interrupted();
    domains_->add(host);
  };
  report_bad_lines(console, source_.file, read_domains(source_.file, add, source_.column),
                   "a domain");
}

std::optional<std::string_view> Blocklist::match(const Url& url) const {
  if (!domains_) return std::nullopt;
  std::string_view domain = url.host();
  if (domain.ends_with('.')) domain.remove_suffix(1);
  for (; !domain.empty(); take_until(domain, '.')) {
    if (domains_->contains(domain)) return domain;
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

}  // namespace crawler::inline rules
