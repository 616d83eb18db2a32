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

constexpr Wanted controls{.labels = true, .controls = true};

std::string guard_of(const std::string& attributes, const std::string& content = "text") {
  return scanned("<a href=1 " + attributes + ">" + content + "</a>", controls).guards.at(0);
}

TEST(Controls, AnyAttributeThatNamesAnotherMethodGuardsALink) {
  for (const char* attribute : {"data-method=delete", "DATA-TURBO-METHOD='POST'", "up-method=put",
                                "hx-delete=/1", "data-hx-post=/1"}) {
    EXPECT_EQ(guard_of(attribute), "a method other than GET") << attribute;
  }
  EXPECT_EQ(guard_of("onclick='document.forms[0].submit()'"), "a script that submits a form");
}

TEST(Controls, AnyAttributeThatAsksForAConfirmationGuardsALink) {
  for (const char* attribute : {"data-confirm=Sure?", "data-turbo-confirm", "hx-confirm=Sure?",
                                "data-confirm-message=Sure?", "onClick='return confirm(1)'",
                                "@click='confirmFirst'", "class='btn js-confirm'"}) {
    EXPECT_EQ(guard_of(attribute), "a confirmation") << attribute;
  }
}

TEST(Controls, AClassOrAnIconCanGuardALink) {
  EXPECT_EQ(guard_of("class=submitdelete"), "the class of a delete or logout button");
  EXPECT_EQ(guard_of("", "<i class='fa fa-trash-o'></i> "),
            "the icon of a delete or logout button");
  EXPECT_EQ(guard_of("", "My note <i class='fa fa-trash-o'></i>"), "");
}

TEST(Controls, OrdinaryAttributesGuardNothing) {
  for (const char* attribute :
       {"data-method=get", "data-share-method=mail", "hx-get=/1", "data-post=7",
        "onclick='track(1)'", "class=deleted", "data-confirm=false"}) {
    EXPECT_EQ(guard_of(attribute), "") << attribute;
  }
  EXPECT_THAT(scanned("<a href=1 data-confirm=a></a><a href=2></a><img class=delete src=3>",
                      {.assets = true, .labels = true, .controls = true})
                  .guards,
              ElementsAre("a confirmation", "", ""));
}

TEST(Controls, ALinkWithoutTextHasItsTooltip) {
  EXPECT_THAT(
      scanned("<a href=1 title=One></a><a href=2><i aria-label=Two></i></a><a href=3 title=x>3</a>",
              controls)
          .labels,
      ElementsAre("One|", "Two|", "3|"));
}

TEST(Controls, FormsAndPasswordFieldsAreFoundOnlyWhenWanted) {
  const std::string page =
      "<form action='/out?a&amp;b=\xE9'><input TYPE=Password><button formaction=/b>";
  EXPECT_THAT(scanned(page, controls).form_actions, ElementsAre("/out?a&b=%E9", "/b"));
  EXPECT_TRUE(scanned(page, controls).has_password_field);
  EXPECT_EQ(scanned(page, {}), scanned("", {}));
  EXPECT_FALSE(scanned("<input type=text><p type=password><!-- <input type=password> -->", controls)
                   .has_password_field);
}

TEST(Controls, OfTooManyFormsTheLastIsStillKept) {
  std::string page;
  for (std::size_t i = 0; i < 2 * max_form_actions; ++i) page += "<form action=/vote></form>";
  const tests::Hrefs actions = scanned(page + "<form action=/logout>", controls).form_actions;
  ASSERT_EQ(actions.size(), max_form_actions);
  EXPECT_EQ(actions.back(), "/logout");
}

TEST(Details, SitemapsAndTheEndsOfASeriesAreRelatedPages) {
  EXPECT_THAT(scanned("<link rel=sitemap href=1><link rel=First href=2><link rel=last href=3><link "
                      "rel=me href=4>",
                      {})
                  .hrefs,
              ElementsAre("1", "2", "3"));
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
