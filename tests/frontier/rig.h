// The frontier and its journal over a real database, with a clock that the tests move.
#pragma once

#include <gmock/gmock.h>

#include "crawler/commit/journal.h"
#include "storage/crawl_database.h"
#include "tests/support/files.h"

namespace frontier {

using namespace std::chrono_literals;
using namespace testing;
using storage::Counter;
using storage::HostId;

// A URL is any text, and its site is what comes before a slash.
class Rig {
 public:
  Rig() {
    storage::CrawlDatabase::create(folder_ / "db");
    database.emplace(folder_ / "db");
    queues.emplace(folder_ / "db", database->queues());
    policy.waiting_room = folder_ / "waiting";
    policy.site = [](std::string_view url) {
      return static_cast<storage::SiteId>(
          std::hash<std::string_view>()(url.substr(0, url.find('/'))) | 1);
    };
  }

  // As a new run, from what was committed.
  void open(Politeness politeness) {
    policy.politeness = [politeness](std::string_view) { return politeness; };
    policy.started = now;
    policy.started_on_wall =
        storage::WallTime(std::chrono::floor<std::chrono::milliseconds>(now - Time()));
    ++policy.run;
    frontier.emplace(policy, database->counters(), Frontier::Wakers{[](int) {}, [] {}, [] {}});
    journal.emplace(*frontier, bell_, database->counters(), 16 << 20);
    frontier->end_seeding();
  }

  void add(HostId host, const std::string& url, uint32_t depth = 0) {
    journal->add_url({.host = host, .url = url, .depth = depth});
  }

  Ending commit() {
    const storage::Batch batch = journal->take();
    database->transaction([&] {
      database->write(batch);
      database->write(batch.counters);
    });
    frontier->committed(batch, {});
    frontier->page(*queues, now);
    return journal->ending();
  }

  // Sends every request that may start now.
  std::vector<std::string> send() {
    std::vector<std::string> urls;
    std::vector<Lease> leases;
    do {
      leases.clear();
      frontier->page(*queues, now);
      if (journal->ending() == Ending::none)
        frontier->page(*queues, now);  // It may go a level deeper.
      frontier->lease(0, now, leases, capacity);
      for (Lease& lease : leases) {
        const uint64_t address = address_of(lease.task.url.host);
        if (address != 0 && !frontier->claim_address(lease, address)) {
          frontier->put_back(std::move(lease), now);
          continue;
        }
        frontier->request_sent(lease, crawl_delay, now);
        urls.push_back(lease.task.url.url);
        open_requests.push_back(std::move(lease));
      }
    } while (!leases.empty());
    return urls;
  }

  // The requests to the hosts that `hangs` names stay open.
  void answer(Feedback feedback = {}, const std::function<bool(HostId)>& hangs = {}) {
    for (Lease& lease : std::exchange(open_requests, {})) {
      if (hangs && hangs(lease.task.url.host)) {
        open_requests.push_back(std::move(lease));
        continue;
      }
      if (!frontier->end_request(lease, feedback, now)) continue;
      const auto outcome = feedback.kind == Feedback::answered ? storage::Outcome::fetched
                                                               : storage::Outcome::failed;
      journal->finish(std::move(lease), {.result = {.outcome = outcome}}, {}, now);
    }
  }

  std::vector<std::string> send_after(Duration wait) {
    now += wait;
    return send();
  }

 private:
  tests::ScratchFolder folder_;
  crawler::Doorbell bell_;

 public:
  Policy policy;
  Time now = Time() + 1000h;
  Duration crawl_delay{};
  std::function<uint64_t(HostId)> address_of = [](HostId) { return 0; };
  Capacity capacity;
  std::optional<storage::CrawlDatabase> database;
  std::optional<storage::QueueReader> queues;
  std::optional<frontier::Frontier> frontier;
  std::optional<crawler::Journal> journal;
  std::vector<Lease> open_requests;
};

}  // namespace frontier
