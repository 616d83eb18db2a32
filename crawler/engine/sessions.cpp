#include "crawler/engine/sessions.h"

#include <fmt/format.h>

#include <ranges>
#include <set>

#include "crawler/fetch/cookies.h"
#include "crawler/rules/actions.h"

namespace crawler::inline engine {
namespace {

constexpr size_t most_pages_remembered = 8;
// On a site where the credentials open nothing, the search for a witness must end.
constexpr size_t most_open_pages = 24;
constexpr size_t usual_site_bytes = 4096;

bool shows_more(Sight first, Sight second) {
  return first <= Sight::served && first < second;
}

bool has(const std::vector<std::string>& urls, std::string_view url) {
  return std::ranges::contains(urls, url);
}

size_t common_prefix(std::string_view a, std::string_view b) {
  return static_cast<size_t>(std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first -
                             a.begin());
}

Ruling ask_nobody(std::string_view url) {
  return {.kind = Ruling::ask_witness, .witness = {std::string(url), true}};
}

// Whether a wall stands where the last pass had a page.
bool has_turned(const Visit& visit, Sight sight, const ScannedPage* page) {
  if (!visit.earlier || visit.earlier->status / 100 != 2) return false;
  return sight != Sight::denial || page->title != visit.earlier->title;
}

}  // namespace

std::optional<Sight> testimony_of(const Visit& visit, std::string_view url, bool is_anonymous) {
  for (const frontier::Testimony& testimony : visit.lease.task.testimonies) {
    if (testimony.url == url && testimony.is_anonymous == is_anonymous)
      return static_cast<Sight>(testimony.sight);
  }
  return std::nullopt;
}

Sessions::Site& Sessions::site_of(const std::string& origin) {
  if (Site* known = sites_.find(origin)) return *known;
  Site site;
  if (const auto stored = store_.find<storage::Witnesses>(origin)) {
    if (!stored->best.empty())
      site.best = {stored->best, stored->best_has_logout ? Sight::logged_in : Sight::served};
    std::string_view lines = stored->latest;
    while (!lines.empty()) site.lately.emplace_back(take_until(lines, '\n'));
  }
  return sites_.put(origin, std::move(site), usual_site_bytes);
}

void Sessions::keep(const Site& site, const std::string& origin) {
  store_.put(storage::Witnesses{origin, site.best.url, site.best.sight == Sight::logged_in,
                                fmt::format("{}", fmt::join(site.lately, "\n"))});
}

Ruling Sessions::rule_on(const Visit& visit, Sight sight, const ScannedPage* page,
                         const std::function<Nearby()>& nearby) {
  const std::string origin = visit.url.origin();
  const int status = visit.response.status;
  const std::lock_guard lock(mutex_);
  Site& site = site_of(origin);
  if (const auto cookie = cleared_session_cookie(visit);
      cookie && visit.answered_at >= site.proven_at)
    site.doubt = fmt::format("{:.200} clears your cookie {:.60}", visit.url.href(), *cookie);
  const bool cleared = !site.doubt.empty();

  if (sight == Sight::mixed && !site.logout_tells) {
    const std::optional<Sight> to_nobody = testimony_of(visit, visit.url.href(), true);
    if (!to_nobody) return ask_nobody(visit.url.href());
    site.logout_tells = *to_nobody != Sight::logged_in && *to_nobody != Sight::mixed;
  }
  if (sight == Sight::mixed) sight = *site.logout_tells ? Sight::logged_in : Sight::denial;

  // Some sites show a stranger their pages without the way to log out, and some hide them behind a
  // redirect or a 404.
  const bool lacks_logout =
      site.best.sight == Sight::logged_in && sight == Sight::served && page != nullptr;
  const bool is_hidden = sight == Sight::other && status != 304 &&
                         !storage::is_passing_error(status) && !site.lately.empty();
  if ((is_wall(sight) || cleared || lacks_logout || is_hidden) &&
      visit.answered_at >= site.proven_at) {
    const bool is_first_page =
        visit.lease.task.url.depth == 0 && visit.lease.task.url.kind == storage::UrlKind::page;
    // These signs are believed even where no witness can tell.
    const bool is_conclusive =
        cleared || sight == Sight::login ||
        (is_wall(sight) && !is_login(visit.url) &&
         (is_first_page || has_turned(visit, sight, page))) ||
        (visit.url.href() == site.best.url && shows_more(site.best.sight, sight));
    const std::string reason =
        cleared ? site.doubt
                : fmt::format("{:.200} {}", visit.url.href(),
                              sight == Sight::other ? fmt::format("answers {}", status)
                                                    : std::string(describe(sight)));
    if (Ruling ruling = examine(site, visit, sight, nearby(), is_conclusive, reason);
        ruling.kind != Ruling::accept)
      return ruling;
    site.doubt.clear();
  }

  if (sight == Sight::logged_in && site.best.sight != Sight::logged_in) {
    site.best = {std::string(visit.url.href()), sight};
    site.best_to_nobody.reset();
  }
  if (sight <= Sight::served && page != nullptr) {
    if (site.lately.size() == most_pages_remembered) site.lately.erase(site.lately.begin());
    site.lately.emplace_back(visit.url.href());
    keep(site, origin);
  }
  return {};
}

Ruling Sessions::examine(Site& site, const Visit& visit, Sight sight, const Nearby& nearby,
                         bool is_conclusive, std::string reason) {
  // The likeliest to be private is the nearest to the page that was refused.
  std::vector<Witness> witnesses;
  for (auto url = site.lately.rbegin(); url != site.lately.rend(); ++url)
    witnesses.push_back({*url, Sight::served});
  std::ranges::stable_sort(witnesses, [&](const Witness& a, const Witness& b) {
    return common_prefix(a.url, visit.url.href()) > common_prefix(b.url, visit.url.href());
  });
  // A referrer was served, if perhaps with a login form on it.
  witnesses.push_back({nearby.referrer, Sight::denial});
  witnesses.push_back({nearby.home, Sight::other});
  // Other pages are served meanwhile, so those that have been heard keep their place at the front.
  const std::vector<frontier::Testimony>& heard = visit.lease.task.testimonies;
  for (const frontier::Testimony& testimony : std::views::reverse(heard)) {
    if (testimony.is_anonymous) continue;
    const auto known = std::ranges::find(witnesses, testimony.url, &Witness::url);
    const Witness witness =
        known != witnesses.end() ? *known : Witness{testimony.url, Sight::served};
    witnesses.insert(witnesses.begin(), witness);
  }
  witnesses.insert(witnesses.begin(), site.best);

  std::set<std::string_view> fallen;
  for (const auto& [url, before] : witnesses) {
    const bool is_best = url == site.best.url;
    if (url.empty() || url == visit.url.href() || has(site.open, url) ||
        (!is_best && !is_conclusive && site.open.size() >= most_open_pages))
      continue;
    std::optional<Sight> now = testimony_of(visit, url);
    if (!now && heard.size() >= 2 * most_open_pages) break;
    if (!now) return {.kind = Ruling::ask_witness, .witness = {url}};
    if (*now == Sight::silent) continue;
    if (*now == Sight::mixed)
      now = site.logout_tells.value_or(true) ? Sight::logged_in : Sight::denial;
    // Behind a password of the server's, every page is private, and says nothing of a login.
    if (*now > Sight::served || *now > site.best.sight) {
      const bool has_fallen =
          before == Sight::denial ? *now > Sight::denial : shows_more(before, *now);
      // One witness may have been deleted; a second settles it.
      if (has_fallen && fallen.insert(url).second && fallen.size() == 2) break;
      continue;
    }
    std::optional<Sight> to_nobody = testimony_of(visit, url, true);
    if (!to_nobody && is_best) to_nobody = site.best_to_nobody;
    if (!to_nobody) return ask_nobody(url);
    if (*to_nobody == Sight::mixed) to_nobody = Sight::logged_in;
    if (shows_more(*now, *to_nobody)) {
      site.proven_at = std::max(site.proven_at,
                                std::ranges::find(heard, url, &frontier::Testimony::url)->asked_at);
      site.best = {url, *now};
      site.best_to_nobody = to_nobody;
      keep(site, visit.url.origin());
      return {};
    }
    if (site.open.size() < most_open_pages) site.open.push_back(url);
  }
  // Pages do get deleted, so one 404 beside another is no sign where no login was ever seen to
  // work.
  const size_t enough = sight == Sight::other && site.best.url.empty() ? 2 : 1;
  if (fallen.size() < enough && !is_conclusive) return {};
  if (fallen.empty() && sight == Sight::denial && site.doubt.empty()) {
    // The page may only talk of denials. Then a stranger does not get it.
    const std::optional<Sight> to_nobody = testimony_of(visit, visit.url.href(), true);
    if (!to_nobody) return ask_nobody(visit.url.href());
    if (*to_nobody != Sight::denial && *to_nobody != Sight::mixed) return {};
  }
  return {.kind = Ruling::session_lost, .reason = std::move(reason)};
}

}  // namespace crawler::inline engine
