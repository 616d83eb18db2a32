// What earlier versions stored must open, whole. tests/formats has a sample from each.
#include "tests/e2e/job.h"

namespace e2e {
namespace {

namespace fs = std::filesystem;

std::string lines_up_to(int last, int first = 1) {
  std::string lines;
  for (int number = first; number <= last; ++number) lines += std::to_string(number) + "\n";
  return lines;
}

class Formats : public TestWithParam<int> {
 protected:
  void SetUp() override {
    const std::string sample =
        SOURCE_FOLDER "/tests/formats/version-" + std::to_string(GetParam()) + ".tar.gz";
    ASSERT_THAT(run({{CMAKE_PROGRAM, "-E", "tar", "xf", sample}, {}, job.scratch()}), Exits(0));
    for (std::uint64_t page = 0; page < 40; ++page) {
      urls.push_back("http://formats.localhost" + page_target(page));
    }
    std::sort(urls.begin(), urls.end());
  }

  Outcome go_on(const std::string& command, const std::string& sample) const {
    fs::remove_all(job.folder());
    fs::rename(job.scratch() / sample, job.folder());
    EXPECT_THAT(job.verify(), Exits(0));
    return run(
        job.command({command, "job", "--proxy", web.url(), "--delay", "0", "--max-pages", "none"}));
  }
  std::string output(const Arguments& arguments, std::string input) const {
    Command command = job.command(arguments);
    command.input = std::move(input);
    return run(command).out;
  }

  const Web web{{.pages = 40}};
  Job job;
  Strings urls;
};

TEST_P(Formats, AStoppedJobGoesOnWithItsOwnSeenSetAndSettings) {
  for (const char* sample : {"stopped", "approximate"}) {
    const size_t before = web.journal().targets().size();
    EXPECT_THAT(go_on("resume", sample), AllOf(Exits(0), Not(Says("rebuilding")))) << sample;
    EXPECT_TRUE(job.holds_exactly(urls)) << sample;
    EXPECT_EQ(web.journal().targets().size() - before, 30) << sample;
  }
}

TEST_P(Formats, AKilledJobGoesOn) {
  EXPECT_THAT(go_on("resume", "killed"), AllOf(Exits(0), Not(Says("rebuilding"))));
  EXPECT_TRUE(job.holds_exactly(urls));
  EXPECT_THAT(web.journal().targets(), Not(Contains("/")));
}

TEST_P(Formats, ARecrawlKnowsWhatIsStored) {
  EXPECT_THAT(go_on("recrawl", "complete"), Exits(0));
  EXPECT_EQ(job.status().revisits, 40);
  EXPECT_THAT(run(job.command({"export", "job", "--format", "text"})), Says("Wrote 40 pages"));
}

TEST_P(Formats, AreReadWithoutBeingChanged) {
  const fs::path database = job.scratch() / "complete/crawl.db";
  const std::string before = read_file(database);
  EXPECT_THAT(run(job.command({"status", "complete"})), Says("complete: complete"));
  EXPECT_THAT(output({"export", "complete"}, ""), Contains('\n').Times(40));
  EXPECT_THAT(run(job.command({"export", "complete", "--format", "left-out"})), Exits(0));
  EXPECT_THAT(run(job.command({"why", "complete", urls[1]})), Says("status 200"));
  EXPECT_THAT(run(job.command({"report", "complete"})), Exits(0));
  EXPECT_TRUE(read_file(database) == before);
}

TEST_P(Formats, AMigrationSurvivesABlowAtEveryWrite) {
  for (const char* kind : {"kill", "power", "enospc"}) {
    // The first writes of a resume are the migration's.
    for (std::uint64_t at = 1; at <= 40; at += 3) {
      fs::remove_all(job.folder());
      fs::copy(job.scratch() / "complete", job.folder(), fs::copy_options::recursive);
      const Command resume = job.command({"resume", "job", "--proxy", web.url()});
      ASSERT_THAT(run(with_fault(resume, {.kind = kind, .match = "crawl.db", .at = at})),
                  Says("faults: "))
          << kind << at;
      ASSERT_THAT(run(resume), Exits(0)) << kind << at;
      ASSERT_TRUE(job.holds_exactly(urls)) << kind << at;
    }
  }
}

TEST_P(Formats, AFilterAndAStateKnowTheirItemsAndNoOthers) {
  const auto count = [](const std::string& answers) {
    return std::count(answers.begin(), answers.end(), '1');
  };
  EXPECT_EQ(count(output({"filter", "exists", "filter"}, lines_up_to(300))), 300);
  EXPECT_EQ(count(output({"filter", "add", "filter"}, lines_up_to(1000))), 700);
  EXPECT_EQ(output({"dedup", "--state", "state"}, lines_up_to(310)), lines_up_to(310, 301));
}

INSTANTIATE_TEST_SUITE_P(Version, Formats, Values(1), PrintToStringParamName());

}  // namespace
}  // namespace e2e
