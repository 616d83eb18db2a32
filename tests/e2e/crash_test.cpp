// Kills, power cuts and failing disks, dealt through the seam in tests/faults.
#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <random>
#include <set>

#include "tests/e2e/job.h"

namespace e2e {
namespace {

namespace fs = std::filesystem;

std::uint64_t setting(const char* variable, std::uint64_t otherwise) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::stoull(text) : otherwise;
}

// A part of a job's life: one of the first `operations` whose description contains `match`, where
// "{}" stands for the job folder.
struct Moment {
  std::string name;
  std::string match;
  std::uint64_t operations;
  bool needs_new_job = false;
};

const std::vector<Moment> moments = {{"creation and seeding", "", 80, true},
                                     {"commit", "crawl.db", 200},
                                     {"recovery", "", 12},
                                     {"WARC append", ".warc", 20},
                                     {"sync", "sync ", 40},
                                     {"WARC rollover", "create {}/warc/", 4},
                                     {"snapshot", "snapshot", 10},
                                     {"run or merge", ".run", 40},
                                     {"removal of merged runs", "remove {}/seen/", 3},
                                     {"any", "", 600}};

// Strikes jobs again and again, at each moment in turn. Whenever one gets to its end it must hold
// every page once, and a new one begins. BLOOMCRAWL_KILLS is the number of blows, which the tests
// share, and BLOOMCRAWL_SEED picks other ones.
class Crash : public Test {
 protected:
  void deal(const Strings& kinds) {
    const std::uint64_t blows = (setting("BLOOMCRAWL_KILLS", 60) + 1) / 2;
    for (std::uint64_t blow = 0; blow < blows && !HasFailure(); ++blow) {
      strike(moments[blow % moments.size()], kinds[random_() % kinds.size()]);
    }
    if (!HasFailure()) finish();
  }

 private:
  void strike(const Moment& moment, const std::string& kind) {
    if (moment.needs_new_job && !history_.empty()) finish();
    for (int attempt = 0; attempt < 20 && !HasFailure(); ++attempt) {
      const Fault fault{kind, fmt::format(fmt::runtime(moment.match), folder().string()),
                        1 + random_() % moment.operations, random_()};
      const Outcome outcome = run(with_fault(next_command(), fault));
      history_ += fmt::format("{} in {} at {}:\n{}", kind, moment.name, fault.at, outcome.err);
      // A crash is no damage: the seen set's files are always ones that a start can use.
      ASSERT_THAT(outcome, Not(Says("damaged"))) << history_;
      if (outcome.status == -SIGKILL && !outcome.timed_out) return;
      ASSERT_THAT(outcome, Exits(0)) << history_;
      check_and_begin_anew();
    }
    if (!HasFailure()) FAIL() << "no job came to the moment: " << moment.name;
  }

  void finish() {
    ASSERT_THAT(run(next_command()), Exits(0)) << history_;
    check_and_begin_anew();
  }

  void check_and_begin_anew() {
    EXPECT_TRUE(job_->holds_exactly(urls_)) << history_;
    job_ = std::make_unique<Job>();
    history_.clear();
  }

  // The same `crawl` command or, if there is a job, maybe `resume`.
  Command next_command() {
    job_->environment = tiny_structures();
    if (fs::exists(folder() / "crawl.db") && random_() % 2 == 0) {
      return job_->command({"resume", folder()});
    }
    std::string seeds;
    for (const auto& url : urls_) {
      if (url.ends_with("/") || url.ends_with("7")) seeds += url + "\n";
    }
    return job_->crawl_command({"--seeds", job_->file("seeds.txt", seeds), "--threads", "4",
                                "--per-host", "4", "--warc-size", "100K"});
  }

  fs::path folder() const { return fs::weakly_canonical(job_->folder()); }

  // No link joins this host to the others, so only a seed that survives leads to it.
  const Web island_{{.pages = 20}, {.keep_journal = false}};
  // The latency spreads a crawl over several commits.
  const Web web_{{.hosts = 4, .pages = 400, .other_links = 2, .cross_host = 0.3, .latency = 5ms},
                 {.keep_journal = false}};
  const Strings urls_ = [this] {
    Strings urls = web_.urls() + island_.urls();
    std::sort(urls.begin(), urls.end());
    return urls;
  }();
  std::mt19937_64 random_{setting("BLOOMCRAWL_SEED", 1)};
  std::unique_ptr<Job> job_ = std::make_unique<Job>();
  std::string history_;
};

TEST_F(Crash, KillsAtAnyMomentLeaveEveryPageStoredOnce) {
  deal({"kill", "torn"});
}

TEST_F(Crash, PowerCutsAtAnyMomentLeaveEveryPageStoredOnce) {
  deal({"power", "power-some"});
}

TEST(TornRecord, IsCutOffAndClosedFilesAreUnchanged) {
  const Web web({.pages = 60, .page_bytes = 4000});
  Site large;
  large.on("/", download(8));
  Job job;
  ASSERT_THAT(job.crawl({web.url(), "--warc-size", "20K"}), Exits(0));
  std::map<fs::path, std::string> closed;
  for (const auto& path : job.files("warc", ".warc.gz")) closed[path] = read_file(path);
  closed.erase(closed.rbegin()->first);
  ASSERT_THAT(closed, Not(IsEmpty()));

  // Each write to a WARC is torn in turn, until a run gets through them all.
  Outcome outcome;
  Fault fault{"torn", "write " + fs::canonical(job.folder()).string() + "/warc/", 0};
  while (++fault.at <= 4) {
    outcome = run(with_fault(job.command({"resume", job.folder(), large.url()}), fault));
    if (outcome.status != -SIGKILL) break;
  }
  EXPECT_GT(fault.at, 1) << outcome;
  ASSERT_THAT(job.resume(), Exits(0));
  EXPECT_EQ(job.response(large.url()).payload().size(), 8 << 20);
  EXPECT_THAT(job.stored_urls(), SizeIs(61));
  for (const auto& [path, bytes] : closed) EXPECT_TRUE(read_file(path) == bytes) << path;
}

// A job that ran to its end, and then got back a crawl.db that was copied after five pages.
class RestoredDatabase : public Test {
 protected:
  void SetUp() override {
    Process crawl(job_.crawl_command({web_.url(), "--warc-size", "20K"}));
    ASSERT_TRUE(job_.reaches(5));
    ASSERT_THAT(run({{require_program("sqlite3"), "-readonly", database(),
                      ".backup " + (job_.scratch() / "backup").string()}}),
                Exits(0));
    fs::copy(database(), job_.scratch() / "plain-copy");
    ASSERT_THAT(crawl.wait(), Exits(0));
    for (const auto& path : job_.files("warc", ".gz")) originals_[path] = read_file(path);
  }

  fs::path database() const { return job_.folder() / "crawl.db"; }
  void restore(const std::string& copy) const {
    write_file(database(), read_file(job_.scratch() / copy));
  }

  // Each WARC of the first crawl is what stayed of it, followed by a file that was set aside.
  void expect_nothing_lost() const {
    std::set<std::string> moved = {""};
    for (const auto& path : job_.files("set-aside", "")) {
      EXPECT_THAT(path.string(), EndsWith(".warc.gz"));
      moved.insert(read_file(path));
    }
    EXPECT_GT(moved.size(), 1);
    for (const auto& [path, bytes] : originals_) {
      const std::string stayed = fs::exists(path) ? read_file(path) : "";
      EXPECT_TRUE(moved.contains(bytes) ||
                  (bytes.starts_with(stayed) && moved.contains(bytes.substr(stayed.size()))))
          << path;
    }
    EXPECT_THAT(job_.verify(), AllOf(Exits(0), Says("set-aside")));
  }

  const Web web_{{.pages = 60, .page_bytes = 4000, .latency = 30ms}};
  Job job_;
  std::map<fs::path, std::string> originals_;
};

TEST_F(RestoredDatabase, CostsNoRecord) {
  restore("plain-copy");
  EXPECT_THAT(job_.resume(), AllOf(Exits(0), Says("set aside"), Says(job_.folder() / "set-aside")));
  expect_nothing_lost();
  EXPECT_TRUE(job_.holds_exactly(web_.urls()));
}

TEST_F(RestoredDatabase, CostsNoRecordThoughTheRecoveryFailsAtEveryStep) {
  restore("backup");
  const Command resume = job_.command({"resume", job_.folder(), "--max-pages", "1"});
  const fs::path saved = job_.scratch() / "saved";
  fs::copy(job_.folder(), saved, fs::copy_options::recursive);
  for (const char* kind : {"enospc", "torn", "power"}) {
    for (Fault fault{kind, "set-aside"};; ++fault.at) {
      SCOPED_TRACE(fmt::format("{} at {}", kind, fault.at));
      fs::remove_all(job_.folder());
      fs::copy(saved, job_.folder(), fs::copy_options::recursive);
      if (run(with_fault(resume, fault)).status == 0) break;
      ASSERT_THAT(run(resume), Exits(0));
      expect_nothing_lost();
    }
  }
  ASSERT_THAT(job_.resume({"--max-pages", "none"}), Exits(0));
  expect_nothing_lost();
  EXPECT_TRUE(job_.holds_exactly(web_.urls()));
}

TEST(FailedWrite, EndsWithAMessageNamingTheFileAndResumeCompletes) {
  const Web web({.pages = 800, .children = 10});
  const std::vector<Fault> faults = {{"enospc", ".warc", 3}, {"eio", ".warc", 3},
                                     {"enospc", "crawl.db"}, {"eio", "crawl.db", 12},
                                     {"enospc", ".run", 2},  {"eio", "snapshot", 2}};
  for (const auto& fault : faults) {
    SCOPED_TRACE(fault.kind + " on " + fault.match);
    Job job;
    job.environment = tiny_structures();
    ASSERT_THAT(job.crawl({web.url(), "--per-host", "4", "--max-pages", "5"}), Exits(0));
    Outcome outcome =
        run(with_fault(job.command({"resume", job.folder(), "--max-pages", "none"}), fault));
    // The seam's own line names the file too.
    const std::size_t announcement = outcome.err.find("faults: ");
    ASSERT_NE(announcement, std::string::npos) << outcome;
    outcome.err.erase(announcement, outcome.err.find('\n', announcement) - announcement);
    EXPECT_THAT(outcome, AllOf(Exits(1), Says(fault.match)));
    ASSERT_THAT(job.resume({"--max-pages", "none"}), Exits(0));
    EXPECT_TRUE(job.holds_exactly(web.urls()));
  }
}

TEST(FailedWrite, IsForestalledWhenTheDiskIsNearlyFull) {
  const Web web({.pages = 150, .latency = 10ms});
  Job job;
  Command command = with_fault(job.crawl_command({web.url()}), {});
  command.environment["FAULTS_FREE_BYTES"] = "1000000";
  EXPECT_THAT(run(command), AllOf(Exits(1), AnyOf(Says("space"), Says("disk"))));
  ASSERT_THAT(job.crawl({web.url()}), Exits(0));
  EXPECT_TRUE(job.holds_exactly(web.urls()));
}

// What a file of eight dots holds after a fault strikes dd as it writes "aabbccdd" in pairs.
std::string left_by(const Fault& fault, const std::string& output, const std::string& conversion) {
  const ScratchFolder folder;
  write_file(folder / "old", "........");
  run(with_fault({.words = {"/bin/dd", "bs=2", "of=" + output, "conv=" + conversion},
                  .folder = folder.path(),
                  .input = "aabbccdd"},
                 fault));
  return fs::exists(folder / output) ? read_file(folder / output) : "no file";
}

TEST(FaultSeam, LeavesWhatEachFaultWould) {
  EXPECT_EQ(left_by({"kill", "write", 3}, "old", "notrunc"), "aabb....");
  EXPECT_EQ(left_by({"torn", "write", 3}, "old", "notrunc"), "aabbc...");
  EXPECT_EQ(left_by({"enospc", "write", 2}, "old", "notrunc"), "aa......");
  EXPECT_EQ(left_by({"power", "sync", 1}, "old", "fsync"), "........");
  EXPECT_EQ(left_by({"power", "sync", 1}, "new", "fsync"), "no file");
  EXPECT_THAT(left_by({"power-some", "sync", 1, 2}, "old", "notrunc,fsync"),
              AllOf(MatchesRegex("[a.]{2}[b.]{2}[c.]{2}[d.]{2}"), Ne("........"), Ne("aabbccdd")));
}

}  // namespace
}  // namespace e2e
