// Assets, revisits, and the exports that replay tools read.
#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/e2e/job.h"

namespace e2e {
namespace {

Reply css(std::string_view text) {
  return respond(200, text, {"Content-Type: text/css"});
}

std::vector<Record> of_type(const Job& job, std::string_view type) {
  std::vector<Record> records = job.records();
  std::erase_if(records, [&](const Record& record) { return record.type() != type; });
  return records;
}

Strings lines_of(const std::string& text) {
  Strings lines;
  std::istringstream in(text);
  for (std::string line; std::getline(in, line);) lines.push_back(line);
  return lines;
}

TEST(Assets, ComeFromAnyHostWhichIsNotCrawledFurther) {
  Site site;
  Site cdn("127.0.0.2");
  const Site guarded("127.0.0.3");
  site.on("/", html(fmt::format("<link rel=stylesheet href={}><img src={}><img src={}><img "
                                "src={}><img src=/moved><img src=/ad.png>",
                                cdn.url("/css/a.css"), cdn.url("/page"), cdn.url("/private.png"),
                                guarded.url("/a.png"))));
  site.on("/moved", redirect(cdn.url("/there.png")));
  cdn.on("/robots.txt", text("User-agent: *\nDisallow: /private\nSitemap: " + cdn.url("/map.xml")));
  cdn.on("/css/a.css", css("@import 'b.css';"));
  cdn.on("/css/b.css", css("@font-face { src: url(../font.woff2) }"));
  cdn.on("/page", html("<a href=/more><img src=/more.png>"));

  ASSERT_THAT(Job().crawl({site.url(), "--allow-net", "127.0.0.2/32"}), Exits(0));
  EXPECT_THAT(cdn.journal().requests(), IsEmpty());
  Job job;
  ASSERT_THAT(job.crawl({site.url(), "--assets", "--max-depth", "0", "--exclude", "/ad",
                         "--allow-net", "127.0.0.2/32"}),
              Exits(0));
  EXPECT_THAT(cdn.journal().targets(),
              ElementsAre("/css/a.css", "/css/b.css", "/font.woff2", "/page", "/there.png"));
  EXPECT_THAT(guarded.journal().requests(), IsEmpty());
  EXPECT_THAT(site.journal().requests_for("/ad.png"), IsEmpty());
  EXPECT_THAT(job.page(cdn.url("/font.woff2")),
              AllOf(Field(&Page::asset, true), Field(&Page::depth, 0)));
  EXPECT_THAT(job.why(cdn.url("/font.woff2")), Says("needed by " + cdn.url("/css/b.css")));
}

TEST(Assets, ThatAreAlsoLinksLoseNothingEitherWay) {
  Site site;
  site.on("/", html("<link rel=preload href=/page><a href=/page></a><a href=/first></a>"));
  site.on("/page", page_linking({"/behind"}));
  site.on("/first", html("<a href=/photo.jpg></a><link rel=stylesheet href=/late.css>"));
  site.on("/late.css", css("a { b: url(photo.jpg) }"));
  ASSERT_THAT(Job().crawl({site.url(), "--assets", "--max-depth", "1"}), Exits(0));
  EXPECT_THAT(site.journal().targets(),
              ElementsAre("/", "/behind", "/first", "/late.css", "/page", "/photo.jpg"));
}

TEST(Assets, ThatWereLinksFirstAreFollowedToAnotherSite) {
  Site site;
  const Site cdn("127.0.0.2");
  site.on("/", page_linking({"/photo.JPG", "/out"}));
  site.on("/photo.JPG", redirect(cdn.url("/photo")));
  site.on("/out", redirect(cdn.url("/page")));
  ASSERT_THAT(Job().crawl({site.url(), "--assets", "--allow-net", "127.0.0.2/32"}), Exits(0));
  EXPECT_THAT(cdn.journal().targets(), ElementsAre("/photo"));
}

TEST(Assets, ThatImportWithoutEndAreCut) {
  Site site;
  site.on("/", html("<style>@import 's';</style>"));
  site.otherwise([](const Request& request) { return css("@import '" + request.target + "x';"); });
  Job job;
  ASSERT_THAT(job.crawl({site.url(), "--assets"}), Exits(0));
  EXPECT_EQ(job.status().fetched, 21);
}

TEST(Revisits, NeverCrossATypeOrAStatus) {
  const std::string body(1000, 'x');
  Site site;
  site.on("/0", text(body));
  site.on("/1", css(body));
  site.on("/2", respond(404, body, {"Content-Type: text/css"}));
  site.on("/3", css(body));
  Job job;
  ASSERT_THAT(job.crawl(numbered(site.url(), 4)), Exits(0));
  EXPECT_THAT(of_type(job, "revisit"), ElementsAre(Property(&Record::url, site.url("/3"))));
}

// Each of twenty folders has the same page, which links to a tiny file of its own folder.
class Copies : public Test {
 protected:
  Copies() {
    site.on("/", page_linking(Strings{"/odd\"name{}?b=1&a=2", "/moved"} + folders));
    site.on("/moved", redirect("/"));
    for (const std::string& folder : folders) {
      site.on(folder, html("<title>Copy</title><a href=tiny>" + std::string(2000, 'x')));
      site.on(folder + "tiny", text("tiny"));
    }
  }
  Outcome export_as(const Arguments& arguments) const {
    return run(job.command(Arguments{"export", "job", "--format"} + arguments));
  }

  Strings folders = [] {
    Strings names = numbered("/", 20);
    for (std::string& name : names) name += '/';
    return names;
  }();
  Site site;
  Job job;
};

TEST_F(Copies, AreStoredOnceAcrossThreadsAndRunsAndKeepTheirLinks) {
  job.environment = tiny_structures();
  ASSERT_THAT(job.crawl({site.url(), "--per-host", "8", "--threads", "4", "--max-pages", "12"}),
              Exits(0));
  ASSERT_THAT(job.resume({"--max-pages", "none"}), Exits(0));
  const std::vector<Record> revisits = of_type(job, "revisit");
  ASSERT_THAT(revisits, SizeIs(19));
  const Record original = job.response(revisits[0].field("WARC-Refers-To-Target-URI"));
  for (const Record& revisit : revisits) {
    EXPECT_EQ(revisit.field("WARC-Profile"),
              "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest");
    EXPECT_EQ(revisit.field("WARC-Refers-To-Target-URI"), original.url());
    EXPECT_EQ(revisit.field("WARC-Refers-To-Date"), original.field("WARC-Date"));
    EXPECT_EQ(revisit.field("WARC-Payload-Digest"), original.field("WARC-Payload-Digest"));
    EXPECT_EQ(revisit.field("WARC-Truncated"), "length");
    EXPECT_EQ(revisit.payload(), "");
    EXPECT_EQ(job.page(revisit.url()).title, "Copy");
    EXPECT_EQ(job.response(revisit.url() + "tiny").payload(), "tiny");
  }
  EXPECT_EQ(job.status().revisits, 19);
  EXPECT_THAT(job.verify(), Exits(0));
}

TEST_F(Copies, HaveASortedIndexThatAgreesWithWarcios) {
  const auto node = find_program("node");
  if (!node || !std::filesystem::exists(WARCIO_PROGRAM))
    GTEST_SKIP() << "run `npm install --prefix tests/e2e`";
  ASSERT_THAT(job.crawl({site.url(), "--warc-size", "8K"}), Exits(0));
  ASSERT_THAT(run(job.command({"recrawl", "job"})), Exits(0));
  const Strings ours = lines_of(export_as({"cdxj"}).out);
  EXPECT_TRUE(std::is_sorted(ours.begin(), ours.end()));

  Arguments indexer = {*node, WARCIO_PROGRAM, "cdx-index"};
  for (const auto& warc : job.files("warc", ".warc.gz")) indexer.push_back(warc);
  // Its keys are not pywb's.
  const auto without_keys = [](const Strings& lines) {
    Strings rest;
    for (const std::string& line : lines) rest.push_back(line.substr(line.find(' ')));
    std::sort(rest.begin(), rest.end());
    return rest;
  };
  EXPECT_THAT(ours, SizeIs(2 * 44));
  EXPECT_TRUE(same_lists(without_keys(ours), without_keys(lines_of(run({indexer}).out))));
}

TEST_F(Copies, MakeAWaczWhoseHashesAndOffsetsHold) {
  ASSERT_THAT(job.crawl({site.url(), "--warc-size", "8K"}), Exits(0));
  // Bytes past the commit, as after a kill, must stay out.
  const auto last = job.files("warc", ".warc.gz").back();
  write_file(last, read_file(last) + "torn");
  ASSERT_THAT(export_as({"wacz", "--output", "plain.wacz"}), Exits(0));
  job.shrink("plain_index=0");
  job.file("blocked.wacz", export_as({"wacz"}).out);
  const Outcome check = run({.words = {"/usr/bin/python3", "-c", R"(
import gzip, hashlib, json, zipfile
for name, index in (("plain", "index.cdxj"), ("blocked", "index.cdx.gz")):
    wacz = zipfile.ZipFile(name + ".wacz")
    listed = json.loads(wacz.read("datapackage.json"))["resources"]
    for item in listed + [json.loads(wacz.read("datapackage-digest.json"))]:
        assert item["hash"] == "sha256:" + hashlib.sha256(wacz.read(item["path"])).hexdigest()
        assert wacz.getinfo(item["path"]).compress_type == zipfile.ZIP_STORED
        if item["path"].startswith("archive/"):
            gzip.decompress(wacz.read(item["path"]))
    lines = wacz.read("indexes/" + index)
    lines = (gzip.decompress(lines) if name == "blocked" else lines).decode().splitlines()
    for line in lines:
        entry = json.loads(line.split(" ", 2)[2])
        member = wacz.read("archive/" + entry["filename"])[int(entry["offset"]):][:int(entry["length"])]
        assert "URI: " + entry["url"] + "\r\n" in gzip.decompress(member).decode()
    print(len(lines), len(wacz.read("pages/pages.jsonl").splitlines()), len(wacz.namelist()) - len(listed))
)"},
                             .folder = job.scratch()});
  EXPECT_EQ(check.out, "44 22 2\n44 22 2\n") << check;
}

TEST_F(Copies, CannotBeIndexedOrRecrawledWithoutBodies) {
  ASSERT_THAT(job.crawl({site.url(), "--store", "none"}), Exits(0));
  for (const char* format : {"cdxj", "wacz"}) {
    EXPECT_THAT(export_as({format, "--output", "out"}), AllOf(Exits(1), Says("--store none")));
  }
  EXPECT_FALSE(std::filesystem::exists(job.scratch() / "out"));
  EXPECT_THAT(run(job.command({"recrawl", "job"})), AllOf(Exits(2), Says("--store none")));
}

}  // namespace
}  // namespace e2e
