#include "crawler/cluster/handover.h"

#include <unordered_set>

#include "crawler/cluster/parcel.h"
#include "crawler/console/interrupted.h"
#include "crawler/engine/shared.h"
#include "crawler/job/job_state.h"

namespace crawler::inline cluster {
namespace {

using storage::Counter;
using Type = Record::Type;

// Writes parcels within the caller's transaction.
class Outbox {
 public:
  explicit Outbox(storage::CrawlDatabase& database) : database_(database) {}

  void post(const std::string& owner, const Record& record) {
    std::string line;
    append_record(line, record);
    batch_.post(owner, line);
    bytes_ += line.size();
    if (bytes_ >= 4 << 20) flush();
  }
  void flush() {
    database_.write(std::exchange(batch_, {}));
    bytes_ = 0;
  }

 private:
  storage::CrawlDatabase& database_;
  storage::Batch batch_;
  size_t bytes_ = 0;
};

class Giver {
 public:
  Giver(storage::CrawlDatabase& database, const Roster& roster, const std::string& worker)
      : database_(database),
        roster_(roster),
        worker_(worker),
        before_(roster_from(database.property(property::handed_roster))),
        ring_(roster.members),
        ring_before_(before_.members),
        counters_(database.counters()),
        outbox_(database) {}

  void give(const std::stop_token& stop) {
    database_.set_property(property::handed_roster, to_text(roster_));
    database_.set_property(storage::parcel_epoch_property, roster_.epoch);
    Names newly_lost = roster_.lost;
    std::erase_if(newly_lost, [&](const std::string& lost) { return before_.lost.contains(lost); });
    for (const std::string& lost : newly_lost) database_.forget_holder(lost);
    if (!newly_lost.empty()) database_.recount_pages();
    for (const storage::UrlRow& url : database_.urls()) {
      if (stop.stop_requested()) throw Interrupted();
      review(url);
    }
    for (const std::string& lost : newly_lost) send_again(lost);
    outbox_.flush();
    storage::Batch last;
    for (const std::string& peer : roster_.participants())
      last.parcels.push_back({.to = peer, .lines = std::string(end_of_handover)});
    last.seed_chunks_admitted = 0;  // Some seeds may have become ours.
    database_.write(last);
    database_.write(counters_);
  }

 private:
  void review(const storage::UrlRow& row) {
    const Url url = Url::parse(row.url).value();
    const std::string& owner = ring_.owner_of(url.host());
    if (owner != worker_ && owner == ring_before_.owner_of(url.host())) return;
    std::optional<std::string> holder = database_.holder_of(row.row);

    if (owner == worker_) {
      // It is ours to fetch, unless a parcel still to come says who has.
      if (holder && holder->empty()) database_.take_back(row, counters_);
      return;
    }
    if (!holder) {
      holder = database_.is_queued(row) ? "" : worker_;
      if (holder->empty()) database_.set_holder(row, "", counters_);
    }
    give_host(row.host, url, owner);
    const std::string referrer = database_.referrer_of(row.row);
    outbox_.post(owner, {holder->empty() ? Type::link : Type::finished, row.url, referrer,
                         row.depth, row.hops, row.kind, *holder});
  }

  // Cookies stay: they may stand for the user's login.
  void give_host(storage::HostId id, const Url& url, const std::string& owner) {
    if (hosts_given_.size() >= 100'000) hosts_given_.clear();
    if (!hosts_given_.insert(id).second) return;
    if (const std::optional<storage::HostRow> host = database_.host(id)) {
      outbox_.post(owner, {.type = Type::host,
                           .url = url.origin(),
                           .host = *host,
                           .robots = database_.find<storage::RobotsFile>(url.origin())});
    }
  }

  void send_again(const std::string& lost) {
    for (int64_t number = 1, last = database_.parcels_to(lost).parcels; number <= last; ++number) {
      for_each_record(database_.parcel(lost, number).lines, [&](Record record) {
        record.host.pages = 0;  // Some may be lost.
        outbox_.post(ring_.owner_of(Url::parse(record.url).value().host()), record);
      });
    }
  }

  storage::CrawlDatabase& database_;
  const Roster& roster_;
  const std::string& worker_;
  const Roster before_;
  const Ring ring_;
  const Ring ring_before_;
  storage::Counters counters_;
  Outbox outbox_;
  std::unordered_set<storage::HostId> hosts_given_;
};

class Taker {
 public:
  Taker(storage::CrawlDatabase& database, dedup::Admissions& seen, const Roster& roster)
      : database_(database),
        seen_(seen),
        roster_(roster),
        key_(job_key(database)),
        counters_(database.counters()) {}

  void take(const Url& url, const Record& record) {
    if (record.type == Type::host) return take_host(url, record);
    const storage::UrlRow given{
        0,           host_id(url, key_), std::string(record.url),     0, record.depth,
        record.hops, record.kind,        std::string(record.referrer)};
    const storage::UrlRow known = find_or_admit(given);
    const bool is_queued = database_.is_queued(known);
    if (record.type == Type::finished && !roster_.lost.contains(std::string(record.holder))) {
      if (is_queued || database_.holder_of(known.row))
        database_.set_holder(known, record.holder, counters_);
    } else if (is_queued && given.depth < known.depth) {
      database_.promote(known, given);
    }
  }

  const storage::Counters& counters() const { return counters_; }

 private:
  // The seen set could make this wait for a commit only if one parcel filled a whole memtable.
  storage::UrlRow find_or_admit(storage::UrlRow url) {
    const dedup::Fingerprint fingerprint = dedup::fingerprint(url.url, key_);
    if (!seen_.admit(fingerprint, [&] { return storage::number(url, counters_); }))
      return database_.url(seen_.find(fingerprint).value()).value();
    database_.write(storage::Batch{.urls = {url}});
    return url;
  }

  void take_host(const Url& url, const Record& record) {
    const storage::HostId id = host_id(url, key_);
    storage::HostRow host = database_.host(id).value_or(storage::HostRow{id});
    host.pages = std::max(host.pages, record.host.pages);
    host.crawl_delay = std::max(host.crawl_delay, record.host.crawl_delay);
    host.paused_until = std::max(host.paused_until, record.host.paused_until);
    database_.write(storage::Batch{.hosts = {host}});
    const auto own = database_.find<storage::RobotsFile>(url.origin());
    if (record.robots && (!own || own->expires < record.robots->expires))
      database_.write(*record.robots);
  }

  storage::CrawlDatabase& database_;
  dedup::Admissions& seen_;
  const Roster& roster_;
  const uint64_t key_;
  storage::Counters counters_;
};

}  // namespace

void give_sites(storage::CrawlDatabase& database, const Roster& roster, const std::string& worker,
                const std::stop_token& stop) {
  database.transaction([&] { Giver(database, roster, worker).give(stop); });
}

void take_parcel(storage::CrawlDatabase& database, dedup::Admissions& seen, const Roster& roster,
                 const Ring& ring, const std::string& worker, const Delivery& delivery) {
  Taker taker(database, seen, roster);
  database.transaction([&] {
    Outbox outbox(database);
    for_each_record(delivery.lines, [&](Record record) {
      if (delivery.epoch < roster.epoch) record.host.pages = 0;  // from before a drop
      const Url url = Url::parse(record.url).value();
      // It may have been sent before its site moved.
      const std::string& owner = ring.owner_of(url.host());
      owner == worker ? taker.take(url, record) : outbox.post(owner, record);
    });
    outbox.flush();
    database.write(delivery.receipt);
    database.write(taker.counters());
  });
  seen.commit(taker.counters()[Counter::seen]);
  seen.check();
}

}  // namespace crawler::inline cluster
