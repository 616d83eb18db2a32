// The ways into a crawl, and the ways of seeing it: flags, configs, seed files, progress, exports.
#include <fmt/core.h>

#include <csignal>

#include "tests/e2e/job.h"
#include "tests/testweb/proxy.h"

namespace e2e {
namespace {

std::string utf16(std::string_view ascii) {
  std::string bytes = "\xFF\xFE";
  for (const char letter : ascii) bytes.append({letter, '\0'});
  return bytes;
}

TEST(Command, CrawlsTheDemoSiteAndSaysWhereTheResultsAre) {
  Job job;
  Command command = job.crawl_command({});
  command.words = Arguments{TESTWEB_PROGRAM, "demo", "--"} + command.words;
  const Outcome outcome = run(command);
  ASSERT_THAT(outcome, AllOf(Exits(0), Says(job.folder())));
  EXPECT_EQ(outcome.out, "");
  EXPECT_EQ(job.status().fetched, 32);  // with the redirect and the dead link
}

TEST(Command, NamesTheFolderAfterTheSeedOrTheConfig) {
  const Web web({.pages = 3});
  Job job;
  const std::string config = job.file("notes.toml", fmt::format("seeds = ['{}']\n", web.url()));
  ASSERT_THAT(run(job.command({"crawl", web.url(), "--delay", "0"})), Exits(0));
  ASSERT_THAT(run(job.command({"crawl", "--config", config, "--delay", "0"})), Exits(0));

  Strings folders;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(job.scratch())) {
    if (entry.path().filename() == "crawl.db") {
      folders.push_back(entry.path().parent_path().filename());
    }
  }
  EXPECT_THAT(folders, UnorderedElementsAre(HasSubstr("127.0.0.1"), HasSubstr("notes")));
}

TEST(Command, SaysThatAJobIsCompleteAndLeavesItAlone) {
  const Web web({.pages = 20});
  Job job;
  ASSERT_THAT(job.crawl({web.url()}), Exits(0));
  const std::size_t requests = web.journal().size();
  EXPECT_THAT(job.crawl({web.url()}), AllOf(Exits(0), Says("already complete")));
  EXPECT_EQ(web.journal().size(), requests);
  EXPECT_TRUE(job.holds_exactly(web.urls()));
}

TEST(Command, SaysHowToGoPastTheLimitThatEndedIt) {
  const Web web({.pages = 50});
  EXPECT_THAT(Job().crawl({web.url(), "--max-depth", "1"}).err, EndsWith("job --max-depth 2\n"));
  EXPECT_THAT(Job().crawl({web.url(), "--max-pages-per-host", "3"}).err,
              EndsWith("job --max-pages-per-host 6\n"));
}

TEST(Command, RefusesWrongUsageBeforeTouchingAnything) {
  const Site site;
  Job job;
  const std::vector<Arguments> mistakes = {
      {"--max-pgaes", "3"}, {"--max-pages", "many"}, {"--scope", "planet"},  {"--delay", "soon"},
      {"--exclude", "(a"},  {"--per-host", "0"},     {"--allow-net", "1/99"}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT(job.crawl(Arguments{site.url()} + mistake), AllOf(Exits(2), Says(mistake[0])));
  }
  EXPECT_THAT(job.crawl({site.url(), "--memory", "8M"}), AllOf(Exits(2), Says("64")));
  EXPECT_THAT(job.crawl({"ftp://" + site.host()}),
              AllOf(Exits(2), Says("is not an http or https URL")));
  EXPECT_THAT(job.crawl({}), Exits(2));
  EXPECT_FALSE(std::filesystem::exists(job.folder()));
  EXPECT_EQ(site.journal().size(), 0);
}

TEST(Command, SendsItsNameAndAContact) {
  const Site site;
  ASSERT_THAT(Job().crawl({site.url("/a"), "--contact", "https://me.test/bot"}), Exits(0));
  ASSERT_THAT(Job().crawl({site.url("/b"), "--user-agent", "Archivist/2"}), Exits(0));
  EXPECT_THAT(site.journal().requests_for("/a").at(0).header("User-Agent"),
              AllOf(StartsWith("bloomcrawl/"), HasSubstr("https://me.test/bot")));
  EXPECT_EQ(site.journal().requests_for("/b").at(0).header("User-Agent"), "Archivist/2");
}

TEST(Config, GivesWayToAFlag) {
  const Web web({.pages = 20});
  Job job;
  const std::string config = job.file(
      "job.toml",
      fmt::format("seeds = ['{}']\ndelay = 0\nmax-pages = 3\nuser-agent = 'Filed'\n", web.url()));
  ASSERT_THAT(job.crawl({"--config", config, "--max-pages", "5"}), Exits(0));
  EXPECT_EQ(job.status().fetched, 5);
  EXPECT_EQ(web.journal().requests().at(0).header("User-Agent"), "Filed");
}

TEST(Config, HasPathsRelativeToItselfAndMayComeFromWindows) {
  const Web web({.pages = 5});
  Job job;
  job.file("settings/seeds.txt", web.url() + "\n");
  const std::string config =
      job.file("settings/job.toml", "\xEF\xBB\xBFseeds = 'seeds.txt'\r\ndelay = '0ms'\r\n");
  ASSERT_THAT(job.crawl({"--config", config}), Exits(0));
  EXPECT_TRUE(job.holds_exactly(web.urls()));
}

TEST(Config, MistakesNameTheFileTheLineAndTheNearestValidName) {
  const Site site;
  Job job;
  const auto crawl_with = [&](const std::string& line) {
    return job.crawl({site.url(), "--config", job.file("job.toml", "# A job\n\n" + line + "\n")});
  };
  const auto refused = AllOf(Exits(2), Says("job.toml:3"));
  EXPECT_THAT(crawl_with("max-pgaes = 3"), AllOf(refused, Says("max-pages")));
  EXPECT_THAT(crawl_with("scope = 'domian'"), AllOf(refused, Says("domain")));
  EXPECT_THAT(crawl_with("delay = 'soon'"), AllOf(refused, Says("delay")));
  EXPECT_THAT(crawl_with("retries = = 3"), refused);
}

TEST(SeedFile, HasItsBadLinesReportedTogetherAndTheRestCrawled) {
  const Site site;
  Job job;
  const std::string list = fmt::format(
      "\xEF\xBB\xBF{}\r\n# comment\r\nhtp://a.test\r\n\r\n{}/bare\r\nhttp://[oops\r\n\"{}\"\r\n",
      site.url("/first"), site.host(), site.url("/quoted"));
  const std::string path = job.file("seeds.txt", list);
  const auto written = std::filesystem::last_write_time(path);

  EXPECT_THAT(job.crawl({"--seeds", path}),
              AllOf(Exits(0), Says("seeds.txt:3"), Says("seeds.txt:6")));
  EXPECT_THAT(site.journal().targets(), ElementsAre("/bare", "/first", "/quoted"));
  EXPECT_EQ(read_file(path), list);
  EXPECT_TRUE(std::filesystem::last_write_time(path) == written);
}

TEST(SeedFile, IsReadAsPeopleSaveIt) {
  const Site site;
  const std::map<std::string, std::string> files = {
      {"wide.txt", utf16(site.url("/wide") + "\r\n")},
      {"list.txt.gz", deflated(site.url("/gzip") + "\n")},
      {"top.csv", "rank,domain\n1," + site.host() + "\n"},
      {"sheet.tsv", "Sites to keep\n\nName\tURL\nOurs\t" + site.url("/sheet") + "\n"}};
  // A rank mistaken for an address would still lead only to the site.
  const Proxy proxy(site.port());
  for (const auto& [name, bytes] : files) {
    Job job;
    EXPECT_THAT(job.crawl({"--seeds", job.file(name, bytes), "--proxy", proxy.url("")}), Exits(0))
        << name;
  }
  Job job;
  Command piped = job.crawl_command({"--seeds", "-"});
  piped.input = site.url("/piped") + "\n";
  EXPECT_THAT(run(piped), Exits(0));
  EXPECT_THAT(site.journal().targets(), ElementsAre("/", "/gzip", "/piped", "/sheet", "/wide"));
}

TEST(SeedFile, IsNamedWhenItIsMissing) {
  const Outcome outcome = Job().crawl({"--seeds", "absent.txt"});
  EXPECT_THAT(outcome, AllOf(AnyOf(Exits(1), Exits(2)), Says("absent.txt")));
}

TEST(Progress, OnATerminalIsRedrawnAndNamesTheDelayThatHoldsTheCrawl) {
  const Web web({.pages = 500});
  Job job;
  Command command = job.command({"crawl", web.url(), "--out", job.folder()});
  command.terminal = true;
  command.environment["TERM"] = "xterm";
  Process crawl(command);
  EXPECT_TRUE(eventually([&] {
    const std::string screen = crawl.messages();
    return mentions(screen, "--delay") && mentions(screen, "queued") && mentions(screen, "\x1b[");
  })) << crawl.messages();
  crawl.signal(SIGINT);
  EXPECT_THAT(crawl.wait(), AllOf(Exits(130), Says("fetched"), Says("failed"), Says("/s")));
}

TEST(Progress, ElsewhereIsPlainLines) {
  const Web web({.pages = 500});
  Job job;
  Process crawl(job.crawl_command({web.url(), "--delay", "1"}));
  EXPECT_TRUE(eventually([&] { return mentions(crawl.messages(), "queued"); }));
  EXPECT_EQ(crawl.messages().find_first_of("\x1b\r"), std::string::npos) << crawl.messages();
}

TEST(Progress, IsLeftOutWhenQuiet) {
  const Web web({.pages = 4});
  Job job;
  Command command = job.crawl_command({web.url(), "--delay", "300ms", "--quiet"});
  command.terminal = true;
  command.environment["TERM"] = "xterm";
  EXPECT_THAT(run(command), AllOf(Exits(0), Not(Says("\x1b["))));
}

TEST(Export, DescribesEachUrlTried) {
  Site site;
  const std::string body = "<title> Tea &amp;\n cake </title>" + anchors({"/old", "/gone"});
  site.on("/", html(body));
  site.on("/old", redirect("/new"));
  site.on("/new", text("moved in"));
  Job job;
  ASSERT_THAT(job.crawl({site.url()}), Exits(0));
  EXPECT_THAT(job.pages(), SizeIs(4));

  const Page home = job.page(site.url());
  EXPECT_EQ(home.status, 200);
  EXPECT_EQ(home.error + home.warning + home.referrer + home.redirect, "");
  EXPECT_THAT(home.content_type, StartsWith("text/html"));
  EXPECT_EQ(home.bytes, std::ssize(body));
  EXPECT_EQ(home.depth, 0);
  EXPECT_EQ(home.title, "Tea & cake");
  EXPECT_EQ(home.digest, job.response(site.url()).field("WARC-Payload-Digest"));
  EXPECT_THAT(home.fetched_at, MatchesRegex("[0-9-]{10}T[0-9:.]{8,}Z"));

  EXPECT_EQ(job.page(site.url("/old")).redirect, site.url("/new"));
  EXPECT_EQ(job.page(site.url("/new")).depth, 1);
  EXPECT_EQ(job.page(site.url("/gone")).status, 404);
  EXPECT_EQ(job.page(site.url("/gone")).referrer, site.url());

  const Arguments to_file = {"export", job.folder(), "--format", "pages", "--output", "out.jsonl"};
  ASSERT_THAT(run(job.command(to_file)), Exits(0));
  EXPECT_THAT(read_file(job.scratch() / "out.jsonl"), HasSubstr("Tea & cake"));
}

TEST(Export, AndStatusWorkBesideARunningCrawl) {
  Site site;
  site.on("/", page_linking({"/slow"}));
  site.on("/slow", raw("", Ending::hang));
  Job job;
  Process crawl(job.crawl_command({site.url(), "--timeout", "600"}));
  ASSERT_TRUE(job.reaches(1));
  EXPECT_EQ(job.status().state, "running");
  EXPECT_EQ(job.status().queued, 1);
  EXPECT_THAT(run(job.command({"status", job.folder()})), AllOf(Exits(0), Says("running")));
  EXPECT_EQ(job.page(site.url()).status, 200);

  crawl.signal(SIGKILL);
  crawl.wait();
  EXPECT_EQ(job.status().state, "stopped");
}

TEST(Why, GivesTheChainOfReferrersOrTheRuleThatExcludes) {
  Site site;
  const Site other;
  site.on("/robots.txt", text("User-agent: *\nDisallow: /private\n"));
  site.on("/start", page_linking({"/middle", "/private", "/draft", other.url()}));
  site.on("/middle", page_linking({"/end"}));
  Job job;
  ASSERT_THAT(job.crawl({site.url("/start"), "--exclude", "/dra+ft"}), Exits(0));
  EXPECT_THAT(job.why(site.url("/end")),
              AllOf(Exits(0), Says(site.url("/middle")), Says(site.url("/start")), Says("404")));
  EXPECT_THAT(job.why(site.url("/private")), Says("robots.txt"));
  EXPECT_THAT(job.why(site.url("/draft")), Says("/dra+ft"));
  EXPECT_THAT(job.why(other.url()), Says("out of scope (--scope host)"));
}

TEST(Summary, CountsEveryLinkNotFetchedUnderAReason) {
  Site site;
  const Site other;
  site.on("/robots.txt", text("User-agent: *\nDisallow: /private\n"));
  site.on("/", page_linking({"http://[oops", "mailto:a@a.test", other.url(), "/draft", "/private",
                             "/a/a/a/a/a/a/a/a/a/a/", "/shy"}));
  site.on("/shy", page_linking({"/hidden"}, {"X-Robots-Tag: nofollow"}));
  Job job;
  EXPECT_THAT(job.crawl({site.url(), "--exclude", "draft"}),
              AllOf(Exits(0), Says("scope"), Says("robots"), Says("trap"), Says("nofollow")));
  auto counts = job.status().not_followed;
  for (const char* reason :
       {"invalid", "other_scheme", "out_of_scope", "excluded", "robots", "trap", "nofollow"}) {
    EXPECT_EQ(counts[reason], 1) << reason;
  }
}

}  // namespace
}  // namespace e2e
