#include "crawler/ui/summary.h"

#include <fmt/core.h>

#include "crawler/cluster/roster.h"
#include "crawler/console/figures.h"
#include "crawler/job/job_state.h"
#include "crawler/ui/shortfalls.h"
#include "dedup/approximate_set.h"

namespace crawler::inline ui {
namespace {

using storage::Counter;

std::string describe_page(const storage::PageRow& page) {
  return printable(fmt::format("  {:.200}: {}", page.url, page.result.error)) + "\n";
}

bool is_held_by_depth(const storage::Counters& counters, const Settings& settings) {
  return settings.max_depth && counters[Counter::deepest] > *settings.max_depth;
}

// The limits for a host and for a site that the job has enough pages to have reached.
std::vector<std::pair<std::string_view, int64_t>> limits_in_reach(const storage::Counters& counters,
                                                                  const Settings& settings) {
  std::vector<std::pair<std::string_view, int64_t>> limits = {
      {"--max-pages-per-host", settings.max_pages_per_host},
      {"--max-pages-per-site", settings.max_pages_per_site}};
  std::erase_if(limits,
                [&](const auto& limit) { return counters[Counter::fetched] < limit.second; });
  return limits;
}

// Why URLs are still queued although there was nothing more to do.
std::string describe_leftovers(storage::CrawlReader& database, const Settings& settings) {
  std::string text;
  const storage::Counters counters = database.counters();
  if (is_held_by_depth(counters, settings)) {
    text += fmt::format("URLs past --max-depth {} stay queued until it is raised.\n",
                        *settings.max_depth);
  }
  for (const auto& [flag, limit] : limits_in_reach(counters, settings))
    text += fmt::format("URLs past {} {} stay queued until it is raised.\n", flag, limit);
  std::string examples;
  int count = 0;
  database.for_each_failed_try([&](const storage::PageRow& page) {
    examples += describe_page(page);
    return ++count < 3;
  });
  if (count > 0) {
    text += "Only unreachable or unwilling hosts are left. Their URLs stay queued, such as:\n" +
            examples;
  }
  return text.empty() ? "The hosts that are left ask for a long wait. Their URLs stay queued.\n"
                      : text;
}

std::string describe_ending(const RunReport& report, storage::CrawlReader& database,
                            const Settings& settings) {
  switch (report.stop) {
    case Stop::asked:
      return "Stopped by a signal, with everything saved.\n";
    case Stop::max_pages:
      return fmt::format("Stopped at --max-pages {}.\n", settings.max_pages);
    case Stop::max_bytes:
      return "Stopped at --max-bytes.\n";
    case Stop::max_duration:
      return "Stopped at --max-duration.\n";
    case Stop::session_lost:
      return "Stopped, because the session is lost.\n" + describe_lost_session(database) + "\n";
    case Stop::outage:
      return "Stopped, because the outage did not end. What is left stays queued.\n";
    case Stop::left:
      return "";
    case Stop::out_of_work:
      break;
  }
  return describe_leftovers(database, settings);
}

}  // namespace

std::string describe_lost_session(storage::CrawlReader& database) {
  return printable(database.property(property::lost_session)) +
         ".\nThat page and the rest stay queued. Log in again, and give the new cookies or header. "
         "If the page is "
         "simply closed to you, --exclude it, or add --ignore-lost-session.";
}

bool has_no_page(storage::CrawlReader& database) {
  const Roster roster = roster_from(database.property(property::roster));
  return database.counters()[Counter::fetched] == 0 &&
         (roster.version == 0 || (roster.has_ended && !roster.has_pages));
}

double expected_misses(const storage::Counters& counters, const Settings& settings) {
  if (!settings.dedup_is_approximate) return 0;
  return dedup::expected_misses(dedup::approximate_spec(settings.error_rate),
                                static_cast<uint64_t>(counters[Counter::seen]));
}

std::string describe_totals(const storage::Counters& counters, int64_t pass,
                            const Settings& settings) {
  std::string text =
      fmt::format("  fetched       {} ({})", format_count(counters[Counter::fetched]),
                  format_size(static_cast<uint64_t>(counters[Counter::bytes])));
  if (counters[Counter::assets] > 0)
    text += ", " + format_count(counters[Counter::assets], "asset") + " among them";
  if (counters[Counter::http_errors] > 0) {
    text += fmt::format(", {} with an error status", format_count(counters[Counter::http_errors]));
  }
  if (counters[Counter::warnings] > 0) {
    text += fmt::format(", {} with a warning", format_count(counters[Counter::warnings]));
  }
  text += fmt::format("\n  failed        {}\n  queued        {}\n",
                      format_count(counters[Counter::failed]), format_count(counters.queued()));
  if (pass > 1) {
    text += fmt::format(
        "  pass {:<8} {} new, {} changed, {} unchanged, {} gone\n", pass,
        format_count(counters[Counter::added]), format_count(counters[Counter::changed]),
        format_count(counters[Counter::unchanged]), format_count(counters[Counter::gone]));
    if (counters[Counter::bytes_only] > 0) {
      text +=
          fmt::format("  bytes only    {} of the unchanged have other bytes, and are stored too\n",
                      format_count(counters[Counter::bytes_only]));
    }
  }
  if (counters[Counter::revisits] > 0) {
    text += fmt::format("  revisits      {}, whose content was stored already\n",
                        format_count(counters[Counter::revisits]));
  }
  if (const std::string reasons = format_reasons(counters); !reasons.empty()) {
    text += fmt::format("  not followed  {}\n", reasons);
  }
  if (settings.dedup_is_approximate) {
    text += fmt::format(
        "  missed        {:.2f} pages expected, by --dedup approximate at --error-rate {}\n",
        expected_misses(counters, settings), settings.error_rate);
  }
  return text;
}

std::string summarise(const RunReport& report, const storage::JobFolder& folder,
                      storage::CrawlReader& database, const Settings& settings) {
  const storage::Counters counters = database.counters();
  const bool complete = is_complete(database);
  const int64_t fetched =
      std::max<int64_t>(counters[Counter::fetched] - report.before[Counter::fetched], 0);
  const int64_t assets =
      std::clamp<int64_t>(counters[Counter::assets] - report.before[Counter::assets], 0, fetched);
  const Shortfall shortfall = complete && settings.job.empty() && !has_no_page(database)
                                  ? find_shortfall(folder, database, settings)
                                  : Shortfall();
  std::string text;
  if (report.was_complete && complete && fetched == 0) {
    text = shortfall.is_cut_short ? "Nothing is queued. " : "The job is already complete.\n";
  } else {
    text = fmt::format("Fetched {}{} in {}. ", format_count(fetched - assets, "page"),
                       assets > 0 ? " and " + format_count(assets, "asset") : "",
                       format_time(report.time));
    if (report.stop == Stop::left) {
      text += "This worker has left the cluster.\n";
    } else if (has_no_page(database) && report.stop == Stop::out_of_work) {
      text += "No seed could be fetched.\n";
      if (const auto loss = database.first_loss()) text += describe_page(*loss);
    } else if (complete && !shortfall.is_cut_short) {
      text += "The job is complete.\n";
    }
    if (!complete) text += describe_ending(report, database, settings);
  }
  text += shortfall.text + describe_totals(counters, database.pass(), settings) +
          describe_actions(folder, database);

  const std::string name = shell_word(folder.root());
  text += fmt::format("Results are in {}; list them with: bloomcrawl export {} --format pages",
                      folder.root().string(), name);
  if (database.pass() > 1) text += " --changed";
  if (!complete && report.stop != Stop::left) {
    text += fmt::format("\nTo go on: bloomcrawl resume {}", name);
    if (report.stop == Stop::session_lost)
      text += settings.secrets.cookies.empty() && !settings.secrets.headers.empty()
                  ? " --header 'NAME: VALUE'"
                  : " --cookies FILE";
    if (report.stop == Stop::max_pages) text += " --max-pages none";
    if (report.stop == Stop::max_bytes) text += " --max-bytes none";
    if (report.stop == Stop::out_of_work && settings.job.empty()) {
      if (is_held_by_depth(counters, settings))
        text += fmt::format(" --max-depth {}", settings.max_depth.value_or(0) + 1);
      for (const auto& [flag, limit] : limits_in_reach(counters, settings))
        text += fmt::format(" {} {}", flag, 2 * limit);
    }
    if (report.stop == Stop::asked && !settings.job.empty()) {
      text += fmt::format(
          "\nUntil then its sites wait. `bloomcrawl cluster leave` hands a running worker's sites "
          "on.");
    }
  } else if (counters[Counter::failed] > 0 && settings.job.empty()) {
    text +=
        fmt::format("\nTo try the failed URLs again: bloomcrawl resume {} --retry-failed", name);
  }
  return text;
}

}  // namespace crawler::inline ui
