#include "crawler/cluster/worker.h"

#include <fmt/core.h>

#include "crawler/cluster/handover.h"
#include "crawler/cluster/router.h"
#include "crawler/commit/recovery.h"
#include "crawler/console/figures.h"
#include "crawler/console/interrupted.h"
#include "crawler/job/job_state.h"

namespace crawler::inline cluster {
namespace {

using frontier::Clock;

constexpr auto moment = std::chrono::milliseconds(10);

class Worker {
 public:
  Worker(const RunContext& context, const Settings& settings, const Roster& roster)
      : context_(context),
        settings_(settings),
        budget_(divide_memory(settings, measure_machine())),
        end_of_duration_(settings.max_duration ? Clock::now() + *settings.max_duration
                                               : frontier::Time::max()),
        has_taken_part_(roster_from(database_.property(property::roster)).takes_part(name_)),
        courier_({.address = RedisAddress::parse(settings.secrets.cluster),
                  .job = settings.job,
                  .worker = name_,
                  .folder = database_.property(property::key),
                  .database = folder_.database(),
                  .start = database_.number_property(property::starts),
                  .roster = roster,
                  .may_join = !has_taken_part_,
                  .say = [this](const std::string& text) { console_.say(text); }}) {}

  Stop run() {
    for (bool has_waited = false; !stop_.stop_requested(); std::this_thread::sleep_for(moment)) {
      const Courier::View view = courier_.view();
      const Roster& roster = *view.roster;
      if (Clock::now() >= view.may_fetch_until && !roster.has_ended) continue;
      remember(roster);
      if (roster.has_ended) return reason_;
      has_taken_part_ |= roster.takes_part(name_);
      if (!roster.takes_part(name_)) {
        if (has_taken_part_) return Stop::left;
        if (!std::exchange(has_waited, true))
          console_.say("Waiting for the other workers to take this one in.");
      } else if (database_.number_property(property::settled_epoch) != roster.epoch) {
        hand_over(roster);
      } else if (roster.leaving.contains(name_)) {
        courier_.set_rest(rest_of(database_, roster), roster);
      } else {
        crawl(roster);
        if (is_a_failure(reason_)) return reason_;
      }
    }
    return Stop::asked;
  }

 private:
  void remember(const Roster& roster) {
    if (std::exchange(version_, roster.version) == roster.version) return;
    const bool is_over = roster.has_ended || (has_taken_part_ && !roster.takes_part(name_));
    keep_roster(database_, roster);
    database_.transaction(
        [&] { database_.set_property(property::awaits_cluster, is_over ? "0" : "1"); });
  }

  void hand_over(const Roster& roster) {
    console_.show_progress({"handing sites over"});
    if (database_.number_property(storage::parcel_epoch_property) != roster.epoch)
      give_sites(database_, roster, name_, stop_);
    folder_.prepare();
    const std::unique_ptr<dedup::Admissions> seen =
        recover_seen_set(folder_, database_, settings_, budget_, false, console_, stop_);
    const Ring ring(roster.members);
    Names awaited = roster.participants();
    std::erase_if(awaited, [&](const std::string& peer) {
      return database_.receipt(peer).handed_epoch == roster.epoch;
    });
    courier_.rewind();
    while (!awaited.empty() && !stop_.stop_requested() &&
           courier_.view().roster->epoch == roster.epoch) {
      const std::optional<Delivery> delivery = courier_.take(roster.epoch);
      if (!delivery) continue;
      folder_.require_free_space();
      take_parcel(database_, *seen, roster, ring, name_, *delivery);
      if (delivery->receipt.handed_epoch == roster.epoch) awaited.erase(delivery->sender);
    }
    seen->stop();
    seen->save();
    if (!awaited.empty()) return;
    database_.transaction([&] {
      database_.set_property(property::settled_epoch, roster.epoch);
      // As after a crash, any host may have been asked for something until now.
      if (roster.epoch > 1) database_.set_property(property::run_is_open, "1");
    });
    console_.say(fmt::format("The cluster has {}; {} owns {:.0f}% of the sites.",
                             format_count(std::ssize(roster.members), "worker"), name_,
                             100 * ring.share_of(name_)));
  }

  void crawl(const Roster& roster) {
    Settings settings = settings_;
    settings.max_duration.reset();
    if (settings.max_depth) settings.max_depth = roster.level;
    Router router(courier_, roster, name_, budget_.sent_links, end_of_duration_);
    const Stop stop = run_crawl(context_, settings, &router);
    reason_ = is_a_failure(stop) ? stop : stop_for(router.ending());
  }

  const RunContext& context_;
  const Settings& settings_;
  const storage::JobFolder& folder_ = context_.folder;
  storage::CrawlDatabase& database_ = context_.database;
  Console& console_ = context_.console;
  const std::stop_token& stop_ = context_.stop;
  const std::string& name_ = settings_.worker;
  const Budget budget_;
  const frontier::Time end_of_duration_;
  bool has_taken_part_;
  int64_t version_ = 0;
  Stop reason_ = Stop::out_of_work;
  Courier courier_;
};

}  // namespace

Stop run_worker(const RunContext& context, const Settings& settings, const Roster& roster) {
  try {
    const Stop reason = Worker(context, settings, roster).run();
    std::filesystem::remove_all(context.folder.scratch());
    return reason;
  } catch (const Interrupted&) {
    return Stop::asked;
  }
}

}  // namespace crawler::inline cluster
