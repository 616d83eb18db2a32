// A job in a scratch folder, driven and read through the real command as a user would.
#pragma once

#include <gmock/gmock.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tests/e2e/warc_reader.h"
#include "tests/support/files.h"
#include "tests/support/process.h"
#include "tests/testweb/dns_server.h"
#include "tests/testweb/site.h"
#include "tests/testweb/web.h"

namespace e2e {

// The vocabulary of every end-to-end test.
using namespace std::chrono_literals;
using namespace testing;
using namespace tests;
using namespace testweb;
using tests::Environment;
using Strings = std::vector<std::string>;

// `status --json`. A reason that is absent from `not_followed` reads as 0.
struct Status {
  std::string state;
  int fetched = 0;
  int queued = 0;
  int failed = 0;
  int skipped = 0;
  int seen = 0;
  std::int64_t bytes = 0;
  int false_positives = 0;
  int revisits = 0;
  std::map<std::string, int> not_followed;
};

// A line of `export --format pages`. Null reads as 0 or as empty.
struct Page {
  std::string url;
  int status = 0;
  std::string error;
  std::string warning;
  std::string content_type;
  std::int64_t bytes = 0;
  int depth = 0;
  std::string referrer;
  std::string redirect;
  std::string title;
  std::string digest;
  std::string fetched_at;
  std::string change;
  bool asset = false;
  bool noindex = false;
  bool noarchive = false;
  bool noai = false;
  bool tdm_reserved = false;
};

class Job {
 public:
  // Every crawl asks this server, and so no name reaches the machine's own resolver.
  DnsServer dns;
  // For each command from now on.
  Environment environment;
  // Adds to those of crawler/job/test_limits.h, such as "filter=1024 cache=16".
  void shrink(const std::string& limits) { environment["BLOOMCRAWL_TEST_LIMITS"] += " " + limits; }

  std::filesystem::path folder() const { return scratch_ / "job"; }
  // Where commands run, and the job folder's parent.
  const std::filesystem::path& scratch() const { return scratch_.path(); }
  // Writes a file beside the job folder, and returns its path.
  std::string file(const std::string& name, std::string_view bytes) const;

  // Exactly these arguments.
  Command command(const Arguments& arguments) const;
  // Adds --out, --dns-server and, unless there is a --delay or a --config, `--delay 0`.
  Command crawl_command(const Arguments& arguments) const;

  Outcome crawl(const Arguments& arguments) const { return run(crawl_command(arguments)); }
  Outcome resume(const Arguments& arguments = {}) const;
  Outcome verify() const;
  Outcome why(const std::string& url) const;

  // These throw if the command fails, or if what they look for is not there exactly once.
  Status status() const;
  std::vector<Page> pages() const;
  Page page(const std::string& url) const;
  std::vector<Record> records() const;
  Record response(const std::string& url) const;

  // The URL of every response and revisit record but those of robots.txt, sorted, repeats included.
  Strings stored_urls() const;
  // The files of a subfolder whose names end so, sorted.
  std::vector<std::filesystem::path> files(const std::string& subfolder,
                                           std::string_view suffix) const;
  // Waits until a running crawl has committed this many pages.
  bool reaches(int fetched) const;

  // The job is complete and verifies; its WARCs and its export each hold these URLs once, and no
  // other. `urls` is sorted.
  AssertionResult holds_exactly(const Strings& urls) const;

 private:
  std::string output_of(const Arguments& arguments) const;

  ScratchFolder scratch_;
};

// Settings under which a few hundred URLs make runs, merges, snapshots and queues on disk.
Environment tiny_structures();

// A blow from the seam in tests/faults, to the files under the command's folder.
struct Fault {
  std::string kind;  // empty for none
  std::string match;
  std::uint64_t at = 1;
  std::uint64_t seed = 0;
};

Command with_fault(Command command, const Fault& fault);

// Whether two sorted lists are equal. If not, names a few of the differences.
AssertionResult same_lists(const Strings& actual, const Strings& expected);

// In any case.
bool mentions(std::string_view text, std::string_view words);

// Matchers of an Outcome. Says looks at both output streams, in any case.
Matcher<const Outcome&> Exits(int status);
Matcher<const Outcome&> Says(const std::string& words);

// `prefix` + "0", `prefix` + "1" and so on.
Strings numbered(const std::string& prefix, int count);

enum class Wrapper { gzip, zlib, none };
std::string deflated(std::string_view bytes, Wrapper wrapper = Wrapper::gzip);

}  // namespace e2e
