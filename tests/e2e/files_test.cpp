// The files that users hand in and get back: lists, cookies, outputs and job folders.
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <regex>

#include "tests/e2e/job.h"

namespace e2e {
namespace {

namespace fs = std::filesystem;

// Runs a command in a shell script, where "$@" stands for it.
Command in_shell(Command command, const std::string& script) {
  command.words = Arguments{"/bin/bash", "-c", script, "bash"} + command.words;
  return command;
}

class ListFile : public Test {
 protected:
  ListFile() {
    site.otherwise(html("page"));
    blocked.otherwise(html("page"));
  }

  Site site;
  Site blocked{"127.0.0.2"};
  Job job;
  const std::string companies =
      job.file("companies.csv", "Company,LinkedIn URL,Company Domain\nAcme," +
                                    site.url("/in/acme") + "," + blocked.url() + "\n");
};

TEST_F(ListFile, WithTwoColumnsOfUrlsIsRefusedBeforeAnythingIsTouched) {
  const auto asks =
      AllOf(Exits(2), Says("\"LinkedIn URL\""), Says("\"Company Domain\""), Says("--column"));
  EXPECT_THAT(job.crawl({"--seeds", companies}), AllOf(asks, Says(companies)));
  EXPECT_THAT(job.crawl({site.url(), "--blocklist", companies}), asks);
  EXPECT_THAT(job.crawl({"--seeds", companies, "--column", "Domain"}), asks);
  Command piped = job.crawl_command({"--seeds", "-"});
  piped.input = read_file(companies);
  EXPECT_THAT(run(piped), asks);
  EXPECT_FALSE(fs::exists(job.folder()));
  EXPECT_THAT(site.journal().requests(), IsEmpty());

  ASSERT_THAT(job.crawl({site.url()}), Exits(0));
  EXPECT_THAT(job.resume({"--blocklist", companies}), asks);
  EXPECT_THAT(job.resume(), AllOf(Exits(0), Not(Says("blocklist"))));
}

TEST_F(ListFile, GivesTheColumnThatIsNamedWhileAPlainListNeedsNone) {
  const std::string seeds = job.file("seeds.txt", site.url() + "\n" + blocked.url());
  ASSERT_THAT(job.crawl({"--seeds", seeds, "--blocklist", companies, "--column", "company DOMAIN"}),
              Exits(0));
  EXPECT_THAT(job.stored_urls(), ElementsAre(site.url()));
  EXPECT_THAT(blocked.journal().requests(), IsEmpty());
}

TEST_F(ListFile, OfSeedsAndOfBlockedDomainsMayEachHaveTheirOwnColumn) {
  ASSERT_THAT(job.crawl({blocked.url(), "--seeds", companies, "--blocklist", companies, "--column",
                         "seeds=LinkedIn URL,blocklist=3"}),
              Exits(0));
  EXPECT_THAT(job.stored_urls(), ElementsAre(site.url("/in/acme")));
  EXPECT_THAT(blocked.journal().requests(), IsEmpty());
}

TEST_F(ListFile, InALegacyEncodingGetsAMessageThatNamesIt) {
  const std::string list = job.file("list.txt", "m\xFCller.test\n");
  const auto names_it = AllOf(Says("list.txt:1"), Says("Windows-1252"), Says("save it as UTF-8"));
  EXPECT_THAT(job.crawl({"--seeds", list}), AllOf(Exits(2), names_it));
  EXPECT_THAT(job.crawl({site.url(), "--blocklist", list}), names_it);
}

class CookieFile : public Test {
 protected:
  CookieFile() { site.on("/", html("page")); }

  Outcome crawl_with(std::string_view bytes) {
    const Job job;
    const std::string port = std::to_string(site.port());
    return job.crawl({"http://www.home.test:" + port, "--resolve", "www.home.test:*:127.0.0.1",
                      "--cookies", job.file("cookies.txt", bytes)});
  }
  std::string last_sent() const { return site.journal().requests_for("/").back().header("cookie"); }

  Site site;
};

TEST_F(CookieFile, IsReadHoweverItWasSaved) {
  std::string utf16 = "\xFF\xFE";
  for (const char c : std::string("home.test\tTRUE\t/\tFALSE\t0\tid\thush\r\n")) utf16 += {c, '\0'};
  for (const std::string& bytes :
       Strings{"home.test\tTRUE\t/\tFALSE\t-1\tid\thush",
               "# Netscape\r#HttpOnly_.Home.Test\ttrue\t/\tfalse\t4102444800.25\tid\thush \t\r",
               "  www.home.test:8000  FALSE  /  FALSE  4102444800000  id  hush\n", utf16,
               "\"home.test\"\t\"TRUE\"\t\"/\"\t\"FALSE\"\t\"0\"\t\"id\"\t\"hush\"",
               R"([{"domain": "home.test", "hostOnly": false, "name": "id", "value": "hush",
                "expirationDate": 4102444800.5},
               {"domain": "home.test", "hostOnly": true, "name": "not_for_www", "value": "1"},
               {"domain": ".home.test", "secure": true, "name": "not_for_http", "value": "1"}])",
               R"({"cookies": [{"domain": ".home.test", "path": "/", "name": "id", "value": "hush",
                            "expires": -1}], "origins": []})"}) {
    ASSERT_THAT(crawl_with(bytes), AllOf(Exits(0), Not(Says("expired")))) << bytes;
    EXPECT_EQ(last_sent(), "id=hush") << bytes;
  }
}

TEST_F(CookieFile, NamesACookieThatHasExpired) {
  for (const std::string expiry : {"1000000000", "1000000000000"}) {
    EXPECT_THAT(crawl_with("home.test\tTRUE\t/\tFALSE\t" + expiry + "\tid\thush\n"),
                AllOf(Says("id of home.test expired on 2001-09-09"), Not(Says("hush"))));
    EXPECT_EQ(last_sent(), "");
  }
}

TEST_F(CookieFile, ThatCannotBeUsedIsRefusedWithoutShowingAValue) {
  for (const char* bytes :
       {"# Netscape HTTP Cookie File\n", "id=hush; theme=dark",
        "home.test\tTRUE\t/\tFALSE\tsoon\tid\thush", "id\thush\thome.test\t/\tSession\t6\tLax",
        R"([{"name": "id", "value": "hush"}])", R"([{"value": "hush)"}) {
    EXPECT_THAT(crawl_with(bytes), AllOf(Exits(2), Says("cookies.txt"), Not(Says("hush"))))
        << bytes;
  }
  EXPECT_THAT(site.journal().requests(), IsEmpty());
}

class OutputFile : public Test {
 protected:
  void SetUp() override {
    ASSERT_THAT(job.crawl({web.url()}), Exits(0));
    fs::create_directory(job.scratch() / "out");
    write_file(output, "earlier");
  }

  Command export_to(const fs::path& path, const std::string& format = "pages") const {
    return job.command({"export", job.folder(), "--format", format, "--output", path});
  }
  std::vector<fs::path> files() const { return job.files("../out", ""); }
  std::string pages() const { return run(export_to("-")).out; }

  const Web web{{.pages = 10}};
  Job job;
  const fs::path output = fs::canonical(job.scratch()) / "out/result";
};

TEST_F(OutputFile, StaysAsItWasAfterAFullDiskOrAKillAndNothingOutlivesTheNextExport) {
  std::vector<Command> commands = {
      job.command({"report", job.folder(), "--output", output}),
      job.command({"extract", job.files("warc", ".gz").at(0), "--output", output}),
      job.command({"check", web.url(), "--delay", "0", "--output", output})};
  for (const char* format : {"pages", "links", "markdown", "cdxj", "wacz"})
    commands.push_back(export_to(output, format));
  for (const Command& command : commands) {
    SCOPED_TRACE(PrintToString(command.words));
    write_file(output, "earlier");
    EXPECT_THAT(run(with_fault(command, {"enospc", "write " + output.string()})),
                AllOf(Exits(1), Says("cannot write " + output.string()), Says("No space")));
    EXPECT_THAT(files(), SizeIs(1));
    EXPECT_THAT(run(with_fault(command, {"torn", "write " + output.string()})), Exits(-SIGKILL));
    EXPECT_EQ(read_file(output), "earlier");
    EXPECT_THAT(run(command), Exits(0));
    EXPECT_NE(read_file(output), "earlier");
    EXPECT_THAT(files(), SizeIs(1));
  }
}

TEST_F(OutputFile, StaysAsItWasAfterCtrlCWhichLeavesNothingBesideIt) {
  const fs::path input = job.scratch() / "never-written.html";
  ASSERT_EQ(::mkfifo(input.c_str(), 0600), 0);
  Process extract(job.command({"extract", input, "--output", output}));
  ASSERT_TRUE(eventually([&] { return files().size() == 2; }));
  std::this_thread::sleep_for(200ms);  // It makes the draft, and then arms the signals.
  extract.signal(SIGINT);
  EXPECT_THAT(extract.wait(), Exits(-SIGINT));
  EXPECT_EQ(read_file(output), "earlier");
  EXPECT_THAT(files(), SizeIs(1));
}

TEST_F(OutputFile, KeepsItsPermissionsAndTheLinksThatLeadToIt) {
  fs::permissions(output, fs::perms{0600});
  fs::create_symlink("out/result", job.scratch() / "link");
  fs::create_symlink("out/new", job.scratch() / "dangling");
  for (const char* link : {"link", "dangling"}) {
    ASSERT_THAT(run(export_to(link)), Exits(0));
    EXPECT_TRUE(fs::is_symlink(job.scratch() / link));
    EXPECT_EQ(read_file(job.scratch() / link), pages());
  }
  EXPECT_EQ(fs::status(output).permissions(), fs::perms{0600});
  EXPECT_THAT(run(export_to("out")), AllOf(Exits(1), Says("cannot write out: Is a directory")));
  EXPECT_THAT(run(export_to("no/out")), AllOf(Exits(1), Says("cannot write no/out: No such")));
}

TEST_F(OutputFile, MayBeAFifoOrADescriptor) {
  ASSERT_EQ(::mkfifo((job.scratch() / "fifo").c_str(), 0600), 0);
  EXPECT_EQ(run(in_shell(export_to("fifo"), R"("$@" & cat fifo; wait)")).out, pages());
  EXPECT_THAT(run(in_shell(export_to("fifo", "wacz"), R"("$@" & cat fifo; wait)")).out,
              StartsWith("PK\3\4"));
  EXPECT_TRUE(fs::is_fifo(job.scratch() / "fifo"));
  EXPECT_EQ(run(in_shell(export_to("/dev/fd/3"), R"(exec 3<>file; "$@"; cat <&3)")).out, pages());
}

// Root may write anything, so it runs the commands as nobody, from a copy that nobody can reach.
class ReadOnlyJob : public Test {
 protected:
  ~ReadOnlyJob() override { change_mode("u+w"); }

  void change_mode(const std::string& mode) const {
    run({{require_program("chmod"), "-R", mode, job.scratch()}});
  }

  void expect_every_reader_to_work() {
    const std::vector<Arguments> readers = {{"status", job.folder()},
                                            {"export", job.folder()},
                                            {"export", job.folder(), "--format", "text"},
                                            {"export", job.folder(), "--format", "wacz"},
                                            {"verify", job.folder()},
                                            {"why", job.folder(), web.url("/p/1")},
                                            {"report", job.folder()}};
    Arguments program = {job.scratch() / "bloomcrawl"};
    fs::copy(BLOOMCRAWL_PROGRAM, program[0]);
    if (::geteuid() == 0) {
      program = Arguments{require_program("setpriv"), "--reuid=65534", "--regid=65534",
                          "--clear-groups"} +
                program;
    }
    change_mode("a=rX");
    const std::vector<fs::path> files = job.files("", "");
    for (const Arguments& reader : readers) EXPECT_THAT(run({program + reader}), Exits(0));
    EXPECT_THAT(run({program + Arguments{"export", job.folder()}}), Says(web.url("/p/1")));
    EXPECT_EQ(job.files("", ""), files);
  }

  const Web web{{.pages = 100, .latency = 10ms}};
  Job job;
};

TEST_F(ReadOnlyJob, IsReadWithoutTheFilesOfItsLog) {
  ASSERT_THAT(job.crawl({web.url(), "--max-pages", "20"}), Exits(0));
  fs::remove(job.folder() / "crawl.db-wal");
  fs::remove(job.folder() / "crawl.db-shm");
  expect_every_reader_to_work();
}

TEST_F(ReadOnlyJob, ThatWasKilledIsReadWithItsLastCommits) {
  Process crawl(job.crawl_command({web.url()}));
  ASSERT_TRUE(job.reaches(20));
  crawl.signal(SIGKILL);
  crawl.wait();
  fs::remove(job.folder() / "crawl.db-shm");
  expect_every_reader_to_work();
}

TEST(Views, HoldOnlyUtf8WhileAnEtagGoesBackAsItCame) {
  Site site;
  site.on("/", page_linking({"/moved", "/file"}));
  site.on("/moved", redirect("caf\xE9:x"));
  site.on("/file", respond(200, "x", {"Content-Type: text/plain; n=caf\xE9", "ETag: \"caf\xE9\""}));
  const Job job;
  ASSERT_THAT(job.crawl({site.url()}), Exits(0));
  const Outcome read = run({{"/usr/bin/python3", "-c", R"(import sqlite3, sys
db = sqlite3.connect(sys.argv[1])
for name, in db.execute("SELECT name FROM sqlite_master WHERE type != 'index'").fetchall():
    print(ascii(db.execute("SELECT * FROM " + name).fetchall())))",
                             job.folder() / "crawl.db"}});
  EXPECT_THAT(read, AllOf(Exits(0), Says("text/plain; n=caf\\ufffd")));
  ASSERT_THAT(run(job.command({"recrawl", job.folder()})), Exits(0));
  EXPECT_EQ(site.journal().requests_for("/file").back().header("if-none-match"), "\"caf\xE9\"");
}

// The seed is fetched, and then queued again once its cookie gate has let us in.
TEST(Metrics, CountersNeverFall) {
  Site site;
  site.on("/", [](const Request& request) {
    return request.header("cookie").empty() ? redirect("/door") : raw("", Ending::hang);
  });
  site.on("/door", redirect("/hall"));
  site.on("/hall", redirect("/gate"));
  site.on("/gate", delayed(1500ms, redirect("/", {"Set-Cookie: seen=1"})));
  const Job job;
  Process crawl(job.crawl_command({site.url(), "--metrics", "0"}));
  std::smatch found;
  std::string text;
  ASSERT_TRUE(eventually([&] {
    return std::regex_search(text = crawl.messages(), found, std::regex("http://\\S+/metrics"));
  }));
  const std::string url = found[0];
  const auto scrape = [&] {
    return run({{require_program("wget"), "--no-proxy", "-qO-", url}}).out;
  };
  const std::string three_fetched = "\nbloomcrawl_fetched_total 3\n";
  ASSERT_TRUE(eventually([&] { return mentions(scrape(), three_fetched); }));
  ASSERT_TRUE(eventually([&] { return mentions(text = scrape(), "\nbloomcrawl_queued 3\n"); }));
  EXPECT_THAT(text, ContainsRegex("\nbloomcrawl_fetched_total [34]\n"));
}

}  // namespace
}  // namespace e2e
