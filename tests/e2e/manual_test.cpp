// The manual and the help, held to the program.
#include <memory>
#include <regex>
#include <sstream>

#include "tests/e2e/job.h"
#include "tests/support/redis_server.h"

namespace e2e {
namespace {

namespace fs = std::filesystem;

Strings lines_of(const std::string& text) {
  Strings lines;
  std::istringstream in(text);
  for (std::string line; std::getline(in, line);) lines.push_back(line);
  return lines;
}

// The first group of every match.
Strings found_in(const std::string& text, const char* pattern) {
  const std::regex wanted(pattern);
  Strings found;
  for (std::sregex_iterator match(text.begin(), text.end(), wanted), end; match != end; ++match) {
    found.push_back((*match)[1]);
  }
  return found;
}

std::vector<fs::path> manual_pages() {
  std::vector<fs::path> pages = {SOURCE_FOLDER "/README.md"};
  for (const fs::directory_entry& file : fs::directory_iterator(SOURCE_FOLDER "/docs")) {
    if (file.path().extension() == ".md") pages.push_back(file);
  }
  return pages;
}

// The commands of a page's shell blocks, but for those that build and install.
Strings commands_in(const fs::path& page) {
  Strings commands;
  bool is_shell = false;
  for (const std::string& line : lines_of(read_file(page))) {
    if (line.starts_with("```")) {
      is_shell = line == "```sh";
    } else if (is_shell && !line.starts_with("make ")) {
      commands.push_back(line);
    }
  }
  return commands;
}

TEST(Manual, ItsCommandsRun) {
  Site site;
  site.on("/", html("<title>Home</title><h1>Home</h1><a href=/about>About</a>"));
  site.on("/about", html("<title>About</title><p>Two pages."));
  const RedisServer redis;
  const auto on_loopback = [&](std::string command) {
    command = std::regex_replace(command, std::regex("redis://\\S+"), redis.url());
    return std::regex_replace(command, std::regex("https?://\\S+"), site.url());
  };

  // Each page in a folder of its own, and all at once, since they crawl at a page a second.
  std::map<fs::path, Job> jobs;
  std::map<fs::path, std::unique_ptr<Process>> scripts;
  for (const fs::path& page : manual_pages()) {
    std::string script;
    for (const std::string& command : commands_in(page)) {
      // A cluster's workers run side by side, and what follows them waits for their end.
      const bool is_worker = mentions(command, "--worker");
      script += is_worker ? "{ " + on_loopback(command) + "\n} & workers+=($!)\n"
                          : "for id in ${workers[@]}; do wait $id; done; workers=()\n" +
                                on_loopback(command) + "\n";
    }
    if (script.empty()) continue;
    const Job& job = jobs[page];
    ASSERT_THAT(job.crawl({site.url()}), Exits(0));
    fs::copy_file(job.files("warc", ".gz").at(0), job.scratch() / "site.warc.gz");
    fs::rename(job.folder(), job.scratch() / "docs");
    job.file("page.html", "<p>A page.");
    job.file("urls.txt", site.url());
    job.file("hosts.txt", site.url());
    scripts[page] = std::make_unique<Process>(Command{
        {"/bin/bash", "-exc", "PATH=" BUILD_FOLDER ":$PATH\n" + script}, {}, job.scratch()});
  }
  EXPECT_GE(scripts.size(), 6);
  for (const auto& [page, script] : scripts) EXPECT_THAT(script->wait(), Exits(0)) << page;
}

TEST(Manual, ItsLinksLeadSomewhere) {
  const auto anchors_of = [](const fs::path& page) {
    Strings anchors = found_in(read_file(page), "\n#+ (.*)");
    for (std::string& anchor : anchors) {
      std::erase_if(anchor, [](char c) { return std::ispunct(c) != 0 && c != '-'; });
      for (char& c : anchor) c = c == ' ' ? '-' : static_cast<char>(std::tolower(c));
    }
    return anchors;
  };
  for (const fs::path& page : manual_pages()) {
    for (const std::string& link : found_in(read_file(page), R"(\]\(([^):]+)\))")) {
      const size_t hash = link.find('#');
      const fs::path target = hash == 0 ? page : page.parent_path() / link.substr(0, hash);
      ASSERT_TRUE(fs::exists(target)) << page << ' ' << link;
      if (hash == std::string::npos) continue;
      EXPECT_THAT(anchors_of(target), Contains(link.substr(hash + 1))) << page << ' ' << link;
    }
  }
}

TEST(Manual, HasEveryOptionOfEveryCommandAndEachHelpHasAnExample) {
  std::string manual;
  for (const fs::path& page : manual_pages()) manual += read_file(page);
  const Job job;
  Strings known = {"--help", "--version"};
  const std::string man_page = run(job.command({"manual"})).out;
  const Strings commands = found_in(man_page, "\n\\.SS (.*)");
  ASSERT_THAT(commands, IsSupersetOf({"crawl", "filter serve", "cluster drop"}));
  for (const std::string& command : commands) {
    const std::string help =
        run(job.command(found_in(command, "(\\w+)") + Arguments{"--help"})).out;
    EXPECT_THAT(help, ContainsRegex("Examples?:(.|\n)*bloomcrawl " + command));
    for (const std::string& option : found_in(help, "\n  (--[a-z-]+)")) {
      EXPECT_THAT(manual, HasSubstr(option)) << command;
      known.push_back(option);
    }
  }
  const std::string reference = read_file(SOURCE_FOLDER "/docs/options.md");
  EXPECT_THAT(found_in(reference, "(--[a-z][a-z-]*[a-z])[ `\\]]"), Each(AnyOfArray(known)));
}

TEST(Help, AMistypedCommandOrOptionSuggestsTheRightOne) {
  const Job job;
  EXPECT_THAT(run(job.command({"exprot", "job"})), AllOf(Exits(2), Says("export")));
  EXPECT_THAT(run(job.command({"filter", "exist", "f"})), AllOf(Exits(2), Says("exists")));
  EXPECT_THAT(run(job.command({"export", "job", "--format", "md"})), Says("mean \"markdown\""));
  EXPECT_THAT(run(job.command({"help", "crawl"})), AllOf(Exits(0), Says("--max-pages")));
  EXPECT_THAT(run(job.command({"status", "job", "--jsno"})), AllOf(Exits(2), Says("--json")));
}

TEST(Export, EndsQuietlyAtAClosedPipe) {
  const Web web({.pages = 2000});
  Job job;
  std::filesystem::create_directory(job.scratch() / "tmp");
  ASSERT_THAT(job.crawl({web.url(), "--per-host", "4"}), Exits(0));
  for (const char* format : {"pages", "links", "text", "markdown", "cdxj", "wacz"}) {
    const Outcome outcome = run({{"/bin/bash", "-c", R"("$0" export job --format "$1" | head -c 1)",
                                  BLOOMCRAWL_PROGRAM, format},
                                 {{"TMPDIR", job.scratch() / "tmp"}},
                                 job.scratch()});
    EXPECT_THAT(outcome.out, SizeIs(1)) << format;
    EXPECT_EQ(outcome.err, "") << format;
    EXPECT_TRUE(fs::is_empty(job.scratch() / "tmp")) << format;
  }
}

}  // namespace
}  // namespace e2e
