#include "crawler/capture/sight.h"

#include "crawler/rules/actions.h"
#include "crawler/web/challenge.h"
#include "crawler/web/contains_any.h"

namespace crawler::inline capture {
namespace {

constexpr size_t challenge_bytes_read = 64 << 10;
constexpr size_t most_links_of_a_challenge = 12;

bool says_denied(std::string_view line) {
  // A heading or a notice, and no sentence of an article.
  return line.size() < 100 &&
         contains_any(ascii_lower(line),
                      {"permission denied", "access denied", "not authorized", "not authorised",
                       "unauthorized", "forbidden", "please log in", "please login",
                       "please sign in", "must be logged in", "must log in", "login required",
                       "session expired", "session has expired", "not have permission"});
}

bool is_denial(const ScannedPage& page) {
  if (page.has_password_field) return true;
  if (page.text.empty()) return false;
  // A long page that has such words is about them.
  constexpr size_t most_bytes = 3000;
  for (std::string_view lines = page.text.size() <= most_bytes ? page.text : ""; !lines.empty();) {
    const std::string_view line = take_until(lines, '\n');
    // A link's text is the title of some other page.
    const auto explains_it = [&](const LinkLabel& link) {
      return says_denied(link.text) && line.contains(link.text);
    };
    if (says_denied(line) && std::ranges::none_of(page.labels, explains_it)) return true;
  }
  return says_denied(page.title);
}

bool has_logout(const Url& url, const ScannedPage& page) {
  Url target;
  const auto logs_out = [&](std::string_view href, std::string_view text) {
    return resolve(href, &url, target) == UrlStatus::ok && is_logout(target, text);
  };
  for (size_t i = 0; i < page.labels.size(); ++i) {
    if (page.links[i].kind == LinkKind::anchor && logs_out(page.links[i].href, page.labels[i].text))
      return true;
  }
  return std::ranges::any_of(page.form_actions,
                             [&](std::string_view action) { return logs_out(action, ""); });
}

}  // namespace

bool is_challenge(const Response& response, const ScannedPage* page) {
  const int status = response.status;
  const bool has_the_status = status == 202 || status == 401 || status == 403 || status == 405 ||
                              status == 429 || status == 503;
  // Nearly every page ends here, at no cost.
  if (!has_the_status &&
      (status != 200 || page == nullptr ||
       !(page->title.empty() ? page->links.size() < 2 : is_challenge_title(page->title)) ||
       static_cast<size_t>(std::ranges::count_if(page->links, [](const ScannedLink& link) {
         return link.kind == LinkKind::anchor;
       })) > most_links_of_a_challenge)) {
    return false;
  }
  bool says_so = false;
  response.for_each_header([&](std::string_view name, std::string_view value) {
    says_so |= is_challenge_header(name, value);
  });
  if (says_so) return true;
  std::string start;
  decode_body(response, Headers(response), [&](std::string_view bytes) {
    return start.append(bytes.substr(0, challenge_bytes_read - start.size())).size() <
           challenge_bytes_read;
  });
  if (has_challenge_marker(start)) return true;
  PageScanner scanner;
  scanner.start("text/html", {.text = true});
  scanner.feed(start);
  const ScannedPage& words = scanner.finish();
  return reads_as_challenge(words.title, words.text);
}

Sight sight_of(const Url& url, const Response& response, const Headers& headers,
               const ScannedPage* page) {
  if (is_challenge(response, page)) return Sight::challenge;
  if (response.status == 401) return Sight::login;
  if (response.status == 403) return Sight::forbidden;
  if (!headers.location.empty()) {
    Url target;
    const bool asks_to_log_in = resolve(headers.location, &url, target) == UrlStatus::ok &&
                                is_login(target) && !is_login(url);
    return asks_to_log_in ? Sight::login : Sight::other;
  }
  if (response.status / 100 != 2) return Sight::other;
  if (page == nullptr) return Sight::served;
  if (has_logout(url, *page)) return is_denial(*page) ? Sight::mixed : Sight::logged_in;
  return is_denial(*page) ? Sight::denial : Sight::served;
}

std::string_view describe(Sight sight) {
  switch (sight) {
    case Sight::denial:
      return "shows a login form or a refusal";
    case Sight::login:
      return "asks for a login";
    case Sight::forbidden:
      return "is forbidden (403)";
    case Sight::challenge:
      return "shows a challenge for bots";
    case Sight::served:
      return "no longer has a way to log out";
    default:
      return "is no longer served";
  }
}

}  // namespace crawler::inline capture
