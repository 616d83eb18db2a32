// Stopping a job and going on with it: signals, outages, changed settings and damaged folders.
#include <csignal>

#include "tests/e2e/job.h"

namespace e2e {
namespace {

namespace fs = std::filesystem;

void flip_a_bit(const fs::path& path) {
  std::string bytes = read_file(path);
  bytes.at(bytes.size() / 2) ^= 4;
  write_file(path, bytes);
}

void cut_in_half(const fs::path& path) {
  fs::resize_file(path, fs::file_size(path) / 2);
}

// A crawl that has committed eleven pages and waits on four that never answer.
class Interrupted : public Test {
 protected:
  void SetUp() override {
    site_.on("/", page_linking(numbered("/quick", 10) + numbered("/stuck", 4)));
    for (const auto& target : numbered("/stuck", 4)) {
      site_.in_turn(target, {raw("", Ending::hang), text("at last")});
    }
    crawl_ = std::make_unique<Process>(job_.crawl_command(arguments_));
    ASSERT_TRUE(job_.reaches(11));
    ASSERT_TRUE(eventually([&] { return site_.journal().targets().size() == 15; }));
  }

  void expect_only_the_open_requests_were_repeated() {
    const Strings once = Strings{"/"} + numbered("/quick", 10) + numbered("/stuck", 4);
    EXPECT_THAT(site_.journal().targets(), UnorderedElementsAreArray(once + numbered("/stuck", 4)));
    EXPECT_TRUE(job_.holds_exactly(Strings{site_.url()} + numbered(site_.url("/quick"), 10) +
                                   numbered(site_.url("/stuck"), 4)));
  }

  Site site_;
  Job job_;
  const Arguments arguments_ = {site_.url(), "--per-host", "8", "--timeout", "600"};
  std::unique_ptr<Process> crawl_;
};

TEST_F(Interrupted, ByCtrlCSavesAndSaysHowToGoOn) {
  crawl_->signal(SIGINT);
  ASSERT_THAT(crawl_->wait(15s), AllOf(Exits(130), Says("To go on: bloomcrawl resume")));
  EXPECT_EQ(job_.status().state, "stopped");
  EXPECT_EQ(job_.status().failed, 0);
  ASSERT_THAT(job_.resume(), Exits(0));
  expect_only_the_open_requests_were_repeated();
}

TEST_F(Interrupted, BySigtermGoesOnWithTheSameCommand) {
  crawl_->signal(SIGTERM);
  ASSERT_THAT(crawl_->wait(15s), Exits(143));
  ASSERT_THAT(job_.crawl(arguments_), Exits(0));
  expect_only_the_open_requests_were_repeated();
}

TEST_F(Interrupted, ByASecondSignalIsJustAsSafe) {
  crawl_->signal(SIGINT);
  crawl_->signal(SIGTERM);
  ASSERT_THAT(crawl_->wait(15s), AnyOf(Exits(130), Exits(143), Exits(-SIGINT), Exits(-SIGTERM)));
  ASSERT_THAT(job_.resume(), Exits(0));
  expect_only_the_open_requests_were_repeated();
}

TEST_F(Interrupted, ByAKillLosesNothing) {
  crawl_->signal(SIGKILL);
  crawl_->wait();
  ASSERT_THAT(job_.resume(), Exits(0));
  expect_only_the_open_requests_were_repeated();
}

TEST_F(Interrupted, NotByASecondProcessWhichIsRefused) {
  EXPECT_THAT(job_.resume(), AllOf(Exits(1), Says(job_.folder())));
  EXPECT_THAT(job_.crawl(arguments_), Exits(1));
  EXPECT_TRUE(crawl_->running());
  EXPECT_THAT(site_.journal().targets(), SizeIs(15));
}

TEST(Outage, IsWaitedOutWithoutBurningTheQueue) {
  Web web({.pages = 150, .latency = 10ms});
  Job job;
  Process crawl(job.crawl_command({web.url(), "--retries", "1"}));
  ASSERT_TRUE(eventually([&] { return web.journal().size() > 20; }));
  web.stop();
  std::this_thread::sleep_for(3500ms);  // longer than the retries of one URL last
  web.start();
  ASSERT_THAT(crawl.wait(), Exits(0));
  EXPECT_TRUE(job.holds_exactly(web.urls()));
}

TEST(Outage, ThatLastsLeavesTheUrlsForAResume) {
  Web web({.pages = 10});
  web.stop();
  Job job;
  EXPECT_THAT(job.crawl({web.url(), web.url("/p/1"), "--retries", "1"}),
              AllOf(Exits(1), Says(web.host())));
  EXPECT_EQ(job.status().state, "stopped");
  EXPECT_EQ(job.status().queued, 2);
  EXPECT_NE(job.page(web.url()).error, "");

  web.start();
  ASSERT_THAT(job.resume(), Exits(0));
  EXPECT_TRUE(job.holds_exactly(web.urls()));
}

TEST(Resume, QueuesFailedUrlsAgainOnlyWhenAsked) {
  Site site;
  site.on("/", page_linking({"/flaky"}));
  site.on("/flaky", raw("", Ending::reset));
  Job job;
  ASSERT_THAT(job.crawl({site.url(), "--retries", "0"}), Exits(0));
  site.on("/flaky", page_linking({"/behind"}));
  ASSERT_THAT(job.resume(), Exits(0));
  EXPECT_EQ(job.status().failed, 1);

  ASSERT_THAT(job.resume({"--retry-failed"}), Exits(0));
  EXPECT_EQ(job.status().failed, 0);
  EXPECT_TRUE(job.holds_exactly({site.url(), site.url("/behind"), site.url("/flaky")}));
}

TEST(Resume, TakesMoreSeeds) {
  const Web first({.pages = 10});
  const Web second({.pages = 10}, {.address = "127.0.0.2"});
  Job job;
  ASSERT_THAT(job.crawl({first.url()}), Exits(0));
  ASSERT_THAT(job.resume({second.url(), first.url()}), Exits(0));
  EXPECT_TRUE(job.holds_exactly(first.urls() + second.urls()));
}

TEST(Resume, AppliesANewExclusionToWhatIsQueuedAndKeepsTheOtherSettings) {
  Site site;
  site.on("/", page_linking({"/keep", "/drop"}));
  Job job;
  ASSERT_THAT(job.crawl({site.url(), "--max-pages", "1", "--user-agent", "Kept"}), Exits(0));
  ASSERT_THAT(job.resume({"--max-pages", "none", "--exclude", "drop"}), Exits(0));
  EXPECT_THAT(site.journal().targets(), ElementsAre("/", "/keep"));
  EXPECT_EQ(site.journal().requests_for("/keep").at(0).header("User-Agent"), "Kept");
  EXPECT_EQ(job.status().skipped, 2) << "that, and the guess at /sitemap.xml";
}

TEST(Resume, SaysWhenAChangeCannotBeHonoured) {
  const Web web({.pages = 10});
  Job job;
  ASSERT_THAT(job.crawl({web.url(), "--exclude", "/p/2", "--max-pages", "3"}), Exits(0));
  // Links that a rule left out are kept, but a page's assets were never looked for.
  const auto warns = Says("to the pages that have been read takes a recrawl");
  EXPECT_THAT(job.resume({"--scope", "any"}),
              AllOf(Says("--scope is now any (was host)"), Not(warns)));
  EXPECT_THAT(job.resume({"--assets"}), warns);
}

TEST(Resume, ThatCannotStartLeavesAFinishedJobFinished) {
  const Web web({.pages = 3});
  Job job;
  ASSERT_THAT(job.crawl({web.url()}), Exits(0));
  ASSERT_THAT(job.resume({"--cacert", job.file("junk.pem", "junk")}), Exits(1));
  EXPECT_THAT(run(job.command({"recrawl", "job", "--cacert", ""})),
              AllOf(Exits(0), Says("Pass 2 begins")));
}

TEST(Resume, GoesOnFromAMillionQueuedInTheLeastMemory) {
  const Web web({.pages = 1'000'001, .children = 5000, .other_links = 0});
  Job job;
  ASSERT_THAT(job.crawl({web.url(), "--memory", "64M", "--max-pages", "200"}), Exits(0));
  EXPECT_EQ(job.status().queued, 1'000'001 - 200);
  ASSERT_THAT(job.resume({"--max-pages", "300"}), Exits(0));
  EXPECT_EQ(job.status().queued, 1'000'001 - 300);
  Strings first_pages = numbered("/p/", 300);
  first_pages[0] = "/";
  EXPECT_THAT(web.journal().targets(), UnorderedElementsAreArray(first_pages));
}

TEST(Resume, WorksInAFolderThatWasMoved) {
  const Web web({.pages = 50});
  Job before;
  Job after;
  ASSERT_THAT(before.crawl({web.url(), "--max-pages", "20"}), Exits(0));
  fs::rename(before.folder(), after.folder());
  ASSERT_THAT(after.resume({"--max-pages", "none"}), Exits(0));
  EXPECT_TRUE(after.holds_exactly(web.urls()));
}

TEST(Folder, ThatIsNotAJobIsLeftUntouched) {
  const Site site;
  Job job;
  job.file("job/thesis.txt", "years of work");
  const auto refused = AllOf(AnyOf(Exits(1), Exits(2)), Says(job.folder()));
  EXPECT_THAT(job.crawl({site.url()}), refused);
  EXPECT_THAT(job.resume(), refused);
  EXPECT_THAT(job.verify(), refused);
  EXPECT_THAT(job.files("", ""), ElementsAre(job.folder() / "thesis.txt"));

  const std::string stranger = job.file("job/crawl.db", "somebody else's data");
  EXPECT_THAT(job.crawl({site.url()}), refused);
  EXPECT_EQ(read_file(stranger), "somebody else's data");
  EXPECT_THAT(job.files("", ""), SizeIs(2));
}

// A job that stopped half-way, with a snapshot and runs.
class Damage : public Test {
 protected:
  void SetUp() override { start(job_); }

  void start(Job& job) {
    job.environment = tiny_structures();
    ASSERT_THAT(job.crawl({web_.url(), "--per-host", "4", "--max-pages", "400"}), Exits(0));
    ASSERT_THAT(job.files("seen", ".run"), Not(IsEmpty()));
  }

  fs::path snapshot() const { return job_.folder() / "seen/snapshot"; }
  fs::path a_run() const { return job_.files("seen", ".run").back(); }
  fs::path warc() const { return job_.files("warc", ".warc.gz").at(0); }

  void expect_a_rebuild() {
    ASSERT_THAT(job_.resume({"--max-pages", "none"}), AllOf(Exits(0), Says("rebuil")));
    EXPECT_TRUE(job_.holds_exactly(web_.urls()));
  }

  const Web web_{{.pages = 1000, .children = 10, .page_bytes = 0}};
  Job job_;
};

TEST_F(Damage, NoneMeansNoRebuild) {
  EXPECT_THAT(job_.verify(), Exits(0));
  ASSERT_THAT(job_.resume({"--max-pages", "none"}), AllOf(Exits(0), Not(Says("rebuil"))));
  EXPECT_TRUE(job_.holds_exactly(web_.urls()));
}

TEST_F(Damage, AMissingSnapshotIsRebuilt) {
  fs::remove(snapshot());
  expect_a_rebuild();
}

TEST_F(Damage, ACutSnapshotIsRebuilt) {
  cut_in_half(snapshot());
  expect_a_rebuild();
}

TEST_F(Damage, AFlippedBitInTheSnapshotIsNoticed) {
  flip_a_bit(snapshot());
  expect_a_rebuild();
}

TEST_F(Damage, AnotherJobsSnapshotIsNotUsed) {
  Job other;
  start(other);
  fs::remove_all(job_.folder() / "seen");
  fs::copy(other.folder() / "seen", job_.folder() / "seen");
  expect_a_rebuild();
}

TEST_F(Damage, AMissingRunIsRebuilt) {
  fs::remove(a_run());
  expect_a_rebuild();
}

TEST_F(Damage, ACutRunIsRebuilt) {
  cut_in_half(a_run());
  expect_a_rebuild();
}

TEST_F(Damage, AFlippedBitInARunIsNoticed) {
  flip_a_bit(a_run());
  EXPECT_THAT(job_.verify(), AllOf(Exits(1), Says("a resume rebuilds the seen set")));
  expect_a_rebuild();
}

TEST_F(Damage, AnotherJobsRunIsNotUsed) {
  Job other;
  start(other);
  write_file(a_run(), read_file(other.files("seen", ".run").back()));
  expect_a_rebuild();
}

TEST_F(Damage, AWarcShorterThanCommittedIsAnErrorEveryTime) {
  cut_in_half(warc());
  const std::string left = read_file(warc());
  const auto refused = AllOf(Exits(1), Says(warc().filename()));
  EXPECT_THAT(job_.resume({"--max-pages", "none"}), refused);
  EXPECT_THAT(job_.resume({"--max-pages", "none"}), refused);
  EXPECT_THAT(job_.verify(), refused);
  EXPECT_TRUE(read_file(warc()) == left);
}

TEST_F(Damage, AFlippedBitInAWarcFailsVerify) {
  flip_a_bit(warc());
  EXPECT_THAT(job_.verify(), AllOf(Exits(1), Says(warc().filename())));
}

TEST_F(Damage, ANewerFormatIsRefusedByName) {
  ASSERT_THAT(job_.files("", "-wal"), Each(ResultOf(read_file, IsEmpty())));
  constexpr std::size_t last_byte_of_user_version = 63;
  std::string database = read_file(job_.folder() / "crawl.db");
  ASSERT_EQ(database.at(last_byte_of_user_version), 2);
  database[last_byte_of_user_version] = 77;
  write_file(job_.folder() / "crawl.db", database);
  EXPECT_THAT(job_.resume(), AllOf(Exits(1), Says("version"), Says("77")));
  EXPECT_TRUE(read_file(job_.folder() / "crawl.db") == database);
}

TEST(Resume, WithAnOlderDatabaseRemovesNoLaterWarc) {
  const Web web({.pages = 10});
  Job job;
  ASSERT_THAT(job.crawl({web.url(), "--max-pages", "3"}), Exits(0));
  const std::string older = read_file(job.folder() / "crawl.db");
  ASSERT_THAT(job.resume({"--max-pages", "none"}), Exits(0));
  write_file(job.folder() / "crawl.db", older);
  EXPECT_THAT(job.resume(), AllOf(Exits(1), Says("does not know")));
  EXPECT_THAT(job.files("warc", ".gz"), SizeIs(2));
}

}  // namespace
}  // namespace e2e
