// The shared parts of a run over a new job, with no thread of their own. A test drives the one part
// that it is about.
#pragma once

#include <gmock/gmock.h>

#include "crawler/commit/recovery.h"
#include "crawler/engine/link_intake.h"
#include "crawler/job/opening.h"
#include "tests/support/files.h"
#include "tests/testweb/site.h"

namespace crawler {

using namespace std::chrono_literals;
using namespace testing;
using frontier::Clock;

class Rig : public Test {
 protected:
  // The site's home page is the seed, and is queued.
  void begin(Arguments arguments = {}) {
    arguments.insert({{"URL", {{site.url()}}}, {"delay", {{"0"}}}, {"threads", {{"1"}}}});
    plan = plan_job(folder, arguments, Pass::same, console);
    database = open_job(folder, plan, console);
    folder.prepare();
    budget = divide_memory(plan.settings, {});
    seen = recover_seen_set(folder, *database, plan.settings, budget, false, console, {});
    shared.emplace(RunContext{folder, *database, console}, plan.settings, budget, *seen, nullptr,
                   [this](int) { wake_fetcher(); });
    LinkIntake(*shared).add_neighbour(site.url(), nullptr, {});
    shared->frontier.end_seeding();
    queues.emplace(folder.database(), database->queues());
    shared->frontier.page(*queues, Clock::now());
  }

  frontier::Lease next_lease() {
    std::vector<frontier::Lease> leases;
    shared->frontier.lease(0, Clock::now(), leases);
    return std::move(leases.at(0));
  }

  testweb::Site site;
  tests::ScratchFolder scratch;
  storage::JobFolder folder{scratch / "job"};
  Console console{false};
  JobPlan plan;
  Budget budget;
  std::unique_ptr<storage::CrawlDatabase> database;
  std::optional<storage::QueueReader> queues;
  std::unique_ptr<dedup::Admissions> seen;
  std::function<void()> wake_fetcher = [] {};
  std::optional<Shared> shared;
};

}  // namespace crawler
