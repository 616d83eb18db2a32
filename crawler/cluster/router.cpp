#include "crawler/cluster/router.h"

namespace crawler::inline cluster {
namespace {

using frontier::Clock;
using frontier::Ending;

// Requests that are still open after this are dropped, and made again by their sites' owners.
constexpr auto time_to_wind_down = std::chrono::seconds(10);

frontier::Time permit_of(const Courier::View& view) {
  return view.has_backlog ? frontier::Time() : view.may_fetch_until;
}

}  // namespace

Rest rest_of(storage::CrawlReader& database, const Roster& roster) {
  Rest rest{.has_deeper_urls = database.counters()[storage::Counter::deepest] > roster.level};
  for (const std::string& peer : roster.participants()) {
    rest.sent[peer] = database.parcels_to(peer).parcels;
    rest.received[peer] = database.receipt(peer).number;
  }
  rest.has_hosts_to_retry = database.has_failed_tries();
  return rest;
}

void keep_roster(storage::CrawlDatabase& database, const Roster& roster) {
  database.transaction([&] { database.set_property(property::roster, to_text(roster)); });
}

Router::Router(Courier& courier, Roster roster, std::string worker, size_t cache_bytes,
               frontier::Time end_of_duration)
    : courier_(courier),
      roster_(std::move(roster)),
      ring_(roster_.members),
      worker_(std::move(worker)),
      end_of_duration_(end_of_duration),
      cache_bytes_(cache_bytes),
      kept_version_(roster_.version) {}

const std::string* Router::other_owner(const Url& url) const {
  const std::string& owner = ring_.owner_of(url.host());
  return owner == worker_ ? nullptr : &owner;
}

void Router::send(Journal& journal, const std::string& owner, dedup::Fingerprint link,
                  std::string_view url, const Provenance& from) {
  // Under a depth limit the owner must also hear of a shorter way to a URL.
  if (roster_.max_depth >= 0) link.high += from.depth + 1;
  if (sent_->contains(link)) return;
  thread_local std::string line;
  line.clear();
  append_record(line,
                {Record::Type::link, url, from.referrer_url, from.depth, from.hops, from.kind});
  journal.post(owner, line);
  // Only now: a page that finds the link in the cache must not be committed before it.
  sent_->add(link);
  sent_->fit(++links_sent_);
}

void Router::receive(Shared& shared, const std::stop_token& stop) {
  LinkIntake intake(shared);
  courier_.rewind();
  while (!stop.stop_requested() && !is_ending_) {
    const std::optional<Delivery> delivery = courier_.take(roster_.epoch);
    intake.renew_rules();
    if (!delivery) continue;
    for_each_record(delivery->lines, [&](const Record& link) {
      intake.add_received(link.url, {0, link.depth, link.hops, link.kind, link.referrer});
    });
    shared.store.put(delivery->receipt);
    shared.bell.ring();
  }
}

std::shared_ptr<void> Router::attach(Shared& shared) {
  sent_.emplace(cache_bytes_);
  shared.frontier.permit_until(permit_of(courier_.view()), Clock::now());
  courier_.on_change([&shared] { shared.bell.ring(); });
  return {nullptr, [this](void*) {
            courier_.on_change({});
            courier_.set_rest(std::nullopt, roster_);
          }};
}

bool Router::steer(frontier::Frontier& frontier, storage::CrawlDatabase& database, Ending ending) {
  const Courier::View view = courier_.view();
  const frontier::Time now = Clock::now();
  if (now >= view.may_fetch_until + heartbeat_timeout() / 4) return true;
  const Roster& latest = *view.roster;
  if (std::exchange(kept_version_, latest.version) != latest.version) keep_roster(database, latest);
  if (!is_ending_ &&
      (latest.has_ended || latest.epoch != roster_.epoch || latest.level != roster_.level)) {
    is_ending_ = true;
    give_up_at_ = now + time_to_wind_down;
  }
  if (is_ending_ || now >= end_of_duration_) frontier.wind_down();
  frontier.permit_until(permit_of(view), now);

  std::optional<Rest> rest;
  if (ending != Ending::none && !is_ending_) {
    ending_ = ending;
    rest = rest_of(database, roster_);
    rest->is_at_a_limit = ending != Ending::out_of_work && database.counters().queued() > 0;
  }
  courier_.set_rest(std::move(rest), roster_);
  return is_ending_ && (ending != Ending::none || now >= give_up_at_);
}

}  // namespace crawler::inline cluster
