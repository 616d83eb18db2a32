#include <fmt/core.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <random>
#include <sstream>

#include "tests/e2e/job.h"

namespace e2e {
namespace {

using Changes = std::map<std::string, std::string>;

class Recrawl : public Test {
 protected:
  // A page that answers 304 when it is asked with its validator.
  void serve(const std::string& target, const std::string& body, const std::string& validator) {
    site.on(target, [=](const Request& request) {
      const bool is_tag = validator.starts_with('"');
      if (request.header(is_tag ? "If-None-Match" : "If-Modified-Since") == validator) {
        return raw(head(304, {}), Ending::keep_alive);
      }
      return html(body, {(is_tag ? "ETag: " : "Last-Modified: ") + validator});
    });
  }
  Command command(const Arguments& more = {}) const {
    return job.command(Arguments{"recrawl", "job"} + more);
  }

  // By target.
  Changes changes() const {
    Changes found;
    std::istringstream lines(run(job.command({"export", "job", "--changed"})).out);
    for (std::string line; std::getline(lines, line);) {
      const auto page = nlohmann::json::parse(line);
      found[page["url"].get<std::string>().substr(site.url().size() - 1)] = page["change"];
    }
    return found;
  }
  // Its responses' payloads, and its revisits' profiles, in order.
  Strings history(const std::string& target) const {
    Strings found;
    for (const Record& record : job.records()) {
      if (record.url() != site.url(target) || record.type() == "request") continue;
      const std::string profile = record.field("WARC-Profile");
      found.emplace_back(profile.empty() ? record.payload()
                                         : profile.substr(profile.rfind('/') + 1));
    }
    return found;
  }

  Site site;
  Job job;
};

TEST_F(Recrawl, StoresAndReportsExactlyWhatChanged) {
  serve("/", anchors({"/tagged", "/dated", "/plain", "/edited", "/removed", "/dead", "/moved"}),
        "\"home\"");
  serve("/tagged", "<title>Tagged</title>", "\"1\"");
  serve("/dated", "dated", "Mon, 01 Jan 2024 00:00:00 GMT");
  serve("/edited", "one", "\"1\"");
  site.on("/plain", html("plain"));
  site.on("/removed", html("here"));
  site.on("/moved", redirect("/plain"));
  ASSERT_THAT(job.crawl({site.url()}), Exits(0));

  serve("/edited", "<a href=/added>", "\"2\"");
  site.on("/added", html("added"));
  site.on("/removed", respond(410));
  EXPECT_THAT(run(command()), AllOf(Exits(0), Says("1 new, 1 changed, 6 unchanged, 1 gone")));
  EXPECT_EQ(changes(), (Changes{{"/added", "new"}, {"/edited", "changed"}, {"/removed", "gone"}}));
  EXPECT_THAT(job.page(site.url("/tagged")),
              AllOf(Field(&Page::status, 200), Field(&Page::title, "Tagged")));

  serve("/edited", "one", "\"3\"");
  site.on("/removed", html("here"));
  EXPECT_THAT(run(command()), AllOf(Exits(0), Says("1 new, 1 changed, 7 unchanged, 0 gone")));
  EXPECT_THAT(history("/edited"),
              ElementsAre("one", "<a href=/added>", "identical-payload-digest"));
  EXPECT_THAT(history("/dated"),
              ElementsAre("dated", "server-not-modified", "server-not-modified"));
  EXPECT_THAT(history("/plain"),
              ElementsAre("plain", "identical-payload-digest", "identical-payload-digest"));
  EXPECT_THAT(job.verify(), Exits(0));
}

TEST_F(Recrawl, CallsAPageChangedOnlyIfAReaderWouldSeeIt) {
  const auto serve_version = [&](const std::string& stamp, const std::string& word) {
    const std::string footer = "<footer>Visitor " + stamp + "</footer>";
    site.on("/stamped", html("<p>Words" + footer));
    site.on("/edited", html("<p>" + word + footer));
    site.on("/retitled", html("<title>" + word + "</title><p>Words"));
    site.on("/scripted", html("<script>show('" + word + "')</script>"));
    site.on("/file", text(word));
    // Gumbo aborts on this page.
    site.on("/fatal", html("<table><svg><td><desc><select></table>" + footer));
  };
  site.on("/", html(anchors({"/fatal", "/stamped", "/edited", "/retitled", "/scripted", "/file",
                             "/packed"})));
  serve_version("1", "one");
  site.on("/packed", text("words"));
  ASSERT_THAT(job.crawl({site.url()}), Exits(0));

  serve_version("2", "two");
  site.on("/packed", text(deflated("words"), {"Content-Encoding: gzip"}));
  ASSERT_THAT(run(command()), AllOf(Exits(0), Says("0 new, 5 changed, 3 unchanged")));
  EXPECT_THAT(changes(), ElementsAre(Key("/edited"), Key("/fatal"), Key("/file"), Key("/retitled"),
                                     Key("/scripted")));
  EXPECT_THAT(history("/stamped"), ElementsAre(HasSubstr("Visitor 1"), HasSubstr("Visitor 2")));
}

TEST_F(Recrawl, ComparesWithAnEarlierAnswerThatWasARevisit) {
  // The twins share one stored payload, and their heads name different charsets.
  const std::string page = "<p>Caf\xE9<!-- 1 -->";
  const auto serve_twin = [&](const std::string& target, const std::string& charset) {
    site.in_turn(
        target,
        {respond(200, page, {"Content-Type: text/html; charset=" + charset, "ETag: \"1\""}),
         raw(head(304, {}), Ending::keep_alive),
         respond(200, "<p>Caf\u00E9<!-- 2 -->", {"Content-Type: text/html; charset=utf-8"})});
  };
  serve_twin("/russian", "windows-1251");
  serve_twin("/french", "windows-1252");
  site.on("/", html(anchors({"/russian", "/french"})));
  ASSERT_THAT(job.crawl({site.url()}), Exits(0));
  ASSERT_THAT(run(command()), Says("0 changed"));
  ASSERT_THAT(run(command()), Exits(0));
  EXPECT_EQ(changes(), (Changes{{"/russian", "changed"}}));
}

TEST_F(Recrawl, ComparesALargePageWithinItsMemory) {
  std::string page;
  while (page.size() < 1'500'000) page += "<p>" + std::string(400, 'a') + " <a href=/>b</a>";
  site.in_turn("/",
               {html(page + "<!-- 1 -->"), html(page + "<!-- 2 -->"), html(page + "<!-- 3 -->")});
  ASSERT_THAT(job.crawl({site.url()}), Exits(0));
  EXPECT_THAT(run(command()), AllOf(Exits(0), Says("0 changed")));
  EXPECT_THAT(run(command({"--memory", "64M"})), AllOf(Exits(0), Says("1 changed")));
}

TEST_F(Recrawl, TakesAServersErrorForNoNews) {
  site.in_turn("/", {html("same"), respond(500), html("same")});
  ASSERT_THAT(job.crawl({site.url(), "--retries", "0"}), Exits(0));
  EXPECT_THAT(run(command()), Says("0 new, 0 changed, 0 unchanged, 0 gone"));
  EXPECT_THAT(run(command()), Says("0 new, 0 changed, 1 unchanged, 0 gone"));
}

TEST_F(Recrawl, ReadsEveryPageAgainOnceWhenTheRulesChange) {
  serve("/", "<img src=/logo>", "\"1\"");
  site.on("/logo", text("logo"));
  ASSERT_THAT(job.crawl({site.url()}), Exits(0));
  ASSERT_THAT(run(command({"--assets"})), Exits(0));
  EXPECT_EQ(changes(), (Changes{{"/logo", "new"}}));
  ASSERT_THAT(run(command()), Exits(0));
  EXPECT_THAT(history("/"), ElementsAre(_, "identical-payload-digest", "server-not-modified"));
}

TEST_F(Recrawl, ReadsAPageUnderNewRulesEvenIfThatTakesSeveralPasses) {
  serve("/", anchors({"/a"}), "\"1\"");
  serve("/a", "<img src=/logo>", "\"1\"");
  ASSERT_THAT(job.crawl({site.url()}), Exits(0));
  ASSERT_THAT(run(command({"--assets", "--max-pages", "1"})), Exits(0));
  ASSERT_THAT(run(command({"--max-pages", "none"})), Exits(0));
  EXPECT_THAT(site.journal().requests_for("/logo"), SizeIs(1));
}

TEST_F(Recrawl, FetchesWhatAnEditedBlocklistLetsIn) {
  job.dns.add("cdn.test");
  const std::string logo = site.url_at("cdn.test") + "logo";
  serve("/", "<img src=" + logo + ">", "\"1\"");
  ASSERT_THAT(job.crawl({site.url(), "--assets", "--allow-net", "127.0.0.1/32", "--blocklist",
                         job.file("list", "cdn.test\n")}),
              Exits(0));
  job.file("list", "other.test\n");
  ASSERT_THAT(run(command()), Exits(0));
  EXPECT_THAT(site.journal().requests_for("/logo"), SizeIs(1));
}

TEST_F(Recrawl, FollowsTodaysShortestPathsThroughUnchangedPages) {
  serve("/", anchors({"/a"}), "\"1\"");
  serve("/a", anchors({"/b"}), "\"1\"");
  serve("/b", anchors({"/c"}), "\"1\"");
  serve("/c", anchors({"/d"}), "\"1\"");
  ASSERT_THAT(job.crawl({site.url(), "--max-depth", "2"}), Exits(0));
  serve("/", anchors({"/a", "/b"}), "\"2\"");
  ASSERT_THAT(run(command()), Exits(0));
  EXPECT_EQ(changes(), (Changes{{"/", "changed"}, {"/c", "new"}}));
  EXPECT_THAT(site.journal().requests_for("/d"), IsEmpty());
  EXPECT_THAT(job.verify(), Exits(0));
}

TEST_F(Recrawl, AsksInFullForAPageThatSetsCookies) {
  site.on("/", html("home", {"ETag: \"1\"", "Set-Cookie: session=1"}));
  ASSERT_THAT(job.crawl({site.url()}), Exits(0));
  ASSERT_THAT(run(command()), Says("1 unchanged"));
  EXPECT_EQ(site.journal().requests_for("/").at(1).header("If-None-Match"), "");
}

TEST_F(Recrawl, ObeysTodaysRobotsTxt) {
  site.on("/", page_linking({"/a"}));
  ASSERT_THAT(job.crawl({site.url()}), Exits(0));
  site.on("/robots.txt", text("User-agent: *\nDisallow: /a"));
  ASSERT_THAT(run(command()), Exits(0));
  EXPECT_THAT(site.journal().requests_for("/a"), SizeIs(1));
}

TEST_F(Recrawl, WaitsForAFirstPassThatWasCutShort) {
  site.on("/", page_linking({"/a"}));
  ASSERT_THAT(run(with_fault(job.crawl_command({site.url()}), {"kill", ".warc"})), Exits(-SIGKILL));
  EXPECT_THAT(run(command()), AllOf(Exits(1), Says("resume it before a recrawl")));
}

TEST_F(Recrawl, GivesEachPageOneNewRecordWhateverTheKills) {
  const Strings targets = numbered("/", 300);
  serve("/", anchors(targets), "\"home\"");
  for (const auto& target : targets) serve(target, target + std::string(600, 'a'), "\"1\"");
  job.environment = tiny_structures();
  ASSERT_THAT(job.crawl({site.url(), "--per-host", "4", "--delay", "3ms"}), Exits(0));
  for (int i = 0; i < 10; ++i) serve(targets[i], std::string(600, 'b'), "\"2\"");
  for (int i = 10; i < 100; ++i) serve(targets[i], targets[i] + std::string(600, 'a'), "\"2\"");

  std::mt19937 random(1);
  int kills = 0;
  for (uint64_t at = 2;; at += 1 + random() % 12) {
    const Outcome outcome = run(with_fault(command(), {kills % 2 == 0 ? "kill" : "power", "", at}));
    if (outcome.status != -SIGKILL) {
      ASSERT_THAT(outcome, Exits(0));
      break;
    }
    ++kills;
    // A kill after the pass's last step leaves nothing to go on with.
    if (job.status().state == "complete" && changes().size() == 10) break;
  }
  EXPECT_GT(kills, 3);
  EXPECT_THAT(run(job.command({"status", "job"})),
              Says("pass 2        0 new, 10 changed, 291 unchanged, 0 gone"));
  EXPECT_THAT(job.stored_urls(), SizeIs(2 * 301));
  EXPECT_EQ(job.status().revisits, 300);
  EXPECT_THAT(job.verify(), Exits(0));
}

}  // namespace
}  // namespace e2e
