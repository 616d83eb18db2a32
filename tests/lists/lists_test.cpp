#include "crawler/lists/lists.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include "tests/support/files.h"
#include "tests/web/samples.h"

namespace crawler {
namespace {

using testing::HasSubstr;
using tests::repeated;
using Strings = std::vector<std::string>;

const Strings two_seeds = {"https://a.test/", "https://b.test/x"};

std::string seed(std::string_view text) {
  const std::optional<Url> url = parse_seed(text);
  return url ? std::string(url->href()) : "refused";
}

// Each reader returns the entries, then "NUMBER: TEXT" for each bad line.
class Lists : public testing::Test {
 protected:
  Strings seeds(std::string_view bytes, std::string_view name = "seeds.txt") {
    return seeds_at(saved(bytes, name));
  }

  static Strings seeds_at(const std::filesystem::path& path) {
    Strings found;
    const auto problems = read_seeds(path, [&](const Url& url) { found.emplace_back(url.href()); });
    return with_problems(found, problems);
  }

  Strings domains(std::string_view bytes) {
    Strings found;
    const auto problems = read_domains(saved(bytes, "blocked.txt"),
                                       [&](std::string_view host) { found.emplace_back(host); });
    return with_problems(found, problems);
  }

  // The hosts, or the message that asks for a column.
  std::string hosts_in(std::string_view bytes, std::string_view column = "") {
    std::string hosts;
    try {
      const ListProblems problems = read_domains(
          saved(bytes, "list"), [&](std::string_view host) { hosts.append(host) += ' '; }, column);
      return hosts + (problems.count > 0 ? "and bad lines" : "");
    } catch (const UnclearColumn& error) {
      return error.what();
    }
  }

  std::filesystem::path saved(std::string_view bytes, std::string_view name) {
    tests::write_file(folder_ / name, bytes);
    return folder_ / name;
  }

  static Strings with_problems(Strings found, const ListProblems& problems) {
    for (const BadLine& line : problems.first) {
      found.push_back(std::to_string(line.number) + ": " + line.text);
    }
    return found;
  }

  tests::ScratchFolder folder_;
};

TEST(Seed, GetsTheSchemeThatItsHostAndPortSuggest) {
  EXPECT_EQ(seed("Example.com"), "https://example.com/");
  EXPECT_EQ(seed(" example.com/a?to=http://b.test "), "https://example.com/a?to=http://b.test");
  EXPECT_EQ(seed("example.com:8443"), "https://example.com:8443/");
  EXPECT_EQ(seed("example.com:80"), "http://example.com/");
  EXPECT_EQ(seed("b\u00FCcher.test"), "https://xn--bcher-kva.test/");
  EXPECT_EQ(seed("localhost"), "http://localhost/");
  EXPECT_EQ(seed("localhost:8000"), "http://localhost:8000/");
  EXPECT_EQ(seed("127.0.0.1:8000/a"), "http://127.0.0.1:8000/a");
  EXPECT_EQ(seed("127.0.0.1:443"), "https://127.0.0.1/");
  EXPECT_EQ(seed("[::1]"), "http://[::1]/");
  EXPECT_EQ(seed("HTTP://intranet/two words"), "http://intranet/two%20words");
}

TEST(Seed, IsNotAWordANumberOrAnotherScheme) {
  for (const char* text :
       {"", "word", "two words", "42", "1.5", "01.02.2024", "12:30", "htp://a.test", "http//a.test",
        "ftp://a.test", "me@a.test", "/a.test", "./page.html", "a.test,b.test", "http://", "e.g.",
        "http://a.test/ http://b.test/"}) {
    EXPECT_EQ(seed(text), "refused") << text;
  }
}

TEST_F(Lists, ReadTheSameHoweverTheyWereSaved) {
  for (const std::string& bytes : Strings{
           "a.test\nhttps://b.test/x",
           "\xEF\xBB\xBF# mine\r\n\r\n  a.test  # home, first\r\nb.test/x\r\n",
           "a.test\rb.test/x\r",
           "\"a.test\",\n'b.test/x'\n",
           "\u00A0a.test\u200B\n\uFEFF<b.test/x>\n",
           "My sites\n\nURL\na.test\nb.test/x\n",
           tests::utf16(u"a.test\r\nb.test/x\r\n"),
           tests::gzipped("a.test\n") + tests::gzipped("b.test/x\n"),
       }) {
    EXPECT_EQ(seeds(bytes), two_seeds) << bytes;
  }
}

TEST_F(Lists, FindTheColumnOfATable) {
  for (const char* bytes : {
           "1,a.test\n2,b.test/x\n",
           "```csv\n#N/A,a.test\n#2,c.test\n3,b.test/x\n```\n",
           "1 a.test\n2   b.test/x\n",
           "https://a.test/\t5\nhttps://b.test/x\t6\n",
           "https://a.test/,Home\nhttps://b.test/x,Page\n",
           "rank;domain\n1;a.test\n;\n2;b.test/x\n",
           "Seite,Notiz\nhttps://a.test,x\nhttps://b.test/x,y\n",
           "sep=;\nExport, May;;\n;;\nName;Website;Score\n\"A; Inc\";a.test;1,5\nB;b.test/x;2,5\n",
           "logo,url\nhttps://c.test/1.png,a.test\nhttps://c.test/2.png,b.test/x\n",
           "note,url\n\"two \"\"lines\"\"\n# c.test,d.test\",a.test\nplain,\"b.test/x\"\n",
           "rank,domain\n1,a.test\nrank,domain\n2,b.test/x\n",
       }) {
    EXPECT_EQ(seeds(bytes), two_seeds) << bytes;
  }
}

TEST_F(Lists, AskWhichColumnWhenSeveralCouldBeMeant) {
  for (const char* header : {"Company,LinkedIn URL,Company Domain\n", "Name,URL,Domain\n",
                             "Name,URL,company_website\n", "Firma,Profil,Adresse\n", ""}) {
    const std::string list = header + std::string("A,https://c.test/a,a.test\nB,c.test/b,b.test\n");
    EXPECT_THAT(hosts_in(list), HasSubstr("--column")) << header;
    EXPECT_EQ(hosts_in(list, "3"), "a.test b.test ") << header;
  }
  EXPECT_THAT(
      hosts_in("Leads;;\n\nName;Profile URL;Own site\nA;c.test/a;\nB;c.test/b;\nC;c.test;a.test\n"),
      HasSubstr(R"("Profile URL" (2), "Own site" (3))"));
}

TEST_F(Lists, DoNotAskAboutColumnsThatAgreeOrOnlyLookLikeDomainsByChance) {
  for (const char* list : {"Rank,Domain,IDN_Domain\n1,a.test,a.test\n2,b.test,b.test\n",
                           "url,host\nhttps://a.test/1,a.test\nhttp://b.test:81/,b.test\n",
                           "Name,Website\nShop.test,a.test\nB,b.test\n"}) {
    EXPECT_EQ(hosts_in(list), "a.test b.test ") << list;
  }
}

TEST_F(Lists, TakeTheColumnThatIsAskedFor) {
  const char* const list = "Name,URL,Dom\u00E4ne Web\nA,https://c.test/a,a.test\n";
  for (const char* column : {" DOM\u00C4NE web", "3", "blocklist=3", "seeds=URL,blocklist=3",
                             "blocklist=3, seeds=URL"}) {
    EXPECT_EQ(hosts_in(list, column), "a.test ") << column;
  }
  for (const char* column : {"Web", "1", "9", "seeds=3"})
    EXPECT_THAT(hosts_in(list, column), HasSubstr("\"URL\" (2)")) << column;
  EXPECT_EQ(hosts_in("https://c.test/x,https://a.test/y\n", "2"), "a.test ");
  EXPECT_EQ(hosts_in("Rivals\na.test\n", "rivals"), "a.test ");
  // The column may be another list's.
  for (const char* column : {"Website", "3"}) {
    EXPECT_EQ(hosts_in("a.test\n", column), "a.test ");
    EXPECT_EQ(hosts_in("rank,domain\n1,a.test\n", column), "a.test ");
  }
}

TEST_F(Lists, NeverTakeARowInALegacyCharsetForATitle) {
  EXPECT_EQ(hosts_in("1,m\xFCller.test\n2,a.test\n"), "a.test and bad lines");
  EXPECT_EQ(hosts_in("Name,Domain\nM\xFCller,a.test\n"), "a.test ");
}

TEST_F(Lists, KeepTheCommasOfUrlsUnlessTheFileIsNamedAsATable) {
  const char* const bytes = "https://a.test/@1.5,2.5\nhttps://b.test/x,c.test;v=1\n";
  EXPECT_EQ(seeds(bytes), (Strings{"https://a.test/@1.5,2.5", "https://b.test/x,c.test;v=1"}));
  EXPECT_EQ(seeds(bytes, "seeds.CSV"), (Strings{"https://a.test/@1.5", "https://b.test/x"}));
  EXPECT_EQ(seeds("url\nhttps://a.test/1,2\n"), Strings{"https://a.test/1,2"});
  EXPECT_EQ(seeds("url,n\n\"https://a.test/1,2\",3\n"), Strings{"https://a.test/1,2"});
}

TEST_F(Lists, ReportBadLinesByNumberAndReadTheRest) {
  EXPECT_EQ(
      seeds("# mine\r\nhtp://c.test\r\na.test\r\n\r\nred \x1B[31m\r\nc.test/caf\xE9\r\n"),
      (Strings{"https://a.test/", "2: htp://c.test", "5: red \uFFFD[31m", "6: c.test/caf\uFFFD"}));
  EXPECT_EQ(seeds("n,url\n1,oops\n2,a.test\n3,\n\"4,c.test\n5,b.test/x\n"),
            (Strings{two_seeds[0], two_seeds[1], "2: 1,oops", "4: 3,", "5: \"4,c.test"}));
}

TEST_F(Lists, CountEveryBadLineAndKeepTheFirstFew) {
  size_t good = 0;
  const std::string bytes = repeated("a.test\r\noops\r\n", 20'000) + repeated("x", 1'000'000);
  const ListProblems problems = read_seeds(saved(bytes, "long"), [&](const Url&) { ++good; });
  EXPECT_EQ(good, 20'000U);
  EXPECT_EQ(problems.count, 20'001U);
  ASSERT_EQ(problems.first.size(), max_bad_lines_kept);
  EXPECT_EQ(problems.first.back().number, 40U);
}

TEST_F(Lists, ComeFromStandardInputAsADash) {
  const int original = dup(STDIN_FILENO);
  const int file = open(saved("a.test\nb.test/x\n", "piped").c_str(), O_RDONLY);
  dup2(file, STDIN_FILENO);
  EXPECT_EQ(seeds_at("-"), two_seeds);
  dup2(original, STDIN_FILENO);
  close(file);
  close(original);
}

TEST_F(Lists, ThatCannotBeReadNameTheFileAndTheCause) {
  const auto cause = [](const std::filesystem::path& path) {
    const std::string message = tests::message_of<std::runtime_error>([&] { seeds_at(path); });
    const std::string start = "cannot read " + path.string() + ": ";
    return message.starts_with(start) ? message.substr(start.size()) : "unnamed: " + message;
  };
  EXPECT_EQ(cause(folder_ / "missing"), "No such file or directory");
  EXPECT_EQ(cause(folder_.path()), "Is a directory");
  EXPECT_EQ(cause(saved(tests::gzipped("a.test\nb.test\n").substr(0, 18), "cut.gz")),
            "the gzip data is cut short");
  EXPECT_EQ(cause(saved({"PK\3\4\x14\0\0\0", 8}, "book.xlsx")),
            "it is not a text file; save it as plain text or CSV, in UTF-8");
}

TEST_F(Lists, OfDomainsTakeEverySpellingOfAHost) {
  EXPECT_EQ(domains("! filters\nA.test.\n*.b.test\n.zip\nhttps://c.test:81/x\n||d.test^\n"
                    "b\u00FCcher.test\n192.0.2.1\n2001:db8::1\nnot a domain\n"),
            (Strings{"a.test", "b.test", "zip", "c.test", "d.test", "xn--bcher-kva.test",
                     "192.0.2.1", "[2001:db8::1]", "10: not a domain"}));
  EXPECT_EQ(domains("rank,domain\n1,a.test\n2,*.b.test\n"), (Strings{"a.test", "b.test"}));
}

TEST_F(Lists, OfDomainsTakeTheNamesOfAHostsFileButNotItsBoilerplate) {
  EXPECT_EQ(domains("127.0.0.1\tlocalhost localhost.localdomain\n255.255.255.255\tbroadcasthost\n"
                    "fe80::1%lo0 localhost\n0.0.0.0 0.0.0.0\n0.0.0.0\ta.test b.test # ads\n"
                    "::\tc.test\n"),
            (Strings{"a.test", "b.test", "c.test"}));
  EXPECT_EQ(domains("0.0.0.0 a.test \n0.0.0.0  b.test c.test\n0.0.0.0 b@d.test\n"),
            (Strings{"a.test", "b.test", "c.test", "3: 0.0.0.0 b@d.test"}));
}

}  // namespace
}  // namespace crawler
