#include "crawler/engine/crawl.h"

#include <fmt/core.h>

#include "crawler/engine/content_comparer.h"
#include "crawler/engine/figures.h"
#include "crawler/engine/interrupted.h"
#include "crawler/engine/job_state.h"
#include "crawler/engine/known_actions.h"
#include "crawler/engine/originals.h"
#include "crawler/engine/progress.h"
#include "crawler/engine/recovery.h"
#include "crawler/engine/router.h"
#include "crawler/engine/run_threads.h"
#include "crawler/engine/walls.h"
#include "storage/warc_writer.h"

namespace crawler {
namespace {

using frontier::Clock;
using frontier::Ending;
using storage::Counter;

constexpr auto commit_interval = std::chrono::milliseconds(250);
constexpr size_t bytes_per_host = sizeof(frontier::Host) + 192;

frontier::Politeness politeness_toward(std::string_view href, const Settings& settings) {
  frontier::Politeness politeness{settings.delay, settings.per_host};
  if (settings.hosts.empty()) return politeness;
  const Url url = Url::parse(href).value();
  for (const std::string_view name : {url.host(), url.authority()}) {
    if (const auto found = settings.hosts.find(name); found != settings.hosts.end()) {
      if (found->second.delay) politeness.delay = *found->second.delay;
      politeness.per_host = found->second.per_host.value_or(politeness.per_host);
    }
  }
  return politeness;
}

// A page that was fetched as an outside link or as an asset may be within the scope by now.
void requeue_uncrawled(storage::CrawlDatabase& database, const Scope& scope) {
  const int64_t rules = database.number_property(property::rules);
  if (database.number_property(property::rules_applied) == rules) return;
  storage::Counters counters = database.counters();
  database.for_each_result([&](const storage::PageRow& page) {
    if ((page.result.marks & storage::outside) != 0 && page.result.status / 100 == 2 &&
        page.result.rules != rules &&
        scope.is_to_be_crawled(Url::parse(page.url).value(),
                               {.depth = page.depth, .hops = page.hops, .kind = page.kind})) {
      database.requeue(page.row, counters);
    }
    return true;
  });
  database.write(counters);
  database.set_property(property::rules_applied, rules);
}

// Also notes in the database that a run has begun.
frontier::Policy open_run(const storage::JobFolder& folder, storage::CrawlDatabase& database,
                          const Settings& settings, Scope& scope, const Budget& budget,
                          const std::stop_token& stop) {
  frontier::Policy policy{
      .politeness = [&settings](std::string_view url) { return politeness_toward(url, settings); },
      .retries = settings.retries,
      .obeys_crawl_delay = !settings.ignore_robots,
      .max_pages = settings.max_pages,
      .max_pages_per_host = settings.max_pages_per_host,
      .max_bytes = settings.max_bytes,
      .max_depth = settings.max_depth,
      .fetchers = budget.threads,
      .connections = budget.connections,
      .most_hosts = std::max<size_t>(budget.hosts / bytes_per_host, 4),
      .window_bytes = budget.windows,
      .journal_bytes = budget.journal,
      .run = database.number_property(property::runs) + 1,
      .started = Clock::now(),
      .started_on_wall = storage::wall_now(),
      .follows_crash = database.number_property(property::run_is_open) != 0};
  database.transaction([&] {
    database.set_property(property::runs, policy.run);
    database.set_property(property::run_is_open, "1");
    database.set_property(property::pass_has_ended, "0");
    database.set_property(property::lost_session, "");
    if (scope.has_credentials() && database.number_property(property::had_credentials) == 0 &&
        database.last_result() > 0) {
      find_known_actions(folder, database, settings, scope, budget.bodies, stop);
      // A page that is unchanged to strangers may show the user more.
      database.set_property(property::rules, database.number_property(property::rules) + 1);
    }
    database.set_property(property::had_credentials, scope.has_credentials() ? "1" : "0");
    // In a cluster, the page's site may have moved to another worker.
    if (settings.job.empty()) requeue_uncrawled(database, scope);
  });
  database.checkpoint();  // so that a copy of crawl.db without its log also shows an open run
  return policy;
}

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

TransportOptions transport_options(const Settings& settings, const Scope& scope) {
  return {
      .user_agent = settings.full_user_agent(),
      .proxy = settings.secrets.proxy,
      .cacert = settings.cacert,
      .timeout = std::chrono::ceil<std::chrono::milliseconds>(settings.timeout),
      .bytes_per_second = settings.limit_rate,
      .insecure_hosts = settings.insecure_hosts,
      .is_blocked = [&scope](const Url& url) { return scope.is_blocked(url); },
      .may_connect = [&scope](const Url& url,
                              const Address& address) { return scope.may_connect(url, address); }};
}

// The parts of a run, and its commit loop. The members are in the order in which they must start.
class Run {
 public:
  Run(const storage::JobFolder& folder, storage::CrawlDatabase& database, const Settings& settings,
      const Budget& budget, Attachments attachments, bool rebuild, Console& console,
      const std::stop_token& stop)
      : metrics_(attachments.metrics),
        folder_(folder),
        database_(database),
        warcs_(warc_options(folder, database, settings), database.warcs()),
        spools_(folder.scratch(), budget.bodies),
        scope_(settings, budget, database, job_key(database), folder.scratch(), console),
        transport_(transport_options(settings, scope_), spools_),
        seen_(recover_seen_set(folder, database, settings, budget, rebuild, console, stop)),
        originals_(settings.stores_warc ? std::make_unique<Originals>(folder, database, budget,
                                                                      spools_, rebuild, stop)
                                        : nullptr),
        policy_(open_run(folder, database, settings, scope_, budget, stop)),
        frontier_(policy_, database.counters(), [this](int fetcher) { threads_.wake(fetcher); }),
        store_(folder.database(), [this](auto fact) { frontier_.put_fact(std::move(fact)); }),
        robots_(store_, budget.robots),
        cookies_(&store_, budget.cookies * 3 / 4),
        renewed_cookies_(nullptr, budget.cookies / 4),
        recent_links_(budget.recent_links),
        walls_(settings, scope_, frontier_, store_, console, budget.walls),
        comparer_(folder, budget, spools_),
        names_(budget.names),
        shared_{settings,
                budget,
                job_key(database),
                console,
                scope_,
                *seen_,
                recent_links_,
                frontier_,
                robots_,
                cookies_,
                renewed_cookies_,
                store_,
                walls_,
                comparer_,
                names_,
                transport_,
                spools_,
                database.pass() > 1,
                database.number_property(property::rules),
                attachments.router},
        threads_(shared_, scope_.blocklist(), folder.database()) {
    if (warcs_.bytes_set_aside() == 0) return;
    console.say(
        fmt::format("Set aside {} of uncommitted records in {}; their pages are still to do.",
                    format_size(warcs_.bytes_set_aside()), folder.set_aside().string()));
  }

  Stop crawl(const std::stop_token& stop) {
    const std::shared_ptr<void> routing =
        shared_.router != nullptr ? shared_.router->attach(frontier_) : nullptr;
    threads_.start();
    const Stop reason = commit_until_stopped(stop);
    threads_.stop();
    threads_.check();
    commit(true);
    seen_->save();
    if (originals_) originals_->save();
    return reason;
  }

 private:
  Stop commit_until_stopped(const std::stop_token& stop) {
    const std::stop_callback on_stop(stop, [this] { frontier_.interrupt(); });
    const auto max_duration = shared_.settings.max_duration;
    const frontier::Time deadline =
        max_duration ? Clock::now() + *max_duration : frontier::Time::max();
    ProgressDisplay display(shared_.console, frontier_, Clock::now());
    for (frontier::Time next_commit = Clock::now() + commit_interval;;) {
      const bool is_urgent = frontier_.wait_for_work(std::min(next_commit, deadline));
      threads_.check();
      seen_->check();
      if (stop.stop_requested()) return Stop::asked;
      if (!walls_.lost_session().empty()) return Stop::session_lost;
      if (Clock::now() >= deadline) return Stop::max_duration;
      if (is_urgent || Clock::now() >= next_commit) {
        next_commit = Clock::now() + commit_interval;
        commit(false);
        folder_.require_free_space();
        if (metrics_ != nullptr) metrics_->publish(frontier_.progress(Clock::now()), fill_);
      }
      const Ending ending = frontier_.replenish(database_, Clock::now());
      Router* const router = shared_.router;
      if (router != nullptr ? router->steer(frontier_, database_, ending) : ending != Ending::none)
        return stop_for(ending);
      display.update(Clock::now());
    }
  }

  // The one commit point. The records are durable before the transaction that names them, and the
  // frontier and the seen set hear of it only afterwards.
  void commit(bool is_last) {
    storage::Counters filter;
    filter[Counter::false_positives] = seen_->take_false_positives();
    frontier_.count(filter);

    storage::Batch batch = frontier_.take_batch();
    frontier::Amendments amendments;
    if (!batch.empty() || is_last) {
      const int64_t revisits = originals_ ? originals_->revisit_known(batch) : 0;
      const std::vector<storage::WarcRow> warcs = warcs_.write(batch);
      database_.transaction([&] {
        database_.write(batch);
        database_.write(warcs);
        amendments = frontier::settle_redirects(database_, batch, frontier_.level());
        amendments.counters[Counter::revisits] += revisits;
        database_.write(storage::Counters(batch.counters) += amendments.counters);
        if (is_last || Clock::now() >= next_fill_) note_filter_fill();
        if (!is_last) return;
        database_.queues().file_all();
        database_.set_property(property::lost_session, walls_.lost_session());
        database_.set_property(property::run_is_open, "0");
      });
      if (originals_) originals_->committed();
    }
    store_.committed(batch);
    frontier_.committed(batch, amendments);
    seen_->commit(batch.counters[Counter::seen]);
  }

  void note_filter_fill() {
    next_fill_ = Clock::now() + std::chrono::seconds(10);
    fill_ = seen_->filter_fill();
    database_.set_property(property::filter_bits, fill_.bits);
    database_.set_property(property::filter_bits_set, fill_.bits_set);
  }

  dedup::FilterFill fill_;
  frontier::Time next_fill_;
  MetricsServer* const metrics_;
  const storage::JobFolder& folder_;
  storage::CrawlDatabase& database_;
  storage::WarcWriter warcs_;
  storage::SpoolSpace spools_;
  Scope scope_;
  Transport transport_;
  std::unique_ptr<dedup::Admissions> seen_;
  std::unique_ptr<Originals> originals_;
  const frontier::Policy policy_;
  frontier::Frontier frontier_;
  storage::SiteStore store_;
  RobotsCache robots_;
  CookieJar cookies_;
  CookieJar renewed_cookies_;
  RecentLinks recent_links_;
  Walls walls_;
  ContentComparer comparer_;
  NameCache names_;
  Shared shared_;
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

Stop run_crawl(const storage::JobFolder& folder, storage::CrawlDatabase& database,
               const Settings& settings, Attachments attachments, Console& console,
               const std::stop_token& stop) {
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
      const Stop reason =
          Run(folder, database, settings, budget, attachments, rebuild, console, stop).crawl(stop);
      std::filesystem::remove_all(folder.scratch());
      // Last of all, so that a recrawl that was killed before this goes on, and starts no other.
      if (reason != Stop::asked && reason != Stop::max_duration && reason != Stop::session_lost) {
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

}  // namespace crawler
