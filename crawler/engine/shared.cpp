#include "crawler/engine/shared.h"

#include "crawler/engine/known_actions.h"
#include "crawler/job/job_state.h"
#include "crawler/job/stored_job.h"

namespace crawler::inline engine {

namespace {

using frontier::Clock;

constexpr size_t bytes_per_host = sizeof(frontier::Host) + sizeof(frontier::Site) + 224;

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
void requeue_uncrawled(storage::CrawlDatabase& database, const Rules& rules) {
  const int64_t version = database.number_property(property::rules);
  if (database.number_property(property::rules_applied) == version) return;
  storage::Counters counters = database.counters();
  database.for_each_result([&](const storage::PageRow& page) {
    if ((page.result.marks & storage::outside) != 0 && page.result.status / 100 == 2 &&
        page.result.rules != version &&
        rules.is_to_be_crawled(Url::parse(page.url).value(),
                               {.depth = page.depth, .hops = page.hops, .kind = page.kind})) {
      database.requeue(page.row, counters);
    }
    return true;
  });
  database.write(counters);
  database.set_property(property::rules_applied, version);
}

// Applies the rules to what the job has already, and returns what the frontier must know.
frontier::Policy prepare_run(const storage::JobFolder& folder, storage::CrawlDatabase& database,
                             const Settings& settings, const Rules& rules, const Budget& budget,
                             const std::stop_token& stop) {
  frontier::Policy policy{
      .politeness = [&settings](std::string_view url) { return politeness_toward(url, settings); },
      .site = [key = job_key(database)](
                  std::string_view url) { return site_id(Url::parse(url).value(), key); },
      .retries = settings.retries,
      .obeys_crawl_delay = !settings.ignore_robots,
      .max_pages = settings.max_pages,
      .max_pages_per_host = settings.max_pages_per_host,
      .max_pages_per_site = settings.max_pages_per_site,
      .max_bytes = settings.max_bytes,
      .max_depth = settings.max_depth,
      .fetchers = budget.threads,
      .connections = budget.connections,
      .kept_connections = static_cast<size_t>(budget.kept_connections),
      .most_hosts = std::max<size_t>(budget.hosts / bytes_per_host, 4),
      .window_bytes = budget.windows,
      .waiting_room = folder.scratch() / "waiting.db",
      .waiting_room_bytes = budget.paging / 2,
      .run = database.number_property(property::runs) + 1,
      .started = Clock::now(),
      .started_on_wall = storage::wall_now(),
      .follows_crash = database.number_property(property::run_is_open) != 0};
  database.transaction([&] {
    if (rules.has_credentials() && database.number_property(property::had_credentials) == 0 &&
        database.last_result() > 0) {
      find_known_actions(folder, database, settings, rules, budget.bodies, stop);
      // A page that is unchanged to strangers may show the user more.
      database.set_property(property::rules, database.number_property(property::rules) + 1);
    }
    // Most starts change nothing here, and a transaction that writes nothing needs no sync.
    const std::string_view has_credentials = rules.has_credentials() ? "1" : "0";
    if (database.property(property::had_credentials) != has_credentials)
      database.set_property(property::had_credentials, has_credentials);
    if (settings.max_pages_per_site != frontier::no_limit) database.name_sites(policy.site);
    // In a cluster, the page's site may have moved to another worker.
    if (settings.job.empty()) requeue_uncrawled(database, rules);
  });
  return policy;
}

}  // namespace

Shared::Shared(const RunContext& context, const Settings& job_settings, const Budget& job_budget,
               dedup::Admissions& seen_set, Peers* other_workers,
               std::function<void(int fetcher)> wake)
    : settings(job_settings),
      budget(job_budget),
      console(context.console),
      seen(seen_set),
      peers(other_workers),
      key(job_key(context.database)),
      has_earlier_pass(context.database.pass() > 1),
      rules(rules_of(settings, budget, context.database, context.folder.scratch(), console)),
      policy(prepare_run(context.folder, context.database, settings, *rules.get(), budget,
                         context.stop)),
      rules_version(context.database.number_property(property::rules)),
      spools(context.folder.scratch(), budget.bodies),
      frontier(policy, context.database.counters(),
               {std::move(wake), [this] { pager_bell.ring(); }, [this] { bell.ring(); }}),
      journal(frontier, bell, context.database.counters(), budget.journal),
      store(context.folder.database(), [this](auto fact) { journal.add_fact(std::move(fact)); }),
      uplink(settings, budget, rules, frontier, store, spools, console),
      recent_links(budget.recent_links),
      walls(rules, frontier, journal, store, console, budget.walls),
      comparer(context.folder, budget, spools) {}

}  // namespace crawler::inline engine
