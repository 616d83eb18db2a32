#include "crawler/engine/crawl.h"

#include <fmt/core.h>

#include "crawler/commit/committer.h"
#include "crawler/commit/recovery.h"
#include "crawler/console/figures.h"
#include "crawler/console/interrupted.h"
#include "crawler/engine/peers.h"
#include "crawler/engine/run_threads.h"
#include "crawler/job/job_state.h"

namespace crawler::inline engine {
namespace {

using frontier::Clock;
using frontier::Ending;

constexpr auto commit_interval = std::chrono::milliseconds(250);
storage::WarcWriter::Options warc_options(const storage::JobFolder& folder,
                                          storage::CrawlReader& database,
                                          const Settings& settings) {
  const std::chrono::milliseconds created(database.number_property(property::created));
  std::string stamp = storage::iso_date(storage::WallTime(created));
  std::erase_if(stamp, [](char c) { return !is_ascii_digit(c); });
  return {.folder = folder.warcs(),
          .prefix = "bloomcrawl-" + stamp + (settings.worker.empty() ? "" : "-" + settings.worker),
          .file_size = settings.warc_size,
          .warcinfo = fmt::format("software: bloomcrawl/" BLOOMCRAWL_VERSION
                                  "\r\nformat: WARC File Format 1.1\r\nrobots: {}\r\n"
                                  "http-header-user-agent: {}\r\nsettings: {}\r\n",
                                  settings.ignore_robots ? "ignore" : "obey",
                                  settings.full_user_agent(), settings.description),
          .follows_crash = database.number_property(property::run_is_open) != 0};
}

// The parts of a run, and its commit loop. The members are in the order in which they must start.
class Run {
 public:
  Run(const RunContext& context, const Settings& settings, const Budget& budget, Peers* peers,
      bool rebuild)
      : context_(context),
        warcs_(warc_options(folder_, database_, settings), database_.warcs()),
        seen_(recover_seen_set(folder_, database_, settings, budget, rebuild, context.console,
                               context.stop)),
        shared_(context, settings, budget, *seen_, peers,
                [this](int fetcher) { threads_.wake(fetcher); }),
        originals_(settings.stores_warc
                       ? std::make_unique<Originals>(folder_, database_, budget, shared_.spools,
                                                     rebuild, context.stop)
                       : nullptr),
        committer_{database_,     warcs_, shared_.journal, shared_.frontier,
                   shared_.store, *seen_, originals_.get()},
        threads_(shared_, folder_.database(), database_.queues()) {
    if (warcs_.bytes_set_aside() == 0) return;
    context.console.say(
        fmt::format("Set aside {} of uncommitted records in {}; their pages are still to do.",
                    format_size(warcs_.bytes_set_aside()), folder_.set_aside().string()));
  }

  Stop crawl() {
    // Only now that nothing can refuse the run: it must leave a finished job finished.
    database_.transaction([&] {
      database_.set_property(property::runs, shared_.policy.run);
      database_.set_property(property::run_is_open, "1");
      database_.set_property(property::pass_has_ended, "0");
      database_.set_property(property::lost_session, "");
    });
    database_.checkpoint();  // so that a copy of crawl.db without its log also shows an open run
    const std::shared_ptr<void> attachment =
        shared_.peers != nullptr ? shared_.peers->attach(shared_) : nullptr;
    report();
    threads_.start();
    const Stop reason = commit_until_stopped();
    threads_.stop();
    threads_.check();
    committer_.commit([this] {
      note_filter_fill();
      database_.queues().file_all();
      database_.set_property(property::lost_session, shared_.walls.lost_session());
      database_.set_property(property::run_is_open, "0");
    });
    seen_->save();
    if (originals_) originals_->save();
    // A lost session is the reason even if a limit was reached at the same moment.
    return reason != Stop::asked && has_lost_session() ? Stop::session_lost : reason;
  }

 private:
  Stop commit_until_stopped() {
    const std::stop_callback on_stop(context_.stop, [this] { shared_.bell.ring(); });
    const auto max_duration = shared_.settings.max_duration;
    const frontier::Time deadline =
        max_duration ? Clock::now() + *max_duration : frontier::Time::max();
    Journal& journal = shared_.journal;
    for (frontier::Time next_commit = Clock::now() + commit_interval;;) {
      if (!journal.wants_commit()) shared_.bell.wait_until(std::min(next_commit, deadline));
      threads_.check();
      seen_->check();
      if (context_.stop.stop_requested()) return Stop::asked;
      if (Clock::now() >= deadline) return Stop::max_duration;
      if (Clock::now() >= next_commit || journal.wants_commit()) {
        next_commit = Clock::now() + commit_interval;
        Clock::now() < next_fill_ ? committer_.commit()
                                  : committer_.commit([this] { note_filter_fill(); });
        folder_.require_free_space();
        report();
      }
      shared_.frontier.stir();
      NetworkWatch& network = shared_.uplink.network;
      if (!network.given_up_on().empty()) return Stop::outage;
      Ending ending = journal.ending();
      // The hosts that were given up on may have been sound. If so, they are back by the second
      // look.
      if (ending == Ending::out_of_work)
        ending = network.is_settled() ? journal.ending() : Ending::none;
      if (has_lost_session()) return Stop::session_lost;  // It winds the frontier down.
      if (shared_.peers != nullptr ? shared_.peers->steer(shared_.frontier, database_, ending)
                                   : ending != Ending::none)
        return stop_for(ending);
    }
  }

  bool has_lost_session() const { return !shared_.walls.lost_session().empty(); }

  void report() const {
    context_.observe({shared_.journal.counters(), shared_.frontier.progress(Clock::now()), fill_});
  }

  void note_filter_fill() {
    next_fill_ = Clock::now() + std::chrono::seconds(10);
    fill_ = seen_->filter_fill();
    database_.set_property(property::filter_bits, static_cast<int64_t>(fill_.bits));
    database_.set_property(property::filter_bits_set, static_cast<int64_t>(fill_.bits_set));
  }

  const RunContext& context_;
  const storage::JobFolder& folder_ = context_.folder;
  storage::CrawlDatabase& database_ = context_.database;
  dedup::FilterFill fill_;
  frontier::Time next_fill_;
  storage::WarcWriter warcs_;
  std::unique_ptr<dedup::Admissions> seen_;
  Shared shared_;
  std::unique_ptr<Originals> originals_;
  Committer committer_;
  RunThreads threads_;
};

}  // namespace

Stop stop_for(Ending ending) {
  switch (ending) {
    case Ending::max_pages:
      return Stop::max_pages;
    case Ending::max_bytes:
      return Stop::max_bytes;
    case Ending::wound_down:
      return Stop::max_duration;
    default:
      return Stop::out_of_work;
  }
}

Stop run_crawl(const RunContext& context, const Settings& settings, Peers* peers) {
  const auto& [folder, database, console, stop, observe] = context;
  const Budget budget = divide_memory(settings, measure_machine(),
                                      database.pass() > 1 ? PassKind::recrawl : PassKind::first);
  if (budget.connections < settings.connections.value_or(0)) {
    console.say(fmt::format("Using {} connections: --memory and the open-file limit allow no more.",
                            budget.connections));
  }
  database.set_cache_size(budget.database);
  database.queues().set_memory(budget.arrivals);
  folder.require_free_space();
  for (bool rebuild = false;; rebuild = true) {
    folder.prepare();
    try {
      const Stop reason = Run(context, settings, budget, peers, rebuild).crawl();
      std::filesystem::remove_all(folder.scratch());
      // Last of all, so that a recrawl that was killed before this goes on, and starts no other.
      if (reason != Stop::asked && reason != Stop::max_duration && !is_a_failure(reason)) {
        database.transaction([&] { database.set_property(property::pass_has_ended, "1"); });
      }
      return reason;
    } catch (const Interrupted&) {
      return Stop::asked;
    } catch (const dedup::Damage& damage) {
      // Damage to files that were just rebuilt means a bad disk.
      if (rebuild) throw;
      report_damage(console, damage);
    }
  }
}

}  // namespace crawler::inline engine
