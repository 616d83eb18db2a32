// Text, Markdown and links, from jobs and from files.
#include <fmt/core.h>
#include <zstd.h>

#include "tests/e2e/json_lines.h"
#include "tests/e2e/tool.h"

namespace e2e {
namespace {

std::string repeated(std::string_view text, size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

class PageExport : public Tool {
 protected:
  PageExport() : Tool("export") {}

  std::vector<json> lines(const Arguments& arguments) const {
    return json_lines(output(Arguments{job.folder()} + arguments));
  }

  Site site;
};

TEST_F(PageExport, TextHasProvenanceAndIsDecoded) {
  site.on("/", respond(200,
                       deflated("<title>Caf\xE9</title><nav><a href=/a.png>Logo</a><a "
                                "href=/gone>x</a></nav><p>Cr\xE8me <a href=a.png>b</a>"),
                       {"Content-Type: text/html; charset=latin1", "Content-Encoding: gzip",
                        "Content-Language: fr"}));
  site.on("/a.png", respond(200, "<p>no page", {"Content-Type: image/png"}));
  site.otherwise(respond(404, "<p>Not found", {"Content-Type: text/html"}));
  ASSERT_THAT(job.crawl({site.url()}), Exits(0));
  const Page page = job.page(site.url());
  const json expected = {{"url", site.url()},     {"title", "Café"},
                         {"lang", "fr"},          {"fetched_at", page.fetched_at},
                         {"digest", page.digest}, {"warning", nullptr},
                         {"opted_out", false},    {"text", "Crème b"}};
  EXPECT_THAT(lines({"--format", "text"}), ElementsAre(expected));
  EXPECT_THAT(column(lines({"--format", "markdown"}), "text"),
              ElementsAre("Crème [b](" + site.url("/a.png") + ")"));
  const json whole = lines({"--format", "text", "--whole-page", "--select", "to=nav a@href",
                            "--select", "title=p"})
                         .at(0);
  EXPECT_EQ(whole["text"], "Logox\n\nCrème b");
  EXPECT_EQ(whole["to"], json::array({"/a.png", "/gone"}));
  EXPECT_EQ(whole["title"], json::array({"Crème b"}));
}

TEST_F(PageExport, DuplicatesAndOptOutsAreLeftOutAndCounted) {
  const std::string body = "<p>" + repeated("Twice. ", 100);
  site.on("/",
          html("<p>Home" + anchors({"/1", "/2", "/3", "/noindex", "/noai", "/tdm", "/noarchive"})));
  site.on("/1", html(body));
  site.on("/2", html(body));
  site.on("/3", html(body + "<footer>At noon</footer>"));
  site.on("/noindex", html("<meta name=robots content=noindex>a"));
  site.on("/noai", html("b", {"Content-Signal: ai-train=no"}));
  site.on("/tdm", html("c", {"TDM-Reservation: 1"}));
  site.on("/noarchive", html("d", {"X-Robots-Tag: noarchive"}));
  ASSERT_THAT(job.crawl({site.url()}), Exits(0));
  ASSERT_EQ(job.status().revisits, 1);
  const Outcome outcome = run(command({job.folder(), "--format", "text"}));
  EXPECT_THAT(column(json_lines(outcome.out), "url"),
              ElementsAre(site.url(), site.url("/1"), site.url("/noarchive")));
  EXPECT_THAT(outcome, AllOf(Says("2 duplicates"), Says("3 that opted out")));
  const std::vector<json> all =
      lines({"--format", "text", "--keep-duplicates", "--keep-opted-out"});
  ASSERT_THAT(all, SizeIs(8));
  EXPECT_EQ(all[2]["text"], all[1]["text"]);
  EXPECT_EQ(all[4]["opted_out"], true);
}

TEST_F(PageExport, AfterARecrawlEachPageHasItsLatestText) {
  site.on("/",
          html("<nav>" + anchors({"/changed", "/gone", "/busy", "/unreached"}) + "</nav>home"));
  site.in_turn("/changed", {html("old"), html("new")});
  site.in_turn("/gone", {html("gone"), respond(404)});
  site.in_turn("/busy", {html("busy"), respond(500)});
  site.on("/unreached", html("unreached"));
  ASSERT_THAT(job.crawl({site.url(), "--retries", "0"}), Exits(0));
  ASSERT_THAT(run(job.command({"recrawl", job.folder(), "--max-pages", "4"})), Exits(0));
  EXPECT_THAT(column(lines({"--format", "text"}), "text"),
              ElementsAre("busy", "home", "new", "unreached"));
  EXPECT_THAT(column(lines({"--format", "text", "--changed"}), "text"), ElementsAre("new"));
}

TEST_F(PageExport, ACopyHasItsOwnHeaders) {
  const std::string body = "<p>" + repeated("word ", 200) + "<a href=/copy></a>";
  site.on("/", html(body, {"X-Robots-Tag: noindex", "Refresh: 5; url=/copy?later"}));
  site.in_turn("/copy", {html(body, {"Content-Language: cy", "ETag: \"1\""}), raw(head(304, {}))});
  ASSERT_THAT(job.crawl({site.url()}), Exits(0));
  ASSERT_EQ(job.status().revisits, 1);
  EXPECT_THAT(column(lines({"--format", "text"}), "lang"), ElementsAre("cy"));
  EXPECT_THAT(column(lines({"--format", "links"}), "kind"), ElementsAre("link", "link", "refresh"));
  ASSERT_THAT(run(job.command({"recrawl", "job"})), Exits(0));
  EXPECT_THAT(column(lines({"--format", "text"}), "lang"), ElementsAre("cy"));
}

TEST_F(PageExport, AnUnchangedPageMayHaveOptedOutSince) {
  site.in_turn("/", {html("<p>words", {"ETag: \"1\""}), raw(head(304, {"X-Robots-Tag: noai"}))});
  ASSERT_THAT(job.crawl({site.url()}), Exits(0));
  ASSERT_THAT(run(job.command({"recrawl", "job"})), Exits(0));
  EXPECT_THAT(lines({"--format", "text"}), IsEmpty());
}

TEST_F(PageExport, CompressesByTheOutputsName) {
  const Web web({.pages = 300});
  ASSERT_THAT(job.crawl({web.url()}), Exits(0));
  const std::string plain = output({job.folder(), "--format", "links"});
  ASSERT_GT(plain.size(), 200'000);
  for (const char* name : {"l.gz", "l.zst"})
    output({job.folder(), "--format", "links", "--output", name});
  EXPECT_EQ(run({{require_program("gzip"), "-dc", job.scratch() / "l.gz"}}).out, plain);
  const std::string packed = read_file(job.scratch() / "l.zst");
  std::string unpacked(plain.size(), '\0');
  EXPECT_EQ(ZSTD_decompress(unpacked.data(), unpacked.size(), packed.data(), packed.size()),
            plain.size());
  EXPECT_EQ(unpacked, plain);
  EXPECT_THAT(run(command({job.folder(), "--format", "text", "--output", "/dev/full"})),
              AllOf(Exits(1), Says("/dev/full: No space")));
}

TEST_F(PageExport, LinksAreResolvedAndLabelled) {
  site.on("/", html("<base href=/d/><a href='x?utm_source=1#top' rel=nofollow>A \"b\"</a><a "
                    "href=mailto:a@b.test>m</a>"
                    "<a href=//u:p@other.test>o</a><img src=i.png alt=I>"));
  ASSERT_THAT(job.crawl({site.url(), "--strip-param", "@tracking"}), Exits(0));
  const json first = {{"source", site.url()}, {"target", site.url("/d/x")}, {"text", "A \"b\""},
                      {"rel", "nofollow"},    {"fragment", "top"},          {"kind", "link"}};
  const std::vector<json> links = lines({"--format", "links"});
  EXPECT_EQ(links.at(0), first);
  EXPECT_THAT(column(links, "target"), ElementsAre(site.url("/d/x"), "http://other.test/"));
  EXPECT_THAT(column(lines({"--format", "links", "--assets"}), "kind"),
              ElementsAre("asset", "link", "link"));
}

TEST_F(PageExport, NoCsvCellIsAFormula) {
  site.on(
      "/",
      html("<title>=1+1</title><a href=/>@a, \"b\"</a><a href=/> -2</a><a href=/>c;=d\x1b</a>"));
  ASSERT_THAT(job.crawl({site.url()}), Exits(0));
  EXPECT_EQ(output({job.folder(), "--format", "links", "--csv"}),
            fmt::format("source,target,text,rel,fragment,kind\n{0},{0},\"'@a, "
                        "\"\"b\"\"\",,,link\n{0},{0},'-2,,,link\n{0},{0},\"c;'=d\uFFFD\",,,link\n",
                        site.url()));
  EXPECT_THAT(output({job.folder(), "--csv"}),
              AllOf(StartsWith("url,status,error,"), HasSubstr(site.url() + ",200,,"),
                    HasSubstr(",'=1+1,")));
}

TEST_F(PageExport, RefusesWhatItCannotDoBeforeItWrites) {
  site.on("/", html("a"));
  ASSERT_THAT(job.crawl({site.url(), "--store", "none"}), Exits(0));
  const std::string kept = job.file("kept", "earlier");
  const auto exported = [&](const Arguments& arguments) {
    return run(command(Arguments{job.folder(), "--output", kept} + arguments));
  };
  EXPECT_THAT(exported({"--format", "text"}), AllOf(Exits(1), Says("--store none")));
  EXPECT_THAT(exported({"--format", "text", "--select", "a=p:hover"}),
              AllOf(Exits(2), Says(":hover is not supported")));
  EXPECT_THAT(exported({"--format", "text", "--select", "a[href=x]"}),
              AllOf(Exits(2), Says("NAME=CSS")));
  EXPECT_THAT(exported({"--format", "text", "--csv"}),
              AllOf(Exits(2), Says("links, pages or left-out")));
  EXPECT_THAT(exported({"--select", "a=p"}), AllOf(Exits(2), Says("text or markdown")));
  EXPECT_EQ(read_file(kept), "earlier");
}

class Extract : public Tool {
 protected:
  Extract() : Tool("extract") {}
};

TEST_F(Extract, ReadsHtmlAsPeopleSaveIt) {
  std::string utf16 = "\xFF\xFE";
  for (const char c : std::string("<p>caf\xE9")) (utf16 += c) += '\0';
  const Arguments files = {job.file("a", "<p>café"), job.file("b.HTM", "\uFEFF\r\n<P>café\r\n"),
                           job.file("c", utf16), job.file("d.html.gz", deflated("caf\xE9")), "-"};
  const std::vector<json> lines =
      json_lines(output(files + Arguments{"--keep-duplicates"}, "<meta charset=macintosh>caf\x8E"));
  EXPECT_THAT(column(lines, "text"), AllOf(SizeIs(5), Each("café")));
  EXPECT_EQ(lines.at(0)["url"], files[0]);

  EXPECT_THAT(column(json_lines(output({"-", "--format", "links"}, "<a href=../a#b>")), "target"),
              ElementsAre("../a"));
  EXPECT_THAT(column(json_lines(output({"-", "--format", "markdown", "--base", "https://a.test/b/"},
                                       "<a href=c>d")),
                     "text"),
              ElementsAre("[d](https://a.test/b/c)"));
}

TEST_F(Extract, ReadsWhatWarcLeavesOptional) {
  const std::string block = head(200, {"Content-Type: text/html"}) + "<p>words";
  const std::string warc = fmt::format(
      "WARC/1.1\r\nWARC-Type: response\r\nWARC-Target-URI:\r\n http://a.test/\r\n"
      "WARC-Segment-Number: 1\r\nContent-Length: {}\r\n\r\n{}\r\n\r\n",
      block.size(), block);
  std::string packed(ZSTD_compressBound(warc.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), warc.data(), warc.size(), 1));
  const std::vector<json> lines = json_lines(output({"-"}, packed));
  EXPECT_THAT(column(lines, "url"), ElementsAre("http://a.test/"));
  EXPECT_THAT(column(lines, "warning"), ElementsAre(HasSubstr("first segment")));
}

TEST_F(Extract, ReadsWgetsWarcsAndAsMuchAsItCanOfABadOne) {
  Site site;
  site.on("/", raw(head(200, {"Content-Type: text/html", "Transfer-Encoding: chunked"}) +
                   chunked("<p>one two<nav><a href=b></a><a href=c>", 4)));
  site.on("/b", respond(200, deflated("<p>three"),
                        {"Content-Type: text/html", "Content-Encoding: gzip"}));
  for (const char* packing : {"--no-warc-compression", "--quiet"}) {
    run({{require_program("wget"), "--no-config", "--no-proxy", "-r", "--warc-file=site", packing,
          site.url()},
         {},
         job.scratch()});
  }
  for (const char* name : {"site.warc", "site.warc.gz"}) {
    const std::vector<json> lines = json_lines(output({name}));
    EXPECT_THAT(column(lines, "url"), ElementsAre(site.url(), site.url("/b")));
    EXPECT_THAT(column(lines, "text"), ElementsAre("one two", "three"));
    EXPECT_THAT(column(lines, "fetched_at"), Each(EndsWith("Z")));
  }
  const std::string whole = read_file(job.scratch() / "site.warc");
  const Outcome outcome =
      run(command({job.file("cut.warc", whole.substr(0, whole.find("Content-Encoding: gzip"))),
                   job.file("a.pdf", "%PDF-1.4"), job.file("last.html", "last")}));
  EXPECT_THAT(outcome, AllOf(Exits(1), Says("cut.warc: it ends inside record"),
                             Says("a.pdf: it is neither")));
  EXPECT_THAT(column(json_lines(outcome.out), "text"), ElementsAre("last", "one two"));
  EXPECT_THAT(run(command({"missing.html"})), AllOf(Exits(2), Says("missing.html is missing")));
  EXPECT_THAT(run(command({"site.warc", "--output", "./site.warc"})), Exits(2));
}

TEST_F(Extract, APageThatStopsTheParserGetsPlainTextAndStopsNothing) {
  std::string formatting;
  for (int i = 0; i < 2000; ++i) formatting += fmt::format("<p><b a={}>", i);
  Arguments files = {job.file("abort", "<p>first<table><math><mi><![CDATA[x]]> y"),
                     job.file("slow", repeated("<div>", 150'000) + "second"),
                     job.file("good", "<p>third")};
#ifndef __SANITIZE_ADDRESS__  // There the child's memory has no limit.
  files.push_back(job.file("large", "fourth" + formatting));
#endif
  const Outcome outcome = run(command(files + Arguments{"--memory", "64M", "--select", "p=p"}));
  ASSERT_THAT(outcome, AllOf(Exits(0), Says("as plain text")));
  const std::vector<json> lines = json_lines(outcome.out);
  ASSERT_THAT(lines, SizeIs(files.size()));
  const Strings words = {"first", "second", "third", "fourth"};
  for (size_t i = 0; i < lines.size(); ++i) {
    EXPECT_THAT(lines[i]["text"].get<std::string>(), StartsWith(words[i]));
    EXPECT_EQ(lines[i]["warning"].is_null(), words[i] == "third") << lines[i];
  }
}

}  // namespace
}  // namespace e2e
