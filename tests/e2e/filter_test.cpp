#include <fmt/format.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "tests/e2e/fed.h"
#include "tests/e2e/tool.h"

namespace e2e {
namespace {

namespace fs = std::filesystem;

std::string lines_of(const Strings& items) {
  return fmt::format("{}\n", fmt::join(items, "\n"));
}

class Filter : public Tool {
 protected:
  Filter() : Tool("filter") {}
  nlohmann::json report(const Arguments& arguments) const {
    return nlohmann::json::parse(output(arguments + Arguments{"--json"}));
  }
  void reserve(const Arguments& more = {}) const {
    output(Arguments{"reserve", "f", "--capacity", "3", "--error-rate", "1e-12"} + more);
  }
};

TEST_F(Filter, PlanGivesTheSizeThatReserveTakesBesideTheTextbooks) {
  const auto plan = report({"plan", "--capacity", "1,000,000", "--error-rate", "1%"});
  EXPECT_EQ(plan["textbook_bits"], 9'585'059);
  EXPECT_EQ(plan["textbook_probes"], 7);
  output({"reserve", "fixed", "--capacity", "1M", "--no-grow"});
  output({"reserve", "growing", "--capacity", "1e6"});
  EXPECT_EQ(report({"info", "fixed"})["bytes"], plan["bytes"]);
  EXPECT_EQ(report({"info", "growing"})["bytes"], plan["bytes_if_growing"]);
}

TEST_F(Filter, NamesWhatIsWrongWithItsArguments) {
  for (const char* capacity : {"0", "1.5", "1,5M", "-3", "1e99", "many"}) {
    EXPECT_THAT(run(command({"plan", "--capacity", capacity})), AllOf(Exits(2), Says("--capacity")))
        << capacity;
  }
  for (const char* rate : {"0", "1", "nan", "0,01"}) {
    EXPECT_THAT(run(command({"plan", "--capacity", "9", "--error-rate", rate})),
                AllOf(Exits(2), Says("--error-rate")));
  }
  EXPECT_THAT(run(command({"reserve", "f"})), AllOf(Exits(2), Says("--capacity")));
  EXPECT_THAT(run(command({"reserve", "f", "--capacity", "1e15"})),
              AllOf(Exits(2), Says("memory")));
  EXPECT_THAT(run(command({"exist"})), AllOf(Exits(2), Says("did you mean exists")));
  EXPECT_THAT(run(command({"add", "f", "a"})), AllOf(Exits(1), Says("filter reserve")));
  EXPECT_TRUE(fs::is_empty(job.scratch()));
}

TEST_F(Filter, AddsAndFindsArgumentsAndLinesAlikeAndGrows) {
  reserve();
  EXPECT_EQ(output({"add", "f", "a", "b", "a", "--", "-c", "info", "[x,y]"}), "1\n1\n0\n1\n1\n1\n");
  EXPECT_EQ(output({"add", "f"},
                   "\xEF\xBB\xBF"
                   "a\r\n-c\r\n\r\n[x,y]\nd"),
            "0\n0\n1\n0\n1\n");
  EXPECT_EQ(output({"exists", "f", "d", "e", ""}), "1\n0\n1\n");
  const auto info = report({"info", "f"});
  EXPECT_EQ(info["items"], 7);
  EXPECT_EQ(info["capacity"], 9);
  EXPECT_EQ(info["layers"], 2);
  EXPECT_LT(info["estimated_error"], 1e-12);
}

TEST_F(Filter, TakesAnyBytesWhenRaw) {
  reserve();
  EXPECT_EQ(output({"add", "f", "--raw"}, "\xFF\xFEx\na\rb\r\n"), "1\n1\n");
  EXPECT_EQ(output({"exists", "f", "\xFF\xFEx", "a\rb\r", "a"}), "1\n1\n0\n");
}

TEST_F(Filter, SavesAndLetsOthersWriteWhileNobodyReadsItsAnswers) {
  reserve();
  Command blocked = command({"add", "f"}, lines_of(numbered("", 200'000)));
  blocked.words =
      Arguments{"/bin/sh", "-c", "mkfifo out && exec \"$@\" 1<>out", "sh"} + blocked.words;
  Process adder(blocked);
  ASSERT_TRUE(eventually([&] { return report({"info", "f"})["items"] > 0; }));
  EXPECT_EQ(output({"add", "f", "0", "other"}), "0\n1\n");
  adder.signal(SIGTERM);
  EXPECT_THAT(adder.wait(), Exits(143));
}

TEST_F(Filter, ThatMayNotGrowKeepsWhatItAnswered) {
  reserve({"--no-grow"});
  EXPECT_THAT(run(command({"add", "f", "a", "b", "c", "a", "d", "b"})),
              AllOf(Exits(1), Says("full"), Field(&Outcome::out, "1\n1\n1\n0\n")));
  EXPECT_EQ(output({"exists", "f", "c", "d"}), "1\n0\n");
}

TEST_F(Filter, NeverOverwritesOrTrustsAnotherFile) {
  job.file("f", "my notes");
  EXPECT_THAT(run(command({"reserve", "f", "--capacity", "9"})), AllOf(Exits(1), Says("exists")));
  EXPECT_THAT(run(command({"add", "f", "a"})), AllOf(Exits(1), Says("not a filter")));
  EXPECT_EQ(read_file(job.scratch() / "f"), "my notes");
}

TEST_F(Filter, KeepsItsPermissionsAndLinks) {
  reserve();
  fs::permissions(job.scratch() / "f", fs::perms{0600});
  fs::create_symlink("f", job.scratch() / "link");
  output({"add", "link", "a"});
  EXPECT_EQ(output({"exists", "f", "a"}), "1\n");
  EXPECT_EQ(fs::status(job.scratch() / "f").permissions(), fs::perms{0600});
}

TEST_F(Filter, LosesNothingToManyWritersAtOnce) {
  reserve();
  std::vector<std::unique_ptr<Process>> writers(6);
  Strings all = numbered("shared", 5000);
  for (size_t i = 0; i < writers.size(); ++i) {
    const Strings own = numbered(fmt::format("own{}-", i), 5000);
    writers[i] =
        std::make_unique<Process>(command({"add", "f"}, lines_of(own + numbered("shared", 5000))));
    all = all + own;
  }
  std::string answers;
  for (const auto& writer : writers) answers += writer->wait().out;
  EXPECT_EQ(std::count(answers.begin(), answers.end(), '1'), all.size());
  EXPECT_EQ(output({"exists", "f"}, lines_of(all)), lines_of(Strings(all.size(), "1")));
}

TEST_F(Filter, IsSharedByCommandsOnSlowPipes) {
  reserve();
  Fed adder(command({"add", "f"}));
  Fed asker(command({"exists", "f"}));
  asker.write("b\n");
  ASSERT_TRUE(asker.prints("0\n"));
  adder.write("a\n");
  ASSERT_TRUE(adder.prints("1\n"));
  EXPECT_EQ(output({"add", "f", "a", "b"}), "0\n1\n");
  adder.write("b\nc\n");
  ASSERT_TRUE(adder.prints("1\n0\n1\n"));
  EXPECT_THAT(adder.end_with(SIGINT), Exits(130));
  asker.write("c\n");
  EXPECT_TRUE(asker.prints("0\n1\n"));
}

TEST_F(Filter, IsWholeAfterAFaultAtAnyStepOfASave) {
  reserve();
  output({"add", "f", "old"});
  for (const char* kind : {"torn", "power", "enospc"}) {
    for (uint64_t at = 1;; ++at) {
      const std::string item = fmt::format("{}{}", kind, at);
      const Outcome outcome = run(with_fault(command({"add", "f", item}), {kind, "", at}));
      const std::string answers = output({"exists", "f", "old", item});
      ASSERT_THAT(answers, outcome.out.empty() ? StartsWith("1\n") : StartsWith("1\n1\n")) << item;
      if (outcome.status == 0) {
        EXPECT_GT(at, 4);
        break;
      }
    }
  }
}

TEST_F(Filter, InfoDescribesAJobsSnapshot) {
  const Web web({.pages = 200});
  ASSERT_THAT(job.crawl({web.url()}), Exits(0));
  for (const char* path : {"job", "job/seen/snapshot"}) {
    const auto info = report({"info", path});
    EXPECT_EQ(info["items"], 201) << "the pages, and the guess at /sitemap.xml";
    EXPECT_THAT(info["fill"].get<double>(),
                DoubleNear(200 * 7 / (8 * info["bytes"].get<double>()), 1e-4));
  }
}

TEST(ApproximateCrawl, MissesAboutAsManyUrlsAsItSays) {
  constexpr int count = 150'000;
  Site site;
  site.on("/", page_linking(numbered("/", count)));
  Job job;
  EXPECT_THAT(
      job.crawl({site.url(), "--dedup", "approximate", "--error-rate", "0.05", "--max-depth", "0"}),
      AllOf(Exits(0), Says("pages expected")));
  const double expected =
      nlohmann::json::parse(run(job.command({"status", "job", "--json"})).out)["expected_missed"];
  EXPECT_THAT(expected, AllOf(Gt(100), Lt(0.05 * count)));
  EXPECT_NEAR(count + 1 - job.status().seen, expected, 0.2 * expected);
}

TEST(ApproximateCrawl, LosesNothingToKillsOrALostSnapshot) {
  const Web web({.pages = 600});
  Job job;
  const Arguments crawl = {web.url(), "--dedup", "approximate", "--error-rate", "1e-12"};
  ASSERT_THAT(job.crawl(crawl + Arguments{"--max-pages", "50"}), Exits(0));
  for (const char* match : {"filter", "crawl.db", ".warc"}) {
    const std::string limit = std::to_string(job.status().fetched + 100);
    EXPECT_THAT(run(with_fault(job.crawl_command(crawl + Arguments{"--max-pages", limit}),
                               {"power", match, 2})),
                Exits(-SIGKILL));
  }
  EXPECT_THAT(job.resume({"--max-pages", "500"}), AllOf(Exits(0), Not(Says("rebuilding"))));
  write_file(job.folder() / "seen/filter", "damage");
  EXPECT_THAT(job.verify(), Exits(1));
  EXPECT_THAT(job.resume({"--max-pages", "none"}), AllOf(Exits(0), Says("rebuilding")));
  EXPECT_TRUE(job.holds_exactly(web.urls()));
  EXPECT_THAT(job.why(web.urls().back()), Says("linked from"));
  EXPECT_THAT(run(job.command({"filter", "add", "job/seen/filter", "a"})), Exits(1));
}

TEST(ApproximateCrawl, StopsWhenItsFilterOutgrowsTheMemoryAndGoesOnWithMore) {
  Site site;
  site.on("/", page_linking(numbered("/", 120'000)));
  Job job;
  job.shrink("filter=1 memtables=1");
  EXPECT_THAT(job.crawl({site.url(), "--dedup", "approximate", "--error-rate", "1e-12",
                         "--max-depth", "0"}),
              AllOf(Exits(1), Says("larger --memory")));
  job.environment.clear();
  EXPECT_THAT(job.resume(), Exits(0));
  EXPECT_EQ(job.status().seen, 120'001);
}

TEST(ApproximateCrawl, OpensACookieGateAndKeepsItsSettings) {
  Site site;
  site.on("/", page_linking({"/gate"}));
  site.on("/gate", [](const Request& request) {
    return request.header("Cookie") == "in=1" ? page_linking({"/inside"}) : redirect("/set");
  });
  site.on("/set", redirect("/gate", {"Set-Cookie: in=1"}));
  Job job;
  EXPECT_THAT(job.crawl({site.url(), "--error-rate", "0.1"}),
              AllOf(Exits(2), Says("--dedup approximate")));
  ASSERT_THAT(job.crawl({site.url(), "--dedup", "approximate"}), Exits(0));
  EXPECT_THAT(site.journal().targets(), Contains("/inside"));
  EXPECT_THAT(job.resume({"--dedup", "exact"}), AllOf(Exits(2), Says("cannot change")));
  EXPECT_THAT(job.resume({"--error-rate", "0.1"}), AllOf(Exits(2), Says("cannot change")));
}

}  // namespace
}  // namespace e2e
