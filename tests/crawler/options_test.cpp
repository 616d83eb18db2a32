#include "crawler/job/options.h"

#include <gmock/gmock.h>

#include "crawler/job/budget.h"
#include "crawler/job/config.h"
#include "crawler/job/seeds.h"
#include "crawler/job/usage_error.h"
#include "crawler/job/values.h"
#include "tests/support/files.h"

namespace crawler {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

const std::filesystem::path source_folder = BLOOMCRAWL_SOURCE_FOLDER;

TEST(Values, SizesAndTimesReadAsPeopleTypeThem) {
  EXPECT_EQ(parse_size("64M"), 64 << 20);
  EXPECT_EQ(parse_size("2GiB"), int64_t{2} << 30);
  EXPECT_EQ(parse_size("1.5 kb"), 1536);
  EXPECT_EQ(parse_time("0.25"), 250ms);
  EXPECT_EQ(parse_time("250ms"), 250ms);
  EXPECT_EQ(parse_time("2H"), 2h);
  for (const char* bad : {"", "-1", "nan", "inf", "1,5", "1e99", "5 parsecs"}) {
    EXPECT_THROW(parse_size(bad), std::invalid_argument) << bad;
    EXPECT_THROW(parse_time(bad), std::invalid_argument) << bad;
  }
}

TEST(Config, EveryExampleLoads) {
  const auto load = [](const char* name) {
    const Arguments arguments = read_config(source_folder / "configs" / name);
    EXPECT_TRUE(first_seed(seeds_of(arguments))) << name;
    return make_settings(arguments, {});
  };
  EXPECT_EQ(load("site.toml").max_pages, 10'000);
  EXPECT_EQ(load("archive.toml").hosts.at("docs.example.org").delay, 250ms);
  EXPECT_EQ(load("broad.toml").blocklist, source_folder / "configs/broad-blocklist.txt");
}

TEST(Config, AMistakeNamesTheLineAndTheNearestName) {
  const tests::ScratchFolder folder;
  const auto loading = [&](const char* text) {
    tests::write_file(folder / "job.toml", text);
    return [&] { make_settings(read_config(folder / "job.toml"), {}); };
  };
  const auto complains = [](const char* place, const char* advice) {
    return ThrowsMessage<UsageError>(AllOf(HasSubstr(place), HasSubstr(advice)));
  };
  EXPECT_THAT(loading("\nMax_Pages = 3"), complains("job.toml:2", "\"max-pages\""));
  EXPECT_THAT(loading("depth = 3"), complains("job.toml:1", "\"max-depth\""));
  EXPECT_THAT(loading("scope = 'domian'"), complains("job.toml:1", "\"domain\""));
  EXPECT_THAT(loading("delay = [1, 2]"), complains("job.toml:1", "one string"));
  EXPECT_THAT(loading("[hosts.a.test]\ndelay = 1"), complains("job.toml:1", "quotes"));
  EXPECT_THAT(loading("[hosts.'a.test']\nscope = 'any'"), complains("job.toml:2", "above"));
}

TEST(Options, DefaultsAreStoredAndSecretsAreNot) {
  const Arguments arguments = {{"header", {{"X-Key: 1"}}},
                               {"proxy", {{"http://u:p@proxy.test"}}},
                               {"delay", {{"1s"}}},
                               {"out", {{"job"}}},
                               {"per-host", {{"2"}}}};
  const StoredArguments stored = arguments_to_store(arguments);
  EXPECT_EQ(stored.at("per-host"), std::vector<std::string>{"2"});
  EXPECT_EQ(stored.at("delay"), std::vector<std::string>{"1s"});
  EXPECT_EQ(stored.at("timeout"), std::vector<std::string>{"30s"});
  for (const char* absent : {"header", "proxy", "out", "user-agent"})
    EXPECT_FALSE(stored.contains(absent)) << absent;
}

TEST(Options, EachIsInTheReference) {
  const std::string reference = tests::read_file(source_folder / "docs/options.md");
  for (const Option& option : job_options()) {
    EXPECT_THAT(reference, HasSubstr("`--" + std::string(option.parameter.name)));
  }
}

TEST(Budget, ItsSharesNeverAddUpToMoreThanTheMemory) {
  // A new share must be added here, or this does not compile.
  const auto total_of = [](const Budget& budget) {
    const auto& [threads, large_page_threads, connections, kept_connections, filter, cache,
                 recent_links, memtables, payloads, database, paging, arrivals, journal, windows,
                 hosts, robots, cookies, walls, names, tls_sessions, scope, blocklist, bodies,
                 comparisons, sent_links, parcels, fixed, transfers, kept_bytes, limit] = budget;
    // Comparisons borrow half of the 24 MiB of each thread for large pages, which `fixed` has.
    const size_t borrowed = static_cast<size_t>(large_page_threads) * (12 << 20);
    return filter + cache + recent_links + memtables + payloads + database + paging + tls_sessions +
           arrivals + 2 * journal + windows + hosts + robots + cookies + walls + names + scope +
           2 * blocklist + bodies + comparisons - borrowed + sent_links + parcels + fixed +
           transfers;
  };
  for (const char* memory : {"64M", "128M", "512M", "64G"}) {
    for (const auto& [job, pass] :
         {std::pair("", PassKind::first), {"", PassKind::recrawl}, {"j", PassKind::first}}) {
      const Settings settings = make_settings({{"memory", {{memory}}}, {"job", {{job}}}}, {});
      const Budget budget = divide_memory(settings, {.cores = 64, .open_files = 1 << 20}, pass);
      EXPECT_LE(total_of(budget), settings.memory) << memory;
      EXPECT_GE(total_of(budget), settings.memory / 4 * 3) << memory;
      EXPECT_GE(settings.memory, least_memory(budget.threads)) << memory;
      EXPECT_GE(budget.connections, 32) << memory;
    }
  }
}

TEST(Budget, ConnectionsStayWithinTheOpenFileLimit) {
  const Settings settings = make_settings({}, {});
  EXPECT_EQ(divide_memory(settings, {.cores = 2, .open_files = 1 << 20}).connections, 1000);
  EXPECT_LE(divide_memory(settings, {.cores = 2, .open_files = 256}).connections, 256 / 3);
}

TEST(Printable, LetsNoControlCharacterThrough) {
  EXPECT_EQ(printable("a\x1b[2J\xc2\x9b\xff\né"), "a\uFFFD[2J\uFFFD\uFFFD\uFFFDé");
  EXPECT_EQ(without_password("htp://me:hunter2@a.test/"), "htp://me:***@a.test/");
  EXPECT_EQ(without_password("http://a.test/@me"), "http://a.test/@me");
}

}  // namespace
}  // namespace crawler
