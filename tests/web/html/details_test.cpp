#include <gmock/gmock.h>

#include "tests/web/html/scan.h"

namespace crawler {
namespace {

using testing::ElementsAre;

tests::Scan scanned(std::string page, Wanted wanted) {
  page.insert(0, 2000, ' ');  // Past the bytes that are sniffed, chunks reach the tokenizer.
  page.append(200, ' ');
  tests::Scan whole = tests::scan(page, "text/html; charset=latin1", page.size(), wanted);
  for (const size_t chunk : {1, 3, 64})
    EXPECT_EQ(tests::scan(page, "text/html; charset=latin1", chunk, wanted), whole) << chunk;
  return whole;
}

TEST(Details, EachLinkHasItsTextAndRel) {
  const std::string page =
      "<a href=\"1\" rel='nofollow ugc'> caf\xE9 &amp;\n <b>t</b>ea < 2</a> after <a "
      "href=\"2\"><div>a</div><div>b</div><script>c</script>"
      "<a name=x>not its text</a><a href=3><img alt=Logo><svg><title>icon</title></svg></a><iframe "
      "src=4></iframe>"
      "<link rel=next href=5><area href=6 alt=Map><a href=7>" +
      std::string(200, '\xE9');
  std::string cut;
  while (cut.size() < max_label_bytes) cut += "é";
  EXPECT_THAT(
      scanned(page, {.labels = true}).labels,
      ElementsAre("café & tea < 2|nofollow ugc", "a b|", "Logo|", "|", "|next", "Map|", cut + "|"));
}

TEST(Details, IdsAreOfAnyElementAndNamesOfAnchors) {
  EXPECT_THAT(scanned("<h1 ID=a><a name='b&amp;'></a><input name=c><p id='\xE9'><!-- <p id=d> -->",
                      {.ids = true})
                  .ids,
              ElementsAre("a", "b&", "é"));
}

TEST(Details, TextIsABlockToALine) {
  EXPECT_EQ(scanned("<title>t</title><style>s</style><p>a <i>b</i>c &lt; </p> <div> d<br>e",
                    {.text = true})
                .text,
            "a bc <\nd\ne");
}

}  // namespace
}  // namespace crawler
