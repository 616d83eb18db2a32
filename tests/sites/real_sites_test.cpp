#include <fmt/core.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "tests/e2e/job.h"
#include "tests/sites/real_site.h"
#include "tests/support/network.h"

namespace sites {
namespace {

using namespace e2e;

struct Software {
  std::string name;
  // Targets, each with a place for a number.
  std::string topic;
  std::string comments;
  std::string private_page;
  // Bounds that let a crawl meet every kind of view and action, though not for every topic.
  Arguments every_view;
  // What a user would type to get the pages without their endless views.
  Arguments pages_only;
};

void PrintTo(const Software& software, std::ostream* stream) {
  *stream << software.name;
}

const Software dokuwiki{
    .name = "DokuWiki",
    .topic = "/doku.php?id=topic{}",
    .comments = "/doku.php?id=talk:topic{}",
    .private_page = "/doku.php?id=private:shed{}",
    .every_view =
        {"--max-depth", "4", "--exclude",
         R"(id=(talk|private|topic([2-9]|\d\d)).*&|do=export.*id=(talk|private)|tab_files=|taskrunner.*topic)"},
    .pages_only = {"--exclude", "[?&]do=|[?&]rev=|[?&]idx="}};
const Software mediawiki{
    .name = "MediaWiki",
    .topic = "/index.php/Topic_{}",
    .comments = "/index.php/Talk:Topic_{}",
    .private_page = "/index.php/Shed_{}",
    .every_view =
        {"--max-depth", "3", "--exclude",
         R"((\?|Special:).*(Topic.([2-9]|\d\d)|Shed.[2-6])|curid=|[?&](limit|days|hide\w+|returnto)=)"},
    .pages_only = {"--exclude", R"(index\.php\?|Special:|api\.php)"}};
const Software wordpress{.name = "WordPress",
                         .topic = "/topic-{}/",
                         .comments = "/topic-{}/",
                         .private_page = "/shed-{}/",
                         .every_view = {"--max-depth", "4"},
                         .pages_only = {"--exclude", "replytocom=|/wp-json/|/feed/"}};

constexpr int topics = 20;
constexpr int private_pages = 6;
constexpr std::string_view private_word = "quince";

class PrivateNetwork : public testing::Environment {
  void SetUp() override { enter_a_network_of_our_own(); }
};
const auto* const private_network = AddGlobalTestEnvironment(new PrivateNetwork);

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(c));
  return text;
}

class RealSites : public TestWithParam<Software> {
 protected:
  std::string url(const std::string& target, int number) const {
    return site.url(fmt::format(fmt::runtime(target), number));
  }
  // Avatars and logos come from hosts that cannot be reached from here, and would stay queued.
  Arguments options(const Arguments& bounds) const {
    return Arguments{site.url(), "--ignore-robots", "--per-host",
                     "2",        "--exclude",       "^https?://[^/]*[a-z]"} +
           bounds;
  }
  Arguments logged_in() const { return {"--cookies", site.cookies()}; }

  static Outcome finish(const Command& command) { return run(command, Seconds(400)); }
  Outcome crawl(const Arguments& arguments) const { return finish(job.crawl_command(arguments)); }
  Outcome recrawl() const { return finish(job.command({"recrawl", "job"})); }
  Outcome check(const Arguments& arguments) const {
    return finish(job.command(Arguments{"check", "--delay", "0", "--json"} + arguments));
  }

  // The private pages whose text is in the export.
  int private_pages_exported() const {
    std::istringstream lines(run(job.command({"export", "job", "--format", "text",
                                              "--keep-opted-out", "--keep-duplicates"}))
                                 .out);
    std::set<std::string> urls;
    for (std::string line; std::getline(lines, line);) {
      const auto page = nlohmann::json::parse(line);
      if (mentions(page["text"].get<std::string>(), private_word)) urls.insert(page["url"]);
    }
    int found = 0;
    for (int n = 1; n <= private_pages; ++n)
      found += urls.contains(url(software.private_page, n)) ? 1 : 0;
    return found;
  }

  Strings html_pages_that_are(std::string_view change) const {
    Strings urls;
    for (const Page& page : job.pages()) {
      if (page.change == change && page.content_type.starts_with("text/html"))
        urls.push_back(page.url);
    }
    return urls;
  }

  void expect_few_changes() const {
    const Strings changed = html_pages_that_are("changed");
    const size_t pages = changed.size() + html_pages_that_are("unchanged").size();
    fmt::print("{} of {} HTML pages changed, and {} actions were held back\n", changed.size(),
               pages, job.status().not_followed["action"]);
    EXPECT_GE(pages, topics + private_pages);
    EXPECT_LE(changed.size(), pages / 50) << PrintToString(changed);
    EXPECT_THAT(html_pages_that_are("gone"), IsEmpty());
  }

  void expect_every_edit_to_be_found() const {
    // In a paragraph, a list of links, a table, a caption, code, a comment, an image and a link.
    for (const char* word :
         {"auburn", "birch", "cobalt", "dahlia", "ember", "fennel", "garnet", "hazel"})
      site.edit(word, "spare");
    ASSERT_THAT(recrawl(), Exits(0));
    const Strings changed = html_pages_that_are("changed");
    for (int n = 1; n <= 8; ++n)
      EXPECT_THAT(changed, Contains(url(n == 6 ? software.comments : software.topic, n)));
    const Strings unchanged = html_pages_that_are("unchanged");
    for (int n = 9; n <= topics; ++n) EXPECT_THAT(unchanged, Contains(url(software.topic, n)));
  }

  void expect_a_new_session_to_complete_the_job() const {
    EXPECT_GT(job.status().queued, 0);
    EXPECT_THAT(html_pages_that_are("gone"), IsEmpty());
    ASSERT_THAT(job.resume({"--cookies", site.log_in(), "--delay", "0"}), Exits(0));
    EXPECT_EQ(job.status().state, "complete");
    EXPECT_EQ(private_pages_exported(), private_pages);
    EXPECT_THAT(job.verify(), Exits(0));
  }

  const Software& software = GetParam();
  RealSite site{lower_case(software.name)};
  Job job;
};

// `check` has gone through the site. It may well have found broken links.
MATCHER(HasChecked, "") {
  return arg.status <= 1 && nlohmann::json::accept(arg.out) && !mentions(arg.err, "session");
}

TEST_P(RealSites, AnAdministratorsCookiesChangeNothing) {
  const std::string before = site.dump();
  const Arguments arguments = options(software.every_view) + logged_in();
  ASSERT_THAT(crawl(arguments + Arguments{"--assets"}), AllOf(Exits(0), Says("--allow-action")));
  EXPECT_EQ(private_pages_exported(), private_pages);
  EXPECT_THAT(job.stored_urls(), Contains(HasSubstr("arnet.png")));
  ASSERT_THAT(recrawl(), Exits(0));
  expect_few_changes();
  EXPECT_THAT(check(arguments), HasChecked());

  EXPECT_EQ(site.dump(), before);
  EXPECT_THAT(site.page_for_administrator(url(software.private_page, 1)), HasSubstr(private_word));
  site.edit("auburn", "ochre");
  EXPECT_TRUE(site.dump() != before) << "the dump would not show a change";
}

TEST_P(RealSites, AVisitorGetsThePublicPagesAndFindsThemUnchanged) {
  ASSERT_THAT(crawl(options(software.every_view) + Arguments{"--assets"}), Exits(0));
  EXPECT_EQ(private_pages_exported(), 0);
  ASSERT_THAT(recrawl(), Exits(0));
  expect_few_changes();
  EXPECT_THAT(check(options(software.pages_only)), HasChecked());
}

TEST_P(RealSites, AVisitorsRecrawlFindsEveryEdit) {
  ASSERT_THAT(crawl(options(software.pages_only)), Exits(0));
  EXPECT_EQ(job.status().state, "complete");
  expect_every_edit_to_be_found();
}

TEST_P(RealSites, AnAdministratorsRecrawlFindsEveryEdit) {
  ASSERT_THAT(crawl(options(software.pages_only) + logged_in()), Exits(0));
  expect_every_edit_to_be_found();
}

TEST_P(RealSites, ASessionThatEndsDuringACrawlStopsIt) {
  Process crawler(job.crawl_command(options(software.pages_only) + logged_in() +
                                    Arguments{"--delay", "300ms"}));
  ASSERT_TRUE(job.reaches(3));
  crawler.signal(SIGSTOP);
  site.end_session();
  crawler.signal(SIGCONT);
  ASSERT_THAT(crawler.wait(), AllOf(Exits(1), Says("session"), Says("--cookies")));
  expect_a_new_session_to_complete_the_job();
}

TEST_P(RealSites, ASessionThatEndedBeforeARecrawlStopsIt) {
  ASSERT_THAT(crawl(options(software.pages_only) + logged_in()), Exits(0));
  site.end_session();
  ASSERT_THAT(recrawl(), AllOf(Exits(1), Says("session"), Says("--cookies")));
  expect_a_new_session_to_complete_the_job();
  expect_few_changes();
}

INSTANTIATE_TEST_SUITE_P(, RealSites, Values(dokuwiki, mediawiki, wordpress),
                         PrintToStringParamName());

TEST(FreshDokuWiki, TheSummaryNamesTheOptionThatGetsPastNofollow) {
  const RealSite site("dokuwiki", {{"SITE_IS_FRESH", "1"}});
  const Job job;
  ASSERT_THAT(job.crawl(Arguments{site.url()} + dokuwiki.pages_only),
              AllOf(Exits(0), Says("--ignore-nofollow")));
  const std::string topic = site.url("/doku.php?id=topic1");
  EXPECT_THAT(job.why(topic), Says("nofollow"));
  ASSERT_THAT(job.resume({"--ignore-nofollow"}), Exits(0));
  EXPECT_EQ(job.page(topic).status, 200);
}

}  // namespace
}  // namespace sites
