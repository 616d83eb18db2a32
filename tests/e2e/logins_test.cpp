// Crawls with the user's credentials: actions, lost sessions, and secrets that a site echoes.
#include <fmt/core.h>

#include <atomic>

#include "tests/e2e/job.h"

namespace e2e {
namespace {

class Logins : public Test {
 protected:
  std::string cookies(const std::string& value) const {
    return job.file(value + ".txt", "127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\t" + value + "\n");
  }
  Outcome crawl(const Arguments& more = {}) const {
    return job.crawl(Arguments{site.url(), "--cookies", cookies("first")} + more);
  }
  Outcome recrawl(const Arguments& more = {}) const {
    return run(job.command(Arguments{"recrawl", job.folder()} + more));
  }

  Site site;
  Job job;
};

using Actions = Logins;

TEST_F(Actions, AreHeldBackHoweverTheyAreReachedAndPagesAboutThemAreNot) {
  site.on(
      "/",
      html(
          anchors({"/logout", "/post.php?id=3&action=trash", "/x?id=4&_wpnonce=5f3a9c01bb", "/hop",
                   "/refresh", "/help/how-to-delete-a-file"}) +
          R"html(<a href="/posts/5" data-method="delete">x</a> <a href="/posts/6" data-method="delete">x</a> <a href="/posts/6">Show</a>
                       <a href="/go?n=7" onclick="return confirm('Sure?')">x</a> <img src="/comments/8/approve">)html"));
  site.on("/hop", redirect("/users/9/delete"));
  site.on("/refresh", html("", {"Refresh: 0; url=/unsubscribe?list=2"}));
  site.on("/sitemap.xml", text(site.url("/signout") + "\n"));
  site.otherwise(html("<a href=/logout>Log out</a>"));

  const Outcome outcome = crawl({"--ignore-robots", "--assets"});
  EXPECT_THAT(outcome, AllOf(Exits(0), Says("look like actions"), Says("/logout"), Says("/posts/5"),
                             Says("/users/9/delete"), Not(Says("/posts/6"))));
  EXPECT_THAT(site.journal().targets(),
              AllOf(Each(AnyOf("/", "/help/how-to-delete-a-file", "/hop", "/posts/6", "/refresh")),
                    IsSupersetOf({"/help/how-to-delete-a-file", "/posts/6"})));
  EXPECT_EQ(job.status().not_followed["action"], 10);
  EXPECT_THAT(job.why(site.url("/logout")),
              AllOf(Says("action"), Says("--allow-action"), Says("linked from " + site.url())));
  EXPECT_THAT(job.why(site.url("/go?n=7")), AllOf(Says("action"), Says("confirmation")));
  EXPECT_THAT(run(job.command({"export", job.folder(), "--format", "left-out"})),
              Says(R"(/signout","reason":"action")"));
}

TEST_F(Actions, AreFollowedOnceAllowedOrWithoutCredentials) {
  site.on("/", html(anchors({"/reports/3/delete", "/logout"}) +
                    "<a href=/big data-confirm=Sure>Big</a>"));
  EXPECT_THAT(crawl(), Exits(0));
  EXPECT_THAT(job.resume({"--allow-action", "/reports/|/big"}), Exits(0));
  EXPECT_THAT(site.journal().targets(),
              AllOf(IsSupersetOf({"/big", "/reports/3/delete"}), Not(Contains("/logout"))));
  EXPECT_EQ(job.status().not_followed["action"], 1);

  EXPECT_THAT(Job().crawl({site.url(), "--header", "Accept-Language: de"}), Exits(0));
  EXPECT_THAT(site.journal().targets(), Contains("/logout"));
}

TEST_F(Actions, ThatAnAnonymousPassFetchedAreHeldBackFromALoggedInOne) {
  site.on("/", page_linking({"/item/3/delete"}));
  EXPECT_THAT(job.crawl({site.url()}), Exits(0));
  site.on("/robots.txt", redirect("/logout"));
  EXPECT_THAT(recrawl({"--header", "X-Api-Key: k"}),
              AllOf(Exits(0), Says("look like actions"), Says("/item/3/delete")));
  EXPECT_THAT(site.journal().targets(), ElementsAre("/", "/", "/item/3/delete"));
}

TEST_F(Actions, ThatOnlyMarkupGuardsAreHeldBackThoughAnAnonymousRunQueuedThem) {
  site.on("/", html("<a href=/t/7/x data-method=post>x</a> <a href=/t/8 data-method=delete>x</a> "
                    "<a href=/t/8>Show</a>"));
  EXPECT_THAT(job.crawl({site.url(), "--max-pages", "1"}), Exits(0));
  EXPECT_THAT(job.resume({"--cookies", cookies("first"), "--max-pages", "none"}),
              AllOf(Exits(0), Says("/t/7/x")));
  EXPECT_THAT(recrawl(), Exits(0));
  EXPECT_THAT(site.journal().targets(), AllOf(Contains("/t/8"), Not(Contains("/t/7/x"))));

  Job bare;
  EXPECT_THAT(bare.crawl({site.url(), "--max-pages", "1", "--store", "none"}), Exits(0));
  EXPECT_THAT(bare.resume({"--cookies", cookies("first")}), AllOf(Exits(2), Says("new job")));
}

// How a site treats those who are not logged in.
struct Door {
  std::string name;
  Reply refusal;
  bool has_logout;
};
void PrintTo(const Door& door, std::ostream* stream) {
  *stream << door.name;
}

// The home page is public, and leads to twelve private pages.
class Sessions : public Logins, public WithParamInterface<Door> {
 protected:
  void SetUp() override {
    site.otherwise([this](const Request& request) {
      const bool is_private = request.target.starts_with("/private/");
      if (request.target == last_page && std::exchange(ends_by_itself, false))
        is_first_alive = false;
      const std::string cookie = request.header("cookie");
      const bool is_in =
          cookie == "session=second" || (cookie == "session=first" && is_first_alive);
      const std::string menu = is_in && GetParam().has_logout ? "<a href=/logout>Log out</a>" : "";
      if (request.target == "/") return html(menu + anchors(private_pages));
      if (request.target == "/login") return html("<input type=password>");
      if (!is_private) return respond(404);
      return is_in && request.target != closed_page
                 ? html(menu + "<title>Shed</title>quince " + request.target)
                 : GetParam().refusal;
    });
  }

  int private_pages_stored() const {
    const std::vector<Record> records = job.records();
    return static_cast<int>(std::count_if(records.begin(), records.end(), [](const Record& record) {
      return mentions(record.block, "quince");
    }));
  }

  const Strings private_pages = numbered("/private/", 12);
  std::string last_page, closed_page;
  bool ends_by_itself = true;
  std::atomic<bool> is_first_alive = true;
};

TEST_P(Sessions, ThatEndStopTheJobAndNewCookiesCompleteIt) {
  last_page = "/private/5";
  EXPECT_THAT(crawl(), AllOf(Exits(1), Says("session is lost"), Says("--cookies FILE"),
                             Not(Says("complete"))));
  EXPECT_EQ(job.status().state, "stopped");
  EXPECT_EQ(job.status().queued, 7);
  EXPECT_EQ(job.stored_urls().size(), 6);
  EXPECT_THAT(job.resume(), AllOf(Exits(1), Says("session is lost")));

  EXPECT_THAT(job.resume({"--cookies", cookies("second")}), AllOf(Exits(0), Says("complete")));
  EXPECT_EQ(private_pages_stored(), 12);
  EXPECT_EQ(job.stored_urls().size(), 13);
}

TEST_P(Sessions, ThatHaveEndedLeaveNothingGoneOrChangedInARecrawl) {
  EXPECT_THAT(crawl({"--per-host", "4"}), Exits(0));
  is_first_alive = false;
  EXPECT_THAT(recrawl(),
              AllOf(Exits(1), Says("session is lost"), Says("0 changed"), Says("0 gone")));
  EXPECT_THAT(job.resume({"--cookies", cookies("second")}),
              AllOf(Exits(0), Says("0 changed, 13 unchanged, 0 gone")));
}

TEST_P(Sessions, OutliveOnePageThatIsClosedToTheUser) {
  closed_page = "/private/5";
  EXPECT_THAT(crawl(), AllOf(Exits(0), Says("The job is complete")));
  EXPECT_EQ(private_pages_stored(), 11);
  EXPECT_THAT(site.journal().requests_for(closed_page),
              Contains(Field(&Request::head, HasSubstr("session="))).Times(1));
}

INSTANTIATE_TEST_SUITE_P(
    Door, Sessions,
    Values(Door{"Redirect", redirect("/login?next=x"), false},
           Door{"Status401", respond(401), false}, Door{"Status403", respond(403), false},
           Door{"Form", html("<title>Hello</title><input type=password>"), false},
           Door{"Words", html("<title>Oops</title><h1>Permission Denied</h1>"), false},
           Door{"NotFound", respond(404), true}, Door{"Teaser", html("<p>Members read on."), true},
           Door{"BackHome", redirect("/"), true}, Door{"Hidden", respond(404), false},
           Door{"SentHome", redirect("/"), false},
           Door{"Template",
                html("<nav hidden><a href=/logout>Log out</a></nav><input type=password>"), true}),
    PrintToStringParamName());

TEST_F(Logins, AClearedSessionCookieStopsTheJobAndAnotherCookieDoesNot) {
  site.on("/", page_linking({"/a", "/b", "/c"}));
  site.on("/a", html("a", {"Set-Cookie: notice=; Max-Age=0; Path=/"}));
  site.on("/b",
          html("b", {"Set-Cookie: sid=deleted; Expires=Thu, 01 Jan 1970 00:00:01 GMT; Path=/"}));
  site.on("/c", html("c"));
  EXPECT_THAT(job.crawl({site.url(), "--header", "Cookie: sid=1; notice=2"}),
              AllOf(Exits(1), Says("/b clears your cookie sid")));
  EXPECT_THAT(job.stored_urls(), ElementsAre(site.url(), site.url("/a")));
  EXPECT_THAT(job.resume({"--ignore-lost-session"}), Exits(0));
  EXPECT_EQ(job.status().fetched, 4);
}

TEST_F(Logins, TheUsersCookieBeatsOneThatAnAnonymousPassWasGiven) {
  site.in_turn("/", {html("out", {"Set-Cookie: session=anonymous; Path=/"}), html("in")});
  EXPECT_THAT(job.crawl({site.url()}), Exits(0));
  EXPECT_THAT(recrawl({"--cookies", cookies("first")}), Exits(0));
  EXPECT_EQ(site.journal().requests_for("/").at(1).header("cookie"), "session=first");
}

TEST_F(Logins, APageThatTalksOfDenialsAndABrokenWitnessStopNothing) {
  int homes = 0;
  site.otherwise([&](const Request& request) {
    if (request.header("cookie").empty()) return respond(401);
    if (request.target == "/")
      return html("<h1>Fixing 403 Forbidden errors</h1>" + anchors({"/a", "/missing", "/b"}));
    if (request.target == "/a")
      return ++homes == 1 ? html("<a href=/logout>Log out</a>") : respond(500);
    return request.target == "/b" ? html("<a href=/logout>Log out</a>") : respond(404);
  });
  EXPECT_THAT(crawl(), AllOf(Exits(0), Says("The job is complete")));
  EXPECT_EQ(job.status().fetched, 4);
}

TEST_F(Logins, ACookieThatIsAWordMasksNoUrl) {
  site.on("/", redirect("/engineering/"));
  EXPECT_THAT(job.crawl({site.url(), "--header", "Cookie: team=engineering"}), Exits(0));
  EXPECT_THAT(job.stored_urls(), Contains(site.url("/engineering/")));
}

TEST_F(Logins, CookiesThatNeverWorkedAreSaidToFail) {
  site.on("/", redirect("/users/sign_in"));
  EXPECT_THAT(crawl(), AllOf(Exits(1), Says("does not accept your credentials")));
  EXPECT_THAT(job.stored_urls(), IsEmpty());
}

TEST_F(Logins, AnEchoedCookieReachesNoFileAndItsUrlsStillWork) {
  const std::string secret = "k7Fq2%2BZx81mN0pL4vTy6";
  site.on("/robots.txt", text("# for " + secret));
  site.on("/", redirect("/in?sid=" + secret, {"X-Session: " + secret}));
  site.on("/in?sid=" + secret,
          html(deflated(std::string(70'000, ' ') + anchors({"/next?sid=" + secret})),
               {"Content-Encoding: gzip"}));
  site.on("/next?sid=" + secret, html("<title>k7Fq2+Zx81mN0pL4vTy6</title>quince"));
  const Outcome outcome = job.crawl({site.url(), "--cookies", cookies(secret)});
  EXPECT_THAT(outcome, AllOf(Exits(0), Not(Says("Zx81mN0pL4vTy6"))));
  EXPECT_THAT(job.pages(), ElementsAre(Field(&Page::status, 302), Field(&Page::status, 200),
                                       Field(&Page::status, 200)));
  EXPECT_THAT(job.verify(), Exits(0));
  for (const Record& record : job.records())
    EXPECT_THAT(record.block, Not(HasSubstr("Zx81mN0pL4vTy6")));
  for (const auto& file : job.files("", "")) {
    if (file.filename().string().starts_with("crawl.db")) {
      EXPECT_THAT(read_file(file), Not(HasSubstr("Zx81mN0pL4vTy6"))) << file;
    }
  }
}

TEST_F(Logins, ASessionThatTheSiteOpensForTheUsersPasswordIsAsSecret) {
  site.on("/", page_linking({"/next"}, {"Set-Cookie: JSESSIONID=5c1e77aa90; HttpOnly",
                                        "Set-Cookie: theme=dark"}));
  site.on("/next", html("next"));
  EXPECT_THAT(job.crawl({"http://reader:letmein@" + site.host() + "/"}), Exits(0));
  EXPECT_THAT(site.journal().requests_for("/next").at(0).header("cookie"),
              AllOf(HasSubstr("5c1e77aa90"), HasSubstr("dark")));
  for (const Record& record : job.records())
    EXPECT_THAT(record.block, Not(HasSubstr("5c1e77aa90")));
  EXPECT_THAT(read_file(job.folder() / "crawl.db"),
              AllOf(Not(HasSubstr("5c1e77aa90")), HasSubstr("dark")));
}

}  // namespace
}  // namespace e2e
