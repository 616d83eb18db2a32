#include "tests/e2e/job.h"

#include <zlib.h>

#include <algorithm>
#include <cctype>
#include <iterator>
#include <nlohmann/json.hpp>
#include <sstream>
#include <stdexcept>

namespace e2e {
namespace {

using nlohmann::json;

// The field must be there, but may be null.
template <typename Value>
void read(const json& object, const char* name, Value& value) {
  if (const json& field = object.at(name); !field.is_null()) field.get_to(value);
}

Page parse_page(const std::string& line) {
  const json object = json::parse(line);
  Page page;
  read(object, "url", page.url);
  read(object, "status", page.status);
  read(object, "error", page.error);
  read(object, "warning", page.warning);
  read(object, "content_type", page.content_type);
  read(object, "bytes", page.bytes);
  read(object, "depth", page.depth);
  read(object, "referrer", page.referrer);
  read(object, "redirect", page.redirect);
  read(object, "title", page.title);
  read(object, "digest", page.digest);
  read(object, "fetched_at", page.fetched_at);
  read(object, "change", page.change);
  read(object, "asset", page.asset);
  read(object, "noindex", page.noindex);
  read(object, "noarchive", page.noarchive);
  read(object, "noai", page.noai);
  read(object, "tdm_reserved", page.tdm_reserved);
  return page;
}

template <typename Item>
Item the_only(std::vector<Item> items, const std::string& what) {
  if (items.size() != 1) throw std::runtime_error(std::to_string(items.size()) + " " + what);
  return std::move(items[0]);
}

Strings without(const Strings& all, const Strings& some) {
  Strings rest;
  std::set_difference(all.begin(), all.end(), some.begin(), some.end(), std::back_inserter(rest));
  return rest;
}

MATCHER_P(ExitsWith, status, "exits with status " + PrintToString(status)) {
  return arg.status == status;
}

MATCHER_P(Prints, words, "says " + PrintToString(words)) {
  return mentions(arg.out, words) || mentions(arg.err, words);
}

}  // namespace

std::string Job::file(const std::string& name, std::string_view bytes) const {
  const auto path = scratch_ / name;
  std::filesystem::create_directories(path.parent_path());
  write_file(path, bytes);
  return path;
}

Command Job::command(const Arguments& arguments) const {
  return {.words = Arguments{BLOOMCRAWL_PROGRAM} + arguments,
          .environment = environment,
          .folder = scratch()};
}

Command Job::crawl_command(const Arguments& arguments) const {
  const bool sets_delay = std::any_of(arguments.begin(), arguments.end(), [](const auto& word) {
    return word == "--delay" || word == "--config";
  });
  return command(Arguments{"crawl"} + arguments +
                 Arguments{"--out", folder(), "--dns-server", dns.address()} +
                 (sets_delay ? Arguments{} : Arguments{"--delay", "0"}));
}

Outcome Job::resume(const Arguments& arguments) const {
  return run(command(Arguments{"resume", folder()} + arguments));
}

Outcome Job::verify() const {
  return run(command({"verify", folder()}));
}

Outcome Job::why(const std::string& url) const {
  return run(command({"why", folder(), url}));
}

Status Job::status() const {
  const json object = json::parse(output_of({"status", folder(), "--json"}));
  Status status;
  read(object, "state", status.state);
  read(object, "fetched", status.fetched);
  read(object, "queued", status.queued);
  read(object, "failed", status.failed);
  read(object, "skipped", status.skipped);
  read(object, "seen", status.seen);
  read(object, "bytes", status.bytes);
  read(object, "false_positives", status.false_positives);
  read(object, "revisits", status.revisits);
  read(object, "not_followed", status.not_followed);
  return status;
}

std::vector<Page> Job::pages() const {
  std::istringstream lines(output_of({"export", folder(), "--format", "pages"}));
  std::vector<Page> pages;
  for (std::string line; std::getline(lines, line);) pages.push_back(parse_page(line));
  return pages;
}

Page Job::page(const std::string& url) const {
  auto matching = pages();
  std::erase_if(matching, [&](const Page& page) { return page.url != url; });
  return the_only(std::move(matching), "exported lines for " + url);
}

std::vector<Record> Job::records() const {
  std::vector<Record> records;
  for (const auto& path : files("warc", ".warc.gz")) {
    for (auto& record : read_warc(path)) records.push_back(std::move(record));
  }
  return records;
}

Record Job::response(const std::string& url) const {
  auto matching = records();
  std::erase_if(matching, [&](const Record& record) {
    return record.type() != "response" || record.url() != url;
  });
  return the_only(std::move(matching), "response records for " + url);
}

Strings Job::stored_urls() const {
  Strings urls;
  for (const auto& record : records()) {
    if ((record.type() != "response" && record.type() != "revisit") ||
        record.url().ends_with("/robots.txt"))
      continue;
    urls.push_back(record.url());
  }
  std::sort(urls.begin(), urls.end());
  return urls;
}

std::vector<std::filesystem::path> Job::files(const std::string& subfolder,
                                              std::string_view suffix) const {
  std::vector<std::filesystem::path> paths;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder() / subfolder, absent)) {
    if (entry.path().native().ends_with(suffix)) paths.push_back(entry.path());
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

bool Job::reaches(int fetched) const {
  return eventually([&] {
    std::this_thread::sleep_for(30ms);
    return std::filesystem::exists(folder() / "crawl.db") && status().fetched >= fetched;
  });
}

AssertionResult Job::holds_exactly(const Strings& urls) const {
  if (auto same = same_lists(stored_urls(), urls); !same) return same << "in the WARCs";

  Strings exported;
  for (const auto& page : pages()) exported.push_back(page.url);
  std::sort(exported.begin(), exported.end());
  if (auto same = same_lists(exported, urls); !same) return same << "in the export";

  if (const Status now = status();
      now.state != "complete" || now.fetched != std::ssize(urls) || now.queued != 0) {
    return AssertionFailure() << "the job is " << now.state << " with " << now.fetched << " of "
                              << urls.size() << " fetched and " << now.queued << " queued";
  }
  if (const Outcome outcome = verify(); outcome.status != 0) {
    return AssertionFailure() << "verify: " << outcome;
  }
  return AssertionSuccess();
}

std::string Job::output_of(const Arguments& arguments) const {
  const Outcome outcome = run(command(arguments));
  if (outcome.status != 0) throw std::runtime_error(arguments[0] + ": " + PrintToString(outcome));
  return outcome.out;
}

Command with_fault(Command command, const Fault& fault) {
  command.environment.insert({{"LD_PRELOAD", FAULTS_LIBRARY},
                              {"ASAN_OPTIONS", "verify_asan_link_order=0"},
                              {"FAULTS_FOLDER", command.folder},
                              {"FAULTS_MATCH", fault.match},
                              {"FAULTS_AT", std::to_string(fault.at)},
                              {"FAULTS_SEED", std::to_string(fault.seed)}});
  if (!fault.kind.empty()) command.environment["FAULTS_KIND"] = fault.kind;
  return command;
}

Environment tiny_structures() {
  return {{"BLOOMCRAWL_TEST_LIMITS", "memtables=4096 windows=4096 arrivals=2048"}};
}

AssertionResult same_lists(const Strings& actual, const Strings& expected) {
  if (actual == expected) return AssertionSuccess();
  const Strings missing = without(expected, actual);
  const Strings extra = without(actual, expected);
  return AssertionFailure() << missing.size() << " missing: " << PrintToString(missing) << "\n"
                            << extra.size() << " extra or repeated: " << PrintToString(extra)
                            << "\n";
}

bool mentions(std::string_view text, std::string_view words) {
  const auto same = [](unsigned char a, unsigned char b) {
    return std::tolower(a) == std::tolower(b);
  };
  return std::search(text.begin(), text.end(), words.begin(), words.end(), same) != text.end();
}

Matcher<const Outcome&> Exits(int status) {
  return ExitsWith(status);
}

Matcher<const Outcome&> Says(const std::string& words) {
  return Prints(words);
}

Strings numbered(const std::string& prefix, int count) {
  Strings names;
  names.reserve(count);
  for (int i = 0; i < count; ++i) names.push_back(prefix + std::to_string(i));
  return names;
}

std::string deflated(std::string_view bytes, Wrapper wrapper) {
  int window_bits = MAX_WBITS;
  if (wrapper == Wrapper::gzip) window_bits += 16;
  if (wrapper == Wrapper::none) window_bits = -window_bits;
  z_stream stream{};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, window_bits, 8, Z_DEFAULT_STRATEGY);
  std::string output(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(output.data());
  stream.avail_out = static_cast<uInt>(output.size());
  deflate(&stream, Z_FINISH);
  output.resize(stream.total_out);
  deflateEnd(&stream);
  return output;
}

}  // namespace e2e
