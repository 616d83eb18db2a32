// What earlier versions stored must open, whole. tests/formats has a sample from each.
#include "storage/crawl_reader.h"
#include "tests/e2e/json_lines.h"
#include "tests/support/redis_server.h"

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

  // The sample's own release wrote SAMPLE.jsonl. Later releases may add keys to its rows.
  void expect_the_same_rows(const std::string& folder, const std::string& sample) const {
    const std::vector<json> old_rows = json_lines(read_file(job.scratch() / (sample + ".jsonl")));
    const std::vector<json> rows = json_lines(output({"export", folder}, ""));
    ASSERT_THAT(old_rows, Not(IsEmpty())) << sample;
    ASSERT_EQ(rows.size(), old_rows.size()) << sample;
    for (size_t i = 0; i < rows.size(); ++i) {
      for (const auto& [key, value] : old_rows[i].items())
        ASSERT_EQ(rows[i][key], value) << sample << key;
    }
  }
  // The first column of each row.
  Strings ask(const std::string& folder, const char* sql) const {
    storage::Connection database(job.scratch() / folder / "crawl.db",
                                 storage::Connection::Access::read);
    Strings values;
    for (storage::Query found = database.query(sql); found.next();)
      values.emplace_back(found.text(0));
    return values;
  }
  // Resumes without fetching anything.
  Command migration(const std::string& folder) const {
    return job.command({"resume", folder, "--max-pages", "1"});
  }

  const Web web{{.hosts = 6, .pages = 40}};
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

TEST_P(Formats, ARecrawlThatWasCutShortGoesOn) {
  EXPECT_THAT(go_on("resume", "recrawled"),
              AllOf(Exits(0), Says("0 new, 0 changed, 40 unchanged")));
  EXPECT_EQ(web.journal().targets().size(), 15U);
}

TEST_P(Formats, TheWorkersOfAClusterGoOnWithANewRedis) {
  const RedisServer redis;
  const auto resume = [&](const char* folder) {
    expect_the_same_rows(folder, folder);
    return job.command(
        {"resume", folder, "--cluster", redis.url(), "--proxy", web.url(), "--max-pages", "none"});
  };
  const Command second = resume("j-b");
  const size_t before = json_lines(output({"export", "j-a", "j-b"}, "")).size();
  Process first(resume("j-a"));
  EXPECT_THAT(run(second), Exits(0));
  EXPECT_THAT(first.wait(), Exits(0));

  Strings all;
  for (std::uint32_t page = 0; page < 240; ++page)
    all.push_back("http://" + host_address(page / 40) + page_target(page % 40));
  std::ranges::sort(all);
  EXPECT_TRUE(same_lists(column(json_lines(output({"export", "j-a", "j-b"}, "")), "url"), all));
  EXPECT_EQ(web.journal().targets().size(), 240 - before);
  EXPECT_THAT(run(job.command({"verify", "j-a", "j-b"})), Exits(0));
}

TEST_P(Formats, ExportTheSameRowsBeforeAndAfterTheirMigration) {
  for (const char* sample :
       {"stopped", "approximate", "complete", "recrawled", "killed", "refused", "forbidden"}) {
    expect_the_same_rows(sample, sample);
    ASSERT_THAT(run(migration(sample)), AllOf(Exits(0), Says("migrating the job"))) << sample;
    expect_the_same_rows(sample, sample);
    EXPECT_THAT(run(job.command({"verify", sample})), Exits(0)) << sample;
  }
}

TEST_P(Formats, AReaderGoesOnWhileAResumeMigratesTheJob) {
  storage::CrawlReader reader(job.scratch() / "stopped/crawl.db");
  const storage::UrlRow last = reader.url(reader.counters()[storage::Counter::seen]).value();
  const auto expect_answers = [&] {
    EXPECT_TRUE(reader.is_queued(last));
    EXPECT_FALSE(reader.has_failed_tries());
    EXPECT_TRUE(reader.find<storage::RobotsFile>(std::string("http://formats.localhost")));
  };
  expect_answers();
  ASSERT_THAT(run(migration("stopped")), Exits(0));
  expect_answers();
}

TEST_P(Formats, KeepTheirReasonsAndRobotsFiles) {
  const std::string origin = json_lines(read_file(job.scratch() / "forbidden.jsonl")).at(0)["url"];
  for (const bool is_migrated : {false, true}) {
    EXPECT_THAT(output({"export", "forbidden", "--format", "left-out"}, ""),
                HasSubstr(R"("reason":"robots")"));
    EXPECT_THAT(output({"why", "forbidden", origin + "drafts/new"}, ""),
                HasSubstr("robots.txt forbids it"));
    if (!is_migrated) {
      ASSERT_THAT(run(migration("forbidden")), Exits(0));
    }
  }
  ASSERT_THAT(run(migration("refused")), Exits(0));
  EXPECT_THAT(
      ask("refused",
          "SELECT reason FROM results WHERE error NOT NULL UNION SELECT reason FROM failed_tries"),
      ElementsAre("3"));
}

TEST_P(Formats, GetTheTablesOfANewJobAndKeepTheColumnsOfTheirViews) {
  const char* const views =
      "SELECT s.name || '.' || c.name FROM sqlite_schema s, pragma_table_info(s.name) c WHERE "
      "s.name IN ('known_urls', 'pages', 'queued', 'skipped') ORDER BY s.name, c.cid";
  const char* const everything =
      "SELECT s.name || ' ' || coalesce(c.name || ' ' || c.type || c.pk, '') FROM sqlite_schema s "
      "LEFT JOIN pragma_table_info(s.name) c ORDER BY 1";
  const Strings before = ask("complete", views);
  ASSERT_THAT(run(migration("complete")), Exits(0));
  ASSERT_THAT(job.crawl({web.url(), "--max-pages", "1"}), Exits(0));
  EXPECT_THAT(ask("complete", views), AllOf(Not(IsEmpty()), Eq(before)));
  EXPECT_EQ(ask("complete", everything), ask("job", everything));
  EXPECT_THAT(
      ask("complete", "SELECT value ->> '$.timeout[0]' FROM properties WHERE name = 'settings'"),
      ElementsAre("30s"));
}

TEST_P(Formats, AMigrationSurvivesABlowAtEveryWrite) {
  for (const char* kind : {"kill", "power", "enospc"}) {
    // The first writes of a resume are the migration's. They go on until it has raised the version.
    bool is_migrated = false;
    for (std::uint64_t at = 1; !is_migrated; at += 3) {
      fs::remove_all(job.folder());
      fs::copy(job.scratch() / "forbidden", job.folder(), fs::copy_options::recursive);
      SCOPED_TRACE(kind + std::to_string(at));
      ASSERT_THAT(run(with_fault(migration("job"), {.kind = kind, .match = "crawl.db", .at = at})),
                  Says("faults: "));
      is_migrated = ask("job", "PRAGMA user_version").at(0) != std::to_string(GetParam());
      expect_the_same_rows("job", "forbidden");
      ASSERT_THAT(run(migration("job")), Exits(0));
      expect_the_same_rows("job", "forbidden");
      ASSERT_THAT(ask("job", "SELECT file FROM robots"),
                  ElementsAre("User-agent: *\nDisallow: /drafts/\n"));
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
