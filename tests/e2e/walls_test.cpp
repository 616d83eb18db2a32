// Hosts that turn a crawl away for a while: challenges for bots, bans, pauses and mislaid names.
#include <atomic>

#include "tests/e2e/job.h"

namespace e2e {
namespace {

const std::string challenge_page =
    "<title>Just a moment...</title><script>window._cf_chl_opt={}</script>";

struct Turn {
  std::string name;
  Reply reply;
  std::string words = " answers with a challenge";
};
void PrintTo(const Turn& turn, std::ostream* stream) {
  *stream << turn.name;
}

class Walls : public TestWithParam<Turn> {
 protected:
  // The site's thread reads these two, so they must outlast it.
  const Strings pages = numbered("/p", 30);
  std::atomic<int> allowed = 8;
  Site site;
  Job job;
};

TEST_P(Walls, InFrontOfAWholeHostSetItAsideAndNothingIsLost) {
  site.otherwise([&](const Request& request) {
    if (request.target == "/robots.txt" || request.target == "/sitemap.xml") return respond(404);
    return --allowed >= 0 ? page_linking(pages) : GetParam().reply;
  });
  EXPECT_THAT(job.crawl({site.url(), "--retries", "1"}),
              AllOf(Exits(0), Says(site.host() + GetParam().words), Not(Says("complete"))));
  EXPECT_EQ(job.status().fetched, 8);
  EXPECT_EQ(job.status().queued, 23);
  EXPECT_LT(site.journal().targets().size(), 20);

  allowed = 1000;
  EXPECT_THAT(job.resume(), Exits(0));
  Strings urls = {site.url()};
  for (const std::string& page : pages) urls.push_back(site.url(page));
  std::sort(urls.begin(), urls.end());
  EXPECT_TRUE(job.holds_exactly(urls));
}

INSTANTIATE_TEST_SUITE_P(
    Kind, Walls,
    Values(
        Turn{"Ban", respond(403), " has turned"},
        Turn{"Header", respond(403, "", {"cf-mitigated: challenge"})},
        Turn{"Status503", respond(503, challenge_page)}, Turn{"Status200", html(challenge_page)},
        Turn{
            "ProofOfWork",
            html(
                R"(<title>Making sure you&#39;re not a bot!</title><script id="anubis_challenge">1</script>)")}),
    PrintToStringParamName());

TEST(Wall, InFrontOfOnePageCostsThatPageAlone) {
  Site site;
  Job job;
  site.on("/", page_linking({"/closed", "/challenged", "/article", "/last"}));
  site.on("/closed", respond(403));
  site.on("/challenged", html(challenge_page));
  site.on("/article", html("<title>Security checklist</title>Meet the challenge."));
  site.on("/last", html("last"));
  EXPECT_THAT(job.crawl({site.url()}), Exits(0));
  EXPECT_EQ(job.status().queued, 0);
  EXPECT_THAT(job.page(site.url("/challenged")).error, HasSubstr("challenge"));
  EXPECT_THAT(job.stored_urls(), ElementsAre(site.url(), site.url("/article"), site.url("/closed"),
                                             site.url("/last")));
}

TEST(Wall, InFrontOfOnePageOnEachOfManyHostsEndsInLittleMemory) {
  const Server web(
      [](const Request& request) {
        return request.target == "/" ? page_linking({"/x"})
                                     : respond(request.target == "/x" ? 403 : 404);
      },
      {.address = every_loopback_address});
  std::string seeds;
  for (std::uint32_t host = 0; host < 400; ++host) seeds += web.url_at(host_address(host)) + "\n";
  Job job;
  EXPECT_THAT(
      job.crawl({"--seeds", job.file("seeds.txt", seeds), "--memory", "64M", "--delay", "100ms"}),
      Says("The job is complete"));
  EXPECT_EQ(job.status().fetched, 800);
}

TEST(Wall, IsStillKnownForOneAfterAResumeAndCostsNoSitemap) {
  Site site;
  std::atomic<int> allowed = 1;
  site.otherwise([&](const Request& request) {
    if (request.target == "/robots.txt") return respond(404);
    if (--allowed < 0) return respond(403);
    return request.target == "/sitemap.xml" ? text(site.url("/orphan") + "\n") : html("page");
  });
  Job job;
  EXPECT_THAT(job.crawl({site.url("/1"), site.url("/2"), site.url("/3"), "--retries", "0"}),
              Says("has turned"));
  EXPECT_THAT(job.resume(), Says("has turned"));
  EXPECT_EQ(job.status().fetched, 1);
  allowed = 100;
  EXPECT_THAT(job.resume(), Says("The job is complete"));
  EXPECT_EQ(job.page(site.url("/orphan")).status, 200);
}

TEST(Wall, AtTheSeedIsNamedInTheSummary) {
  Site site;
  site.on("/refused", respond(403));
  site.on("/members", redirect("/login?next=/members"));
  site.on("/form", html("<input type=password>"));
  site.on("/challenged", respond(403, challenge_page));
  for (const char* seed : {"/refused", "/members"})
    EXPECT_THAT(Job().crawl({site.url(seed)}),
                AllOf(Says("The crawl ended at"), Says("--cookies FILE"), Not(Says("complete"))));
  EXPECT_THAT(Job().crawl({site.url("/form")}), AllOf(Says("login form"), Says("--cookies FILE")));
  EXPECT_THAT(Job().crawl({site.url("/challenged"), "--retries", "0"}),
              AllOf(Exits(1), Says("challenge for bots")));
}

TEST(RetryAfter, PausesTheHostWhateverTheStatus) {
  for (const int status : {302, 403, 404}) {
    Site site;
    site.on("/", page_linking({"/a", "/b"}));
    site.in_turn("/a", {respond(status, "", {"Retry-After: 2", "Location: /c"}), html("a")});
    Job job;
    EXPECT_THAT(job.crawl({site.url()}), Exits(0));
    const std::vector<Request> requests = site.journal().requests();
    const auto asked = std::find_if(requests.begin(), requests.end(),
                                    [](const Request& request) { return request.target == "/a"; });
    ASSERT_GT(requests.end() - asked, 1);
    EXPECT_GE(asked[1].time - asked->time, 2s) << status;
    EXPECT_EQ(job.page(site.url("/a")).status, status == 403 ? 200 : status);
  }
}

TEST(Name, ThatIsMislaidAfterItHasWorkedLosesNoUrl) {
  Site site;
  Job job;
  site.otherwise(page_linking(numbered("/p", 20)));
  job.dns.add("site.test");
  EXPECT_THAT(job.crawl({site.url_at("site.test"), "--max-pages", "3"}), Exits(0));

  DnsServer forgetful;
  Process resumed(job.command(
      {"resume", job.folder(), "--max-pages", "none", "--dns-server", forgetful.address()}));
  ASSERT_TRUE(eventually([&] { return forgetful.questions("site.test") > 0; }));
  forgetful.add("site.test");
  EXPECT_THAT(resumed.wait(), AllOf(Exits(0), Says("complete")));
  EXPECT_EQ(job.status().fetched, 21);
  EXPECT_EQ(job.status().failed, 0);
}

}  // namespace
}  // namespace e2e
