// Which pages a crawl ends up with: all of them once, within its scope and limits.
#include <fmt/core.h>

#include <algorithm>

#include "tests/e2e/job.h"
#include "tests/support/nginx.h"

namespace e2e {
namespace {

const Arguments in_parallel = {"--threads", "8", "--per-host", "8"};
const Arguments all_of_loopback = {"--scope", "any", "--allow-net", "127.0.0.0/8"};

TEST(Coverage, EveryPageOfManyHostsIsAskedForOnce) {
  const Web web({.hosts = 20, .pages = 100, .other_links = 20, .cross_host = 0.3});
  Job job;
  ASSERT_THAT(job.crawl(Arguments{web.url()} + in_parallel + all_of_loopback), Exits(0));
  EXPECT_TRUE(job.holds_exactly(web.urls()));
  EXPECT_THAT(web.journal().targets(), SizeIs(2000));
  EXPECT_THAT(web.journal().requests_for("/robots.txt"), SizeIs(20));
}

TEST(Coverage, AChainIsFollowedToItsEndByManyThreads) {
  const Web web({.pages = 200, .children = 1, .other_links = 0});
  for (int round = 0; round < 5; ++round) {
    Job job;
    ASSERT_THAT(job.crawl(Arguments{web.url()} + in_parallel), Exits(0));
    EXPECT_TRUE(job.holds_exactly(web.urls()));
  }
}

TEST(Coverage, AFilterFarTooSmallCostsNoPage) {
  const Web web({.pages = 6000, .children = 50, .page_bytes = 0});
  Job job;
  job.environment = tiny_structures();
  job.shrink("filter=1024");
  job.shrink("cache=16");
  ASSERT_THAT(job.crawl(Arguments{web.url()} + in_parallel), Exits(0));
  EXPECT_TRUE(job.holds_exactly(web.urls()));
  EXPECT_GT(job.status().false_positives, 0);
}

TEST(Coverage, EvictedHostsKeepTheirQueues) {
  const Web web({.hosts = 300, .pages = 6, .cross_host = 0.8});
  Job job;
  job.environment = tiny_structures();
  job.shrink("hosts=16384");
  ASSERT_THAT(job.crawl(Arguments{web.url(), "--memory", "64M"} + all_of_loopback), Exits(0));
  EXPECT_TRUE(job.holds_exactly(web.urls()));
}

TEST(Coverage, AHostIsCrawledBreadthFirst) {
  const Web web({.pages = 121, .other_links = 0});
  Job job;
  job.environment = tiny_structures();
  ASSERT_THAT(job.crawl({web.url(), "--threads", "1"}), Exits(0));
  std::map<std::string, int> depth_of;
  for (const auto& page : job.pages()) depth_of[page.url] = page.depth;
  std::vector<int> depths;
  for (const auto& request : web.journal().requests()) {
    if (request.target != "/robots.txt" && request.target != "/sitemap.xml")
      depths.push_back(depth_of.at(web.url(request.target)));
  }
  ASSERT_THAT(depths, SizeIs(121));
  EXPECT_TRUE(std::is_sorted(depths.begin(), depths.end()));
}

TEST(Scope, ReachesAsFarAsItsName) {
  const std::map<std::string, Strings> reached = {
      {"prefix", {"/docs/", "/docs/in"}},
      {"host", {"/docs/", "/docs/in", "/out", "/twin"}},
      {"domain", {"/docs/", "/docs/in", "/out", "/sub", "/twin"}},
      {"any", {"/docs/", "/docs/in", "/far", "/out", "/sub", "/twin"}}};
  for (const auto& [scope, targets] : reached) {
    Site site;
    site.on("/docs/",
            page_linking({"in", "/out", site.url_at("www.one.test", "/twin"),
                          site.url_at("blog.one.test", "/sub"), site.url_at("two.test", "/far")}));
    Job job;
    for (const char* name : {"one.test", "www.one.test", "blog.one.test", "two.test"}) {
      job.dns.add(name);
    }
    const std::string seed = site.url_at("one.test", "/docs/");
    ASSERT_THAT(job.crawl({seed, "--scope", scope, "--allow-net", "127.0.0.0/8"}), Exits(0));
    EXPECT_EQ(site.journal().targets(), targets) << scope;
  }
}

TEST(Scope, IsNarrowedByIncludeAndExclude) {
  Site site;
  site.on("/news/", page_linking({"today", "today.pdf", "/shop/"}));
  EXPECT_THAT(Job().crawl({site.url("/news/"), "--include", "/news/", "--exclude", "\\.pdf$"}),
              Exits(0));
  EXPECT_THAT(site.journal().targets(), ElementsAre("/news/", "/news/today"));
}

TEST(Scope, ABlocklistTakesOutItsDomainsAndTheirSubdomainsOnly) {
  Site site;
  Job job;
  Strings links;
  for (const char* name : {"ads.test", "cdn.ads.test", "spy.test", "roads.test"}) {
    job.dns.add(name);
    links.push_back(site.url_at(name, std::string("/") + name));
  }
  site.on("/", page_linking(links));
  std::string list = "# Unwanted\r\nads.test\r\n0.0.0.0 spy.test\r\n";
  for (const auto& name : numbered("filler-", 50'000)) list += name + ".test\n";
  // A filter this small answers "maybe" for every name.
  job.shrink("filter=1024");

  const Arguments blocking = {site.url(), "--blocklist", job.file("hosts", list)};
  ASSERT_THAT(job.crawl(blocking + all_of_loopback), Exits(0));
  EXPECT_THAT(site.journal().targets(), ElementsAre("/", "/roads.test"));
  EXPECT_EQ(job.status().not_followed["blocklist"], 3);
  EXPECT_THAT(job.why(links[1]), Says("the blocklist has"));
}

TEST(Scope, ABlocklistIsReadAgainWhenItChanges) {
  const Web endless({.pages = 1'000'000, .children = 1, .other_links = 0});
  Job job;
  job.dns.add("late.test");
  const std::string list = job.file("blocked.txt", "other.test\n");
  Process crawl(
      job.crawl_command({endless.url_at("late.test"), "--blocklist", list, "--delay", "50ms"}));
  ASSERT_TRUE(job.reaches(2));
  write_file(list, "other.test\nlate.test\n");
  EXPECT_THAT(crawl.wait(60s), Exits(0));
}

TEST(Limits, MaxPagesStoresExactlyThatManyAndCanBeLifted) {
  const Web web({.pages = 300, .children = 20});
  Job job;
  ASSERT_THAT(job.crawl(Arguments{web.url(), "--max-pages", "37"} + in_parallel), Exits(0));
  EXPECT_THAT(job.stored_urls(), SizeIs(37));
  ASSERT_THAT(job.resume({"--max-pages", "100"}), Exits(0));
  EXPECT_THAT(job.stored_urls(), SizeIs(100));
  ASSERT_THAT(job.resume({"--max-pages", "none"}), Exits(0));
  EXPECT_TRUE(job.holds_exactly(web.urls()));
}

TEST(Limits, MaxPagesPerHostHoldsForEachHostAndCanBeLifted) {
  const Web web({.hosts = 3, .pages = 30});
  Job job;
  const Arguments limited = {web.url(), "--max-pages-per-host", "7"};
  ASSERT_THAT(job.crawl(limited + in_parallel + all_of_loopback), Exits(0));
  const Strings stored = job.stored_urls();
  for (const char* address : {"127.0.0.1", "127.0.0.2", "127.0.0.3"}) {
    EXPECT_THAT(stored, Contains(StartsWith(web.url_at(address))).Times(7));
  }
  ASSERT_THAT(job.resume({"--max-pages-per-host", "none"}), Exits(0));
  EXPECT_TRUE(job.holds_exactly(web.urls()));
}

TEST(Limits, MaxDepthCanBeRaised) {
  const Web web({.pages = 121, .other_links = 0});
  Job job;
  ASSERT_THAT(job.crawl({web.url(), "--max-depth", "0"}), Exits(0));
  EXPECT_THAT(job.stored_urls(), ElementsAre(web.url()));
  ASSERT_THAT(job.resume({"--max-depth", "2"}), Exits(0));
  EXPECT_THAT(job.stored_urls(), SizeIs(1 + 3 + 9));
  ASSERT_THAT(job.resume({"--max-depth", "none"}), Exits(0));
  EXPECT_TRUE(job.holds_exactly(web.urls()));
}

TEST(Limits, DepthIsTheShortestPathEvenWhenThatIsTheSlowest) {
  Site site;
  site.on("/", page_linking({"/slow", "/fast"}));
  site.on("/slow", delayed(400ms, page_linking({"/junction"})));
  site.on("/fast", page_linking({"/detour"}));
  site.on("/detour", page_linking({"/junction"}));
  site.on("/junction", page_linking({"/leaf"}));
  site.on("/leaf", page_linking({"/too-deep"}));
  Job job;
  ASSERT_THAT(job.crawl(Arguments{site.url(), "--max-depth", "3"} + in_parallel), Exits(0));
  EXPECT_EQ(job.page(site.url("/junction")).depth, 2);
  EXPECT_THAT(site.journal().targets(), AllOf(Contains("/leaf"), Not(Contains("/too-deep"))));
}

TEST(Limits, MaxDepthGivesTheSameSetWithOneThreadOrEight) {
  const Web web({.hosts = 5, .pages = 400, .other_links = 2, .cross_host = 0.4});
  const Arguments shallow = Arguments{web.url(), "--max-depth", "4"} + all_of_loopback;
  Job alone;
  Job together;
  ASSERT_THAT(alone.crawl(shallow + Arguments{"--threads", "1"}), Exits(0));
  ASSERT_THAT(together.crawl(shallow + in_parallel), Exits(0));
  EXPECT_THAT(alone.stored_urls(), SizeIs(AllOf(Gt(121), Lt(2000))));
  EXPECT_TRUE(same_lists(together.stored_urls(), alone.stored_urls()));
}

TEST(Limits, MaxDurationAndMaxBytesEndACrawlThatWouldGoOn) {
  const Web web({.pages = 1'000'000, .page_bytes = 10'000, .latency = 5ms});
  Job timed;
  EXPECT_THAT(timed.crawl({web.url(), "--max-duration", "1s"}),
              AllOf(Exits(0), Says("Stopped at --max-duration"), Field(&Outcome::wall, Ge(1s))));
  EXPECT_GT(timed.status().queued, 0);

  Job sized;
  EXPECT_THAT(sized.crawl({web.url(), "--max-bytes", "200K"}),
              AllOf(Exits(0), Says("Stopped at --max-bytes")));
  EXPECT_THAT(sized.status().bytes, AllOf(Ge(200'000), Lt(300'000)));
}

TEST(Traps, AGrowingPathIsCutAndNamed) {
  Site site;
  site.otherwise(page_linking({"www.partner.test/terms/"}));
  Job job;
  EXPECT_THAT(job.crawl({site.url("/legal/"), "--max-pages", "500"}),
              AllOf(Exits(0), Says("trap"), Says("/legal/")));
  EXPECT_LT(job.status().fetched, 20);
  EXPECT_EQ(job.status().not_followed["trap"], 1);
}

TEST(Traps, AGrowingQueryIsCut) {
  Site site;
  site.otherwise([](const Request& request) { return page_linking({request.target + "&s=up"}); });
  Job job;
  ASSERT_THAT(job.crawl({site.url("/list?q=1"), "--max-pages", "500"}), Exits(0));
  EXPECT_LT(job.status().fetched, 20);
  EXPECT_EQ(job.status().not_followed["trap"], 1);
}

TEST(Traps, HonestPaginationIsFetchedWhole) {
  Site site;
  for (int page = 1; page <= 500; ++page) {
    site.on(fmt::format("/list?page={}", page),
            page_linking({fmt::format("?page={}", std::min(page + 1, 500))}));
  }
  ASSERT_THAT(Job().crawl({site.url("/list?page=1")}), Exits(0));
  EXPECT_THAT(site.journal().targets(), SizeIs(500));
}

class RealSite : public TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (!Nginx::installed()) GTEST_SKIP() << "install nginx and openssl";
    if (!std::filesystem::exists(GetParam())) GTEST_SKIP() << "nothing at " << GetParam();
    nginx_ = std::make_unique<Nginx>(NginxOptions{.root = GetParam()});
    seed_ = nginx_->url("/index.html");
    ASSERT_THAT(job_.crawl({seed_, "--per-host", "8"}), Exits(0));
  }

  std::unique_ptr<Nginx> nginx_;
  std::string seed_;
  Job job_;
};

TEST_P(RealSite, HasThePagesThatWgetReachesAskedForOnceEach) {
  const auto wget = find_program("wget");
  if (!wget) GTEST_SKIP() << "install wget";
  const Strings ours = html_pages(nginx_->take_log());
  run({.words = {*wget, "--no-config", "--no-proxy", "--quiet", "--recursive", "--level=inf",
                 "--delete-after", "--no-directories", "--follow-tags=a,area,frame,iframe,meta",
                 seed_},
       .folder = job_.scratch()},
      250s);
  const Strings theirs = html_pages(nginx_->take_log());
  EXPECT_THAT(theirs, SizeIs(Gt(400)));
  EXPECT_TRUE(same_lists(ours, theirs));
  EXPECT_THAT(job_.verify(), Exits(0));
}

TEST_P(RealSite, HasEveryRecordReadByWarcio) {
  const auto node = find_program("node");
  if (!node || !std::filesystem::exists(WARCIO_PROGRAM)) {
    GTEST_SKIP() << "install node, and run `npm install --prefix tests/e2e`";
  }
  const auto warcs = job_.files("warc", ".warc.gz");
  ASSERT_THAT(warcs, SizeIs(1));
  const Outcome index = run({.words = {*node, WARCIO_PROGRAM, "index", warcs[0]}}, 250s);
  ASSERT_THAT(index, Exits(0));
  EXPECT_EQ(index.err, "");
  EXPECT_EQ(std::count(index.out.begin(), index.out.end(), '\n'), read_warc(warcs[0]).size());
}

std::string site_name(const TestParamInfo<const char*>& site) {
  return Strings{"Jdk", "Postgresql", "Python"}.at(site.index);
}

INSTANTIATE_TEST_SUITE_P(Debian, RealSite, Values(jdk_docs, postgresql_docs, python_docs),
                         site_name);

}  // namespace
}  // namespace e2e
