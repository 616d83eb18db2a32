#include "crawler/read/review/survey.h"

#include <fmt/core.h>

#include <tbb/parallel_invoke.h>
#include <utility>

#include "crawler/console/figures.h"
#include "crawler/job/job_state.h"
#include "crawler/read/review/link_review.h"
#include "crawler/web/ascii.h"

namespace crawler::inline read {
namespace {

using Folders = std::span<const storage::JobFolder>;
using Order = Tally::Order;

constexpr int64_t rows_shown = 10;
constexpr int64_t broken_links_shown = 50;
constexpr int64_t sources_shown = 3;
// URLs of one shape that lead on to each other so far, or that have a query and are so many.
constexpr int64_t depths_of_a_trap = 20;
constexpr int64_t urls_of_a_trap = 1000;

std::string_view authority_of(std::string_view url) {
  url.remove_prefix(url.find("//") + 2);
  return take_until(url, '/');
}

// With "N" for each number, and the query's names without their values.
void assign_shape(std::string& shape, std::string_view url) {
  const size_t path = url.find('/', url.find("//") + 2);
  shape = url.substr(0, path);
  url.remove_prefix(path);
  bool in_number = false;
  for (const char c : take_until(url, '?')) {
    if (!std::exchange(in_number, is_ascii_digit(c)) || !in_number) shape += in_number ? 'N' : c;
  }
  for (char sign = '?'; !url.empty(); sign = '&') {
    std::string_view pair = take_until(url, '&');
    (shape += sign).append(!pair.contains('=') ? "" : take_until(pair, '='));
  }
}

std::vector<Survey::Hop> chain_from(const storage::PageRow& start, storage::CrawlReader& database) {
  std::vector<Survey::Hop> chain = {{start.url, start.result.status}};
  for (std::optional<storage::Result> result = start.result; result && !result->redirect.empty();) {
    const std::string url = result->redirect;
    const bool is_loop =
        std::ranges::any_of(chain, [&](const Survey::Hop& hop) { return hop.url == url; });
    result = database.result(result->redirect_row);
    chain.push_back({url, result ? result->status : 0});
    if (is_loop || chain.size() > storage::most_hops) break;
  }
  return chain;
}

void note_redirect(const storage::PageRow& page, storage::CrawlReader& database, Survey& survey) {
  ++survey.redirects;
  // A chain starts where a link led.
  if (page.hops > (page.kind == storage::UrlKind::page ? 0 : 1)) return;
  std::vector<Survey::Hop> chain = chain_from(page, database);
  auto& chains = survey.chains;
  const auto shorter =
      std::ranges::find_if(chains, [&](const auto& other) { return other.size() < chain.size(); });
  chains.insert(shorter, std::move(chain));
  if (chains.size() > rows_shown) chains.pop_back();
}

void survey_results(Folders folders, size_t memory, Survey& survey) {
  Tally types(memory / 4);
  Tally host_bytes(memory / 4);
  Tally host_latencies(memory / 4);
  for (const storage::JobFolder& folder : folders) {
    storage::CrawlReader database(folder.database());
    const auto note = [&](const storage::PageRow& page) {
      const storage::Result& result = page.result;
      if (result.outcome == storage::Outcome::skipped) return true;
      const bool has_failed = result.outcome == storage::Outcome::failed || result.status >= 400;
      const auto kind = has_failed             ? Histogram::error
                        : result.status >= 300 ? Histogram::redirect
                                               : Histogram::ok;
      survey.first = std::min(survey.first, result.fetched_at);
      survey.last = std::max(survey.last, result.fetched_at);
      survey.times.add(result.fetched_at.time_since_epoch().count(), kind);
      survey.depths.add(page.depth, kind);
      ++survey.statuses[result.status];
      if (!result.redirect.empty()) note_redirect(page, database, survey);
      if (result.outcome != storage::Outcome::fetched) return true;

      const auto bytes = static_cast<int64_t>(result.bytes);
      std::string_view type = result.content_type;
      if (kind == Histogram::ok) types.add(ascii_lower(trim(take_until(type, ';'))), bytes);
      const std::string host(authority_of(page.url));
      host_bytes.add(host, bytes);
      host_latencies.add(host, result.latency.count());
      return true;
    };
    database.for_each_result(note);
    database.for_each_failed_try(note);
  }
  survey.types = types.top(Order::count, rows_shown);
  survey.hosts = host_bytes.keys();
  survey.largest_hosts = host_bytes.top(Order::total, rows_shown);
  survey.slowest_hosts = host_latencies.top(Order::mean, rows_shown);
}

void survey_traps(Folders folders, size_t memory, Survey& survey) {
  Tally shapes(memory);
  std::string shape;
  for (const storage::JobFolder& folder : folders) {
    storage::CrawlReader database(folder.database());
    database.for_each<storage::HostTrap>(
        [&](const storage::HostTrap& trap) {
          survey.traps.push_back({trap.url, fmt::format("Cut off: {}.", trap.sign)});
        },
        static_cast<int64_t>(rows_shown - survey.traps.size()));
    for (const storage::UrlRow& url : database.urls()) {
      assign_shape(shape, url.url);
      if (shape != url.url) shapes.add(shape, url.depth, url.url);
    }
  }
  const auto add = [&](const Tally::Sum& sum) {
    survey.traps.push_back(
        {sum.example,
         fmt::format(
             "Still followed: {} differ only in numbers or query values, from depth {} to {}.",
             format_count(sum.count, "URL"), sum.least, sum.most)});
  };
  for (const auto& [key, sum] : shapes.top(Order::spread, rows_shown, depths_of_a_trap)) {
    if (sum.most - sum.least >= depths_of_a_trap) add(sum);
  }
  for (const auto& [key, sum] : shapes.top(Order::count, rows_shown, urls_of_a_trap)) {
    if (sum.most - sum.least < depths_of_a_trap && key.contains('?')) add(sum);
  }
}

void survey_links(Folders folders, const Settings& settings, size_t memory, Survey& survey) {
  Findings findings(memory / 8);
  find_broken_links(folders, settings, memory, findings);
  survey.dead = findings.count(Verdict::dead);
  survey.blocked = findings.count(Verdict::blocked);
  findings.for_each(Verdict::dead, broken_links_shown, [&](const Finding& finding) {
    Survey::Broken broken{finding};
    findings.for_each_source(finding, sources_shown,
                             [&](std::string_view source, std::string_view text) {
                               broken.sources.emplace_back(source, text);
                             });
    survey.broken.push_back(std::move(broken));
  });
}

}  // namespace

void Histogram::add(int64_t value, Kind kind) {
  ++steps_[value / width_].at(kind);
  while (steps_.rbegin()->first - steps_.begin()->first >= most_steps_) {
    width_ *= 2;
    for (const auto& [step, counts] : std::exchange(steps_, {})) {
      for (size_t i = 0; i < counts.size(); ++i) steps_[step / 2][i] += counts[i];
    }
  }
}

Survey survey_jobs(Folders folders, const Settings& settings, size_t memory) {
  Survey survey{.state = "complete", .is_approximate = settings.dedup_is_approximate};
  for (const storage::JobFolder& folder : folders) {
    storage::CrawlReader database(folder.database());
    survey.name += (survey.name.empty() ? "" : ", ") +
                   std::filesystem::canonical(folder.root()).filename().string();
    if (const std::string_view state = state_of(folder, database);
        state != "complete" && survey.state != "running")
      survey.state = state;
    survey.pass = std::max(survey.pass, database.pass());
    survey.counters += database.counters();
    survey.filter.bits += database.number_property(property::filter_bits);
    survey.filter.bits_set += database.number_property(property::filter_bits_set);
  }
  // Each fills members of its own.
  const auto results = [&] { survey_results(folders, memory / 4, survey); };
  const auto traps = [&] { survey_traps(folders, memory / 8, survey); };
  const auto links = [&] { survey_links(folders, settings, memory / 2, survey); };
#ifdef __SANITIZE_THREAD__  // It cannot see how a prebuilt TBB hands work over.
  results(), traps(), links();
#else
  tbb::parallel_invoke(results, traps, links);
#endif
  return survey;
}

}  // namespace crawler::inline read
