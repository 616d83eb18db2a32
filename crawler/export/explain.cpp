#include "crawler/export/explain.h"

#include <fmt/core.h>

#include "crawler/cluster/courier.h"
#include "crawler/engine/figures.h"
#include "crawler/engine/job_state.h"
#include "crawler/engine/link_intake.h"
#include "crawler/engine/visit.h"
#include "dedup/snapshot.h"
#include "storage/folder.h"
#include "storage/warc_encoder.h"

namespace crawler {
namespace {

// Through the runs, and then the rows past their watermark.
storage::Row find_row(const Url& url, const storage::JobFolder& folder,
                      storage::CrawlReader& database) {
  const uint64_t key = job_key(database);
  storage::Row watermark = 0;
  try {
    const dedup::Snapshot snapshot =
        dedup::read_snapshot(dedup::snapshot_path(folder.seen()), key, 0);
    for (const dedup::RunInfo& info : snapshot.runs) {
      const dedup::Run run(folder.seen(), key, info);
      if (const auto row = run.find(dedup::fingerprint(url.href(), key))) return *row;
    }
    watermark = snapshot.watermark;
  } catch (const std::runtime_error&) {
    // Damaged, or merged away by a running crawl. The database alone is slower, and as right.
  }
  storage::Row found = 0;
  database.for_each_url(watermark, [&](storage::Row row, std::string_view known) {
    if (known == url.href()) found = row;
    return found == 0;
  });
  return found;
}

std::string describe_result(const storage::Result& result) {
  if (result.outcome == storage::Outcome::skipped) return "not fetched: " + result.error;
  std::string text =
      fmt::format("{} at {}", result.outcome == storage::Outcome::fetched ? "fetched" : "failed",
                  storage::iso_date(result.fetched_at));
  if (result.status != 0)
    text += fmt::format(", status {}, {}", result.status, format_size(result.bytes));
  if (!result.redirect.empty()) text += ", redirects to " + result.redirect;
  if (!result.error.empty()) text += ": " + result.error;
  if (!result.warning.empty() && result.warning != result.error) text += "; " + result.warning;
  return text;
}

std::string describe_state(const storage::UrlRow& url, storage::CrawlReader& database,
                           const Settings& settings) {
  const auto result = database.result(url.row);
  if (const auto holder = database.holder_of(url.row)) {
    return holder->empty() ? "handed to another worker, with its site"
                           : "finished by the worker " + *holder;
  }
  if (!database.is_queued(url)) return describe_result(result.value());
  if (result) return "queued; the last try " + describe_result(*result);
  if (settings.max_depth && url.depth > *settings.max_depth) {
    return fmt::format("queued, and past --max-depth {}", *settings.max_depth);
  }
  int64_t host_pages = 0;
  for (const storage::HostId id : {url.host, storage::twin_of(url.host)}) {
    host_pages += database.host(id).value_or(storage::HostRow()).pages;
  }
  if (host_pages >= settings.max_pages_per_host) return "queued, and past --max-pages-per-host";
  if (database.counters()[storage::Counter::fetched] >= settings.max_pages) {
    return "queued, and past --max-pages";
  }
  return "queued";
}

std::string describe_chain(storage::UrlRow url, storage::CrawlReader& database) {
  std::string text;
  while (url.referrer != 0) {
    storage::UrlRow referrer = database.url(url.referrer).value();
    std::string_view how = url.hops > 0 ? "redirected from" : "linked from";
    if (referrer.kind == storage::UrlKind::sitemap && url.hops == 0) how = "listed in";
    if (url.kind == storage::UrlKind::asset) {
      const auto before = database.result(referrer.row);
      if (!before || before->redirect.empty()) how = "needed by";
    }
    if (url.kind == storage::UrlKind::sitemap) {
      how = referrer.kind == url.kind ? "reached from" : "named in the robots.txt for";
    }
    text += fmt::format("  {} {} (depth {})\n", how, referrer.url, referrer.depth);
    url = std::move(referrer);
  }
  const std::string remote = database.referrer_of(url.row);
  return text + (remote.empty()
                     ? "  which is a seed\n"
                     : fmt::format("  reached from {}, by way of another worker\n", remote));
}

std::string describe_absence(const Url& url, storage::CrawlReader& database,
                             const Settings& settings) {
  Console console(false);
  const Scope scope(settings, divide_memory(settings, {}), database, job_key(database),
                    storage::temporary_folder(), console);
  if (const auto refusal = scope.judge(url, Role::link)) return refusal->describe();
  if (const auto robots = stored_robots(database, url); robots && !settings.ignore_robots) {
    if (const auto rule = robots->forbidding_rule(url.target())) {
      return fmt::format("{} ({})", forbidden_prefix, *rule);
    }
  }
  const Ring ring(roster_from(database.property(property::roster)).members);
  if (const std::string& owner = ring.owner_of(url.host()); owner != settings.worker) {
    return fmt::format("its site belongs to the worker {}: ask that one's folder", owner);
  }
  if (settings.dedup_is_approximate) {
    return "no rule keeps it out: either no link to it was found, or --dedup approximate missed it";
  }
  return "no rule keeps it out, and no link to it was found on a page whose links may be followed "
         "(nofollow and error pages do not count)";
}

}  // namespace

std::string explain(Url url, const storage::JobFolder& folder, storage::CrawlReader& database,
                    const Settings& settings) {
  normalise(url, settings);
  const auto known = database.url(find_row(url, folder, database));
  if (!known) {
    return fmt::format("{}\n  not in the job: {}\n", url.href(),
                       printable(describe_absence(url, database, settings)));
  }
  return fmt::format("{} (depth {})\n  {}\n{}", url.href(), known->depth,
                     printable(describe_state(*known, database, settings)),
                     describe_chain(*known, database));
}

}  // namespace crawler
