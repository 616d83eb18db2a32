#include "crawler/rules/actions.h"

#include <gmock/gmock.h>

#include "crawler/web/ascii.h"

namespace crawler {
namespace {

Url url_of(std::string_view target) {
  return Url::parse("http://a.test" + std::string(target)).value();
}

// `targets` are parted by white space.
template <class Check>
void for_each_url(std::string_view targets, Check check) {
  while (!(targets = trim(targets)).empty()) check(url_of(take_word(targets)));
}

void expect_actions(std::string_view targets) {
  for_each_url(targets, [](const Url& url) { EXPECT_TRUE(action_in_url(url)) << url.target(); });
}

void expect_content(std::string_view targets) {
  for_each_url(targets, [](const Url& url) {
    EXPECT_EQ(action_in_url(url).value_or(""), "") << url.target();
  });
}

std::string reason_of(std::string_view target, std::string_view text, std::string_view guard = "") {
  return action_in_markup(url_of(target), {.text = text, .guard = guard}).value_or("");
}

TEST(Actions, AVerbInThePathActs) {
  expect_actions(R"(
      /delete /posts/5/delete /posts/delete/5 /posts/5/delete/ /comment/7/approve /node/3/edit
      /node/3/revisions/9/revert /admin/app/book/4/delete/ /notes/my-note/destroy /unsubscribe/k9
      /issues/5/close /topics/5/watch /t/5/vote/up /users/alice/follow /cart/add/3 /cart/clear
      /tickets/BUG-12/resolve /items/0b9f6c1e-58f2-4c0e-9d7a-2f6d3c1b7a55/archive /theme/switch/dark
      /admin/plugins/gallery/disable /files/delete/report.pdf /bin/delete/Main/WebHome
      /index.php/item/delete/id/5.html /messages/delete.json?id=5 /posts/2020/delete
      /threads/my-thread.4/watch /todo/complete/4 /help/tickets/4/close /articles/delete-article/4)");
}

TEST(Actions, AVerbActsInsideACompoundOrAScriptName) {
  expect_actions(R"(
      /deleteUser.php /delete_post.php?id=3 /user-delete /delete-account /deleteWidget /add-to-cart/5
      /delete-widget?id=5 /delete-widget/5 /deletewidget.aspx /notifications/mark-all-read
      /forum/markread /clear-cache /switch-user/bob /vote.php?p=3 /install.php /addtocart.asp?x=1
      /secure/DeleteIssue!default.jspa?id=1 /bug_monitor_delete.php?bug_id=1 /toggle_done/5
      /tiki-removepage.php?page=Home /reset-db
      /admin/remove-old-backups /wiki/Special:RevisionDelete /post-new.php /books/x/create-page)");
}

TEST(Actions, AVerbActsAsAParameter) {
  expect_actions(R"(
      /?delete=5 /?logout /list?del=3 /cart?remove_item=a1 /shop?add-to-cart=7 /x?deleteid=4
      /viewtopic.php?t=1&unwatch=topic /viewtopic.php?t=1&watch=topic /index.php?mark=forums
      /?_switch_user=bob /?setlang=de /x?a=1;delete=2 /doku.php?do[delete]=1 /wp-login.php?reauth=1)");
}

TEST(Actions, AVerbActsAsTheValueOfADispatchingParameter) {
  expect_actions(R"(
      /post.php?post=1&action=trash /doku.php?id=start&do=edit /doku.php?do=draftdel /?op=rm
      /index.php?title=A&action=markpatrolled /wiki/Delete_key?action=purge /?action=watch
      /index.php?task=articles.unpublish /index.php?r=post/delete&id=1 /?route=checkout/cart/add
      /ucp.php?mode=delete_cookies /index.php?action=removetopic2;topic=3 /?a=delete /?q=node/3/delete
      /?cmd=approveWidget /?x=vote&id=5 /list?type=delete&id=4 /index.php?/posts/delete/3
      /?mobileaction=toggle_view_mobile /x?_method=DELETE /?fuseaction=user.delete
      /tree.php?action=sortasc)");
}

TEST(Actions, CaseEncodingAndLanguageHideNoVerb) {
  expect_actions(R"(
      /posts/5/DELETE /posts/5/%64elete /?ACTION=Delete /?%61ction=%64elete /Posts/Delete/5
      /posts/5/delete;jsessionid=A1 /beitrag/5/l%C3%B6schen /?aktion=loeschen /supprimer.php?id=2
      /eliminar/5 /excluir?id=5 /5/УДАЛИТЬ /item/5/删除 /bericht/5/verwijderen)");
}

TEST(Actions, APageThatOnlyTalksOfOneIsContent) {
  expect_content(R"(
      /help/how-to-delete-a-file /blog/2020/remove-stains /wiki/Delete_key /wiki/Delete /tag/delete
      /sql-delete.html /docs/api/remove.html /docs/api/users/delete /remove.html /remove-stains
      /questions/123/delete-file /t/delete-account/123 /posts/12/remove-stains /2020/05/17/vote
      /blog/remove-user /support/delete-account /tag/logout /wiki/Logout /help/logout /Delete_key
      /docs/auth/logout.html /why-i-always-log-out /me/repo/blob/main/delete.php /docs/2/install
      /index.php/Rollback /doku.php/wiki:delete /notes/git_revert /en/latest/api/delete/ /people/del
      /manual/en/function.unlink.php /wiki/Special:Log/delete /wiki/Talk:Delete /category/edit/page/2)");
}

TEST(Actions, ASiteOfManualsHoldsTitlesAndStillLogsOut) {
  const auto acts = [](std::string_view url) {
    return action_in_url(*Url::parse(url)).has_value();
  };
  EXPECT_FALSE(acts("https://docs.a.test/repos/delete/"));
  EXPECT_FALSE(acts("https://docs.a.test/admin/deactivate-account"));
  EXPECT_TRUE(acts("https://docs.a.test/documents/7/delete"));
  EXPECT_TRUE(acts("https://docs.a.test/users/sign_out"));
}

TEST(Actions, ANounThatResemblesAVerbIsContent) {
  expect_content(R"(
      /watch?v=1 /videos/watch/123 /archive/2020 /posts/archive /install /subscribe /new-posts /trash
      /editorial /editors /deleted-items /removal /approved /watchlist /address /getting-started
      /admin/users /admin/users/5 /settings/profile /wiki/Special:NewPages /product-updates
      /changelog /me/repo/-/merge_requests/374 /pin/2089 /cancellations /install/index.html
      /save_games/5 /send-newsletters /a.jpg?disable=upscale /?greeting=Leave+a+reply
      /img/delete.png /static/logout/icon.svg /js/delete.js /viewtopic.php?t=5&start=20
      /info?reset=1&id=4 /list?lock_status=1
      /?archive=2020 /?show_deleted=1 /?action=history /?do=index /?action=view_trash /?edit=false)");
}

TEST(Actions, SearchTermsTitlesFiltersAndReturnAddressesAreContent) {
  expect_content(R"(
      /?s=delete /search?q=logout /search?query=delete+user /search/delete /doku.php?id=delete
      /index.php?title=Delete /index.php?title=Logout&action=history /login?next=/posts/5/delete
      /login?redirect_to=%2Flogout /index.php?returnto=Special:UserLogout /x?returntoquery=action%3Dedit
      /index.php?title=Special:Log&type=delete /list?post_status=trash /?_mbox=Trash /?tag=remove
      /api.php?action=help&modules=logout
      /share?u=https://b.test/logout /questions?sort=vote&cat_id=3)");
}

TEST(Actions, AnAntiForgeryTokenMarksOne) {
  expect_actions(R"(
      /x?_wpnonce=1a2b3c /x?csrf_token=a /x?csrfKey=a /x?sectok=a /x?sesskey=a /x?token=a%2B%5C
      /x?authenticity_token=a /x?__RequestVerificationToken=a /x?requesttoken=a /x?atl_token=a
      /x?0123456789abcdef0123456789abcdef=1 /x?a=b;e3f9a1c=0123456789abcdef0123456789abcdef)");
}

TEST(Actions, PagingTokensSignedDownloadsAndEmptyTokensDoNot) {
  expect_content(R"(
      /x?pageToken=a /x?next_token=a /x?continuation-token=a /x?resumptionToken=a /x?sectok=
      /lib/exe/fetch.php?tok=a1&media=a.png /a.jpg?itok=a /a.jpg?token=a /report.pdf?token=a
      /download/5?token=a /get?file=a.pdf&token=a /x?token=a&expires=1 /x?annonce=5 /feed?token=a
      /x?X-Amz-Security-Token=a&X-Amz-Signature=b)");
}

TEST(Actions, TheScreensOfWordPressAdminActButNotItsAssets) {
  expect_actions("/wp-admin/ /blog/wp-admin/index.php /wp-admin/options-permalink.php");
  expect_content("/wp-admin/css/a.css /wp-admin/images/a.png /wp-admin/load-styles.php?c=0");
}

TEST(Actions, AReasonNamesTheSignAndNeverASecret) {
  const auto reason = [](std::string_view target) { return action_in_url(url_of(target)); };
  EXPECT_EQ(reason("/post.php?action=trash&_wpnonce=5ec2e7"), "its query has action=trash");
  EXPECT_EQ(reason("/posts/5/deleteComment"), "its path has deleteComment");
  EXPECT_EQ(reason("/x?_wpnonce=5ec2e7"), "its query has the anti-forgery token _wpnonce");
  EXPECT_EQ(reason("/x?do=delete_5277"), "its query has do=delete");
  EXPECT_EQ(reason("/x?0123456789abcdef0123456789abcdef=1"), "its query has an anti-forgery token");
}

TEST(Actions, AGuardMarksOneLinkOfAHarmlessUrl) {
  EXPECT_EQ(reason_of("/posts/5", "Show"), "");
  EXPECT_EQ(reason_of("/posts/5", "×", "a confirmation"), "it has a confirmation");
}

TEST(Actions, AnImperativeOnAnOpaqueUrlIsOne) {
  EXPECT_EQ(reason_of("/x/7", "Delete"), "its text is \"Delete\"");
  for (const char* text :
       {"Log out", "Sign Out (alice)", "[delete]", "Delete this comment", "Mark all as read",
        "Add to cart", "Vote up", "Se déconnecter", "删除"}) {
    EXPECT_NE(reason_of("/go.php?n=7", text), "") << text;
  }
}

TEST(Actions, ATitleIsNoImperative) {
  for (const char* text : {"How to delete a file", "Remove stains", "remove()", "Deleted items",
                           "Read all reviews", "Watch", "Archive", "New posts", "Delete (SQL)"}) {
    EXPECT_EQ(reason_of("/go.php?n=7", text), "") << text;
  }
  for_each_url(
      R"(/sql-delete.html /wiki/Delete /tag/delete /docs/api/remove /?s=delete
                  /viewtopic.php?t=5 /index.php?title=Delete /2020/delete-it-all)",
      [](const Url& url) { EXPECT_EQ(reason_of(url.target(), "Delete"), "") << url.target(); });
}

TEST(Logout, IsKnownByItsUrl) {
  for_each_url(R"(
      /logout /logout.html /users/sign_out /Account/LogOff /wp-login.php?action=logout /blog/logout
      /wiki/Special:UserLogout /index.php?title=Spezial:Abmelden /doku.php?id=a&do=logout /?logout=1
      /index.php?task=user.logout /?r=site/logout /?q=user/logout /?_task=logout /?page=logout
      /tiki-logout.php
      /src/signout.php /j_spring_security_logout /d%C3%A9connexion /cerrar-sesion /ucp.php?mode=logout)",
               [](const Url& url) {
                 EXPECT_TRUE(is_logout(url, "")) << url.target();
                 EXPECT_TRUE(action_in_url(url)) << url.target();
                 EXPECT_FALSE(is_login(url)) << url.target();
               });
}

TEST(Logout, IsKnownByItsTextUnlessThatIsATitle) {
  EXPECT_TRUE(is_logout(url_of("/session/end"), "Log out"));
  EXPECT_FALSE(is_logout(url_of("/posts/5/delete"), "Delete"));
  EXPECT_FALSE(is_logout(url_of("/newsletter/abmelden"), "Abmelden"));
  EXPECT_FALSE(is_logout(url_of("/p/5"), "How to log out"));
  for_each_url(R"(/wiki/Logout /index.php/Logout /help/logout /docs/logout.html /tag/logout
                  /?s=logout /why-i-log-out)",
               [](const Url& url) { EXPECT_FALSE(is_logout(url, "Logout")) << url.target(); });
}

TEST(Login, PagesAndSingleSignOnEndpointsAreKnown) {
  for_each_url(R"(
      /login /login.html /wp-login.php?redirect_to=%2F /wiki/Special:UserLogin /users/sign_in
      /index.php?title=Special:UserLogin&returnto=A /doku.php?id=a&do=login /accounts/login/?next=/
      /oauth/authorize /oauth2/v2.0/authorize?client_id=a&response_type=code /x?SAMLRequest=a
      /realms/a/protocol/openid-connect/auth /Shibboleth.sso/Login /session/new /login/index.php
      /ucp.php?mode=login /?r=site/login /index.php?option=com_users&view=login /anmelden /wiki/login)",
               [](const Url& url) { EXPECT_TRUE(is_login(url)) << url.target(); });
}

TEST(Login, APageAboutLoggingInIsNone) {
  for_each_url(R"(/ /help/login /wiki/Login /tag/login /?s=login /how-to-login /login-problems
                  /auth/login/AccountException.html
                  /docs/saml /a?next=/login /img/login.png /author/bob /posts/new)",
               [](const Url& url) { EXPECT_FALSE(is_login(url)) << url.target(); });
}

}  // namespace
}  // namespace crawler
