#include "crawler/engine/walls.h"

#include <fmt/format.h>

namespace crawler::inline engine {

using frontier::Clock;

Walls::Walls(const CurrentRules& rules, frontier::Frontier& frontier, Journal& journal,
             storage::SiteStore& store, Console& console, size_t memory)
    : rules_(rules),
      frontier_(frontier),
      journal_(journal),
      store_(store),
      console_(console),
      sessions_(store, memory / 4),
      waiting_(memory * 3 / 4) {}

bool Walls::lets_through(Visit& visit, Sight sight, const ScannedPage* page) {
  if (visit.response.status == 0) return true;
  Ruling ruling;
  // Whatever a site answers to a guess says nothing of the session.
  const bool tells_of_session = visit.has_credentials && !rules_->settings().ignore_lost_session &&
                                visit.lease.task.url.kind != storage::UrlKind::guess;
  if (tells_of_session && sight != Sight::challenge) {
    ruling = sessions_.rule_on(visit, sight, page, [&] { return nearby(visit); });
  } else if (sight >= Sight::forbidden) {
    ruling = rule_on_refusal(visit, sight);
  }
  if (ruling.kind == Ruling::accept) return true;
  if (ruling.kind == Ruling::ask_witness) {
    ask(visit, ruling.witness);
    return false;
  }
  if (ruling.kind == Ruling::session_lost) {
    const std::lock_guard lock(mutex_);
    if (lost_session_.empty()) {
      lost_session_ = fmt::format("{} does not accept your credentials: {}", visit.url.authority(),
                                  ruling.reason);
    }
    ruling.reason.insert(0, "the session was lost: ");
  }
  // A page that says 200 was not served for all that.
  const int status = visit.response.status >= 400 ? visit.response.status : 0;
  journal_.add_failed_try(
      visit.lease.task.url.row,
      {.status = status,
       .reason = sight == Sight::challenge ? storage::Reason::challenge : storage::Reason::other,
       .error = std::move(ruling.reason),
       .at = visit.response.date});
  frontier_.turn_away(std::move(visit.lease), visit.answered_at, Clock::now());
  if (ruling.kind == Ruling::session_lost) frontier_.wind_down();
  return false;
}

Sessions::Nearby Walls::nearby(const Visit& visit) const {
  Sessions::Nearby pages;
  const Url home = Url::parse(visit.url.origin() + "/").value();
  if (visit.lease.task.referrer.starts_with(home.href()))
    pages.referrer = visit.lease.task.referrer;
  if (!rules_->judge(home, Role::link) && !visit.robots.forbids_home_page) pages.home = home.href();
  return pages;
}

Ruling Walls::rule_on_refusal(const Visit& visit, Sight sight) {
  const frontier::Frontier::Standing host = frontier_.standing_of(visit.lease);
  if (!host.is_refusing) {
    const auto [referrer, home] = nearby(visit);
    const auto stored_url = [&](storage::CrawlReader& database) {
      return database.url(host.last_served_row).value_or(storage::UrlRow()).url;
    };
    const std::string last_served =
        host.last_served.empty() ? store_.read(stored_url) : host.last_served;
    const bool has_served =
        !last_served.empty() || !referrer.empty() || (visit.earlier && visit.earlier->status < 400);
    if (!has_served && sight == Sight::forbidden) return {};
    for (const std::string& url : {last_served, referrer, home}) {
      if (!has_served || url.empty() || url == visit.url.href()) continue;
      const std::optional<Sight> shown = testimony_of(visit, url);
      if (!shown) return {.kind = Ruling::ask_witness, .witness = {url}};
      if (*shown < Sight::forbidden) return {};
    }
  }
  const std::string reason =
      sight == Sight::challenge
          ? fmt::format("challenge: {} answers with a challenge for bots", visit.url.authority())
          : fmt::format("{} has turned to answering 403 to everything", visit.url.authority());
  if (!host.is_refusing) console_.warn(reason + "; its URLs stay queued");
  return {.kind = Ruling::turned_away, .reason = reason};
}

void Walls::ask(Visit& visit, const frontier::Testimony& witness) {
  frontier::Lease lease = std::move(visit.lease);
  const storage::UrlRow& row = lease.task.url;
  storage::UrlRow prerequisite{.host = row.host, .url = witness.url};
  // A body has memory of its own, or else holds a descriptor.
  const size_t bytes = sizeof(Visit) + 2 * visit.response.head.size() +
                       (visit.response.body.on_disk() ? 32 << 10 : 1024);
  {
    const std::lock_guard lock(mutex_);
    waiting_.put(std::to_string(row.row), std::make_shared<Visit>(std::move(visit)), bytes);
    has_had_any_ = true;
  }
  frontier_.require(std::move(lease),
                    witness.is_anonymous ? frontier::Prerequisite::anonymous_witness
                                         : frontier::Prerequisite::witness,
                    std::move(prerequisite), Clock::now());
}

std::shared_ptr<Visit> Walls::take_waiting(storage::Row row) {
  if (!has_had_any_) return nullptr;
  const std::lock_guard lock(mutex_);
  auto* visit = waiting_.find(std::to_string(row));
  return visit != nullptr ? std::move(*visit) : nullptr;
}

std::string Walls::lost_session() const {
  const std::lock_guard lock(mutex_);
  return lost_session_;
}

}  // namespace crawler::inline engine
