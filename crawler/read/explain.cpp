#include "crawler/read/explain.h"

#include <fmt/core.h>

#include <deque>

#include "crawler/capture/body_scan.h"
#include "crawler/console/figures.h"
#include "crawler/job/job_state.h"
#include "crawler/job/stored_job.h"
#include "crawler/job/url_ids.h"
#include "crawler/read/find_rows.h"
#include "crawler/read/job_captures.h"
#include "crawler/read/link_reader.h"
#include "crawler/rules/actions.h"
#include "crawler/web/robots.h"
#include "storage/warc_encoder.h"

namespace crawler::inline read {
namespace {

std::string describe_result(const storage::Result& result) {
  if (result.outcome == storage::Outcome::skipped) return "not fetched: " + result.error;
  std::string text =
      fmt::format("{} at {}", result.outcome == storage::Outcome::fetched ? "fetched" : "failed",
                  storage::iso_date(result.fetched_at));
  if (result.status != 0)
    text += fmt::format(", status {}, {}", result.status, format_size(result.bytes));
  if (!result.redirect.empty()) text += ", redirects to " + result.redirect;
  if (!result.error.empty()) text += ": " + result.error;
  if ((result.marks & storage::insecure) != 0)
    text += "; its certificate was not verified (--insecure)";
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
  if (database.pages_of_site(site_id(Url::parse(url.url).value(), job_key(database))) >=
      settings.max_pages_per_site)
    return "queued, and past --max-pages-per-site";
  if (database.counters()[storage::Counter::fetched] >= settings.max_pages) {
    return "queued, and past --max-pages";
  }
  return "queued";
}

std::string describe_chain(storage::UrlRow url, storage::CrawlReader& database) {
  std::string text;
  // A URL that became a seed has no referrer, so the chain cannot loop.
  while (url.referrer != 0) {
    storage::UrlRow referrer = database.url(url.referrer).value();
    std::string_view how = url.hops > 0 ? "redirected from" : "linked from";
    if ((referrer.kind == storage::UrlKind::sitemap || referrer.kind == storage::UrlKind::guess) &&
        url.hops == 0)
      how = "listed in";
    if (url.kind == storage::UrlKind::asset && url.hops > 0) {
      const auto before = database.result(referrer.row);
      if (!before || before->redirect.empty()) how = "needed by";
    }
    if (url.kind == storage::UrlKind::sitemap && url.hops > 0) {
      how =
          referrer.kind == storage::UrlKind::page ? "named in the robots.txt for" : "reached from";
    }
    if (url.kind == storage::UrlKind::guess) how = "tried as the usual place of a sitemap for";
    text += fmt::format("  {} {} (depth {})\n", how, referrer.url, referrer.depth);
    url = std::move(referrer);
  }
  const std::string remote = database.referrer_of(url.row);
  return text + (remote.empty()
                     ? "  which is a seed\n"
                     : fmt::format("  reached from {}, by way of another worker\n", remote));
}

// The page on which a link was seen, and the rule that left it out.
struct Sighting {
  std::string page;
  std::string rule;
};

Sighting sighting_of(const Url& url, const storage::LeftOutRow& link, const Rules& rules,
                     const Settings& settings) {
  using storage::Counter;
  std::optional<Refusal> refusal = rules.judge(url, role_of(link.link));
  const bool is_allowed = settings.allowed_actions.first_match(url.href()) != nullptr;
  if (!refusal && link.reason == Counter::nofollow && settings.obeys_nofollow())
    refusal = {Counter::nofollow};
  if (!refusal && link.reason == Counter::too_many_hops) refusal = {Counter::too_many_hops};
  // The secrets are not read here, so the scope cannot tell an action.
  if (!refusal && !is_allowed) {
    const std::string sign = link.guard.empty() ? action_in_url(url).value_or("") : link.guard;
    if (!sign.empty()) refusal = {Counter::action, sign};
  }
  return {link.referrer_url, refusal ? refusal->describe()
                                     : "an earlier rule left it out, and `resume` will fetch it"};
}

// For what a crawl does not look at, and so does not keep. `is_cut` says that not all were read.
std::optional<Sighting> search_pages(const Url& url, const storage::JobFolder& folder,
                                     const Rules& rules, const Settings& settings, bool& is_cut) {
  constexpr uint64_t most_bytes = 256 << 20;
  constexpr uint64_t least_bytes_of_a_page = 8 << 10;
  Pipeline pipeline(64 << 20);
  std::deque<LinkReader> readers;
  while (readers.size() < pipeline.threads()) readers.emplace_back(settings);
  uint64_t bytes = 0;
  std::atomic<bool> is_found = false;
  std::optional<Sighting> first;

  const CaptureSource pages = job_captures({&folder, 1}, [&](const storage::PageRow& page) {
    bytes += std::max(page.result.bytes, least_bytes_of_a_page);
    return bytes > most_bytes || may_be_page(page.result) || may_be_style_sheet(page.result) ||
           page.result.status >= 400;
  });
  const auto source = [&](storage::SpoolSpace& spools) {
    return is_found || (is_cut = bytes > most_bytes) ? nullptr : pages(spools);
  };
  pipeline.run(source, [&](Capture& capture, size_t thread) -> Pipeline::Sequel {
    const ScannedPage* page =
        readers[thread].scan(capture, {.assets = true, .labels = true, .references = true});
    std::optional<LinkKind> kind;
    if (page != nullptr) {
      readers[thread].for_each_link(capture, *page, [&](const FoundLink& link) {
        if (link.target == url.href()) kind = std::min(link.kind, kind.value_or(link.kind));
      });
    }
    if (!kind) return {};
    std::string rule;
    if (capture.response.status >= 400) {
      rule = "the links of error pages are not followed";
    } else if (*kind >= LinkKind::asset && !settings.fetches_assets) {
      rule = "it is an asset, and the job has no --assets";
    } else if (*kind == LinkKind::reference && !settings.follows_references) {
      rule = "it is a reference, and the job has no --references";
    } else if (!readers[thread].is_style_sheet() &&
               !rules.covers(Url::parse(capture.url).value())) {
      rule = "the page that links to it is out of scope, and such pages' links are not followed";
    } else if (directives_of(Headers(capture.response), page).nofollow &&
               settings.obeys_nofollow()) {
      rule = Refusal{storage::Counter::nofollow}.describe();
    }
    return [&, sighting = Sighting{capture.url, std::move(rule)}] {
      if (!is_found.exchange(true)) first = sighting;
    };
  });
  return first;
}

std::string rule_against(const Url& url, storage::CrawlReader& database, const Rules& rules,
                         const Settings& settings, std::string_view owner) {
  if (const auto refusal = rules.judge(url, Role::link)) return refusal->describe();
  if (const auto file = database.find<storage::RobotsFile>(url.origin());
      file && !settings.ignore_robots) {
    const Robots robots = Robots::parse(file->text, robots_token);
    if (const auto rule = robots.forbidding_rule(url.target()))
      return Refusal{storage::Counter::robots, std::string(*rule)}.describe();
  }
  if (owner != settings.worker) {
    return fmt::format("its site belongs to the worker {}: ask that one's folder", owner);
  }
  return "";
}

std::string describe_absence(const Url& url, const storage::JobFolder& folder,
                             storage::CrawlReader& database, const Settings& settings,
                             std::string_view owner) {
  const Rules rules = rules_of(settings, database);
  std::optional<Sighting> sighting;
  bool is_cut = false;
  if (const auto link = database.left_out(url.href());
      link && link->link.kind != storage::UrlKind::guess) {
    sighting = sighting_of(url, *link, rules, settings);
  } else if (settings.stores_warc) {
    sighting = search_pages(url, folder, rules, settings, is_cut);
  }

  std::string rule = sighting && !sighting->rule.empty()
                         ? sighting->rule
                         : rule_against(url, database, rules, settings, owner);
  if (rule.empty() && settings.dedup_is_approximate) {
    rule = "no rule keeps it out: either no link to it was found, or --dedup approximate missed it";
  } else if (rule.empty() && sighting) {
    rule =
        "no rule keeps it out, and its page was read under earlier rules: a recrawl will fetch it";
  } else if (rule.empty()) {
    rule = "no rule keeps it out, and no link to it was found on a page whose links are followed";
    if (!settings.stores_warc || is_cut) rule += " (error pages and assets do not count)";
  }
  std::string text = "  not in the job: " + printable(rule) + "\n";
  if (sighting && !sighting->page.empty()) text += "  linked from " + sighting->page + "\n";
  return text;
}

}  // namespace

std::string explain(Url url, const storage::JobFolder& folder, storage::CrawlReader& database,
                    const Settings& settings, std::string_view owner) {
  normalise(url, settings);
  const auto known = database.url(find_rows({std::string(url.href())}, folder, database)[0]);
  if (!known) {
    return fmt::format("{}\n{}", url.href(),
                       describe_absence(url, folder, database, settings, owner));
  }
  return fmt::format("{} (depth {})\n  {}\n{}", url.href(), known->depth,
                     printable(describe_state(*known, database, settings)),
                     describe_chain(*known, database));
}

}  // namespace crawler::inline read
