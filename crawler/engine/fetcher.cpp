#include "crawler/engine/fetcher.h"

#include <fmt/core.h>
#include "crawler/console/figures.h"
#include "crawler/engine/changes.h"
#include "crawler/engine/robots_fetch.h"

namespace crawler::inline engine {

using frontier::Clock;

// The way of a page: frontier -> gateway -> read -> walls -> follow links -> record -> journal.
//
// Each call takes a visit as far as it can go without waiting. Whatever it then waits for calls
// again. The visit holds its lease all the way, so its links, records and result are committed
// together or not at all.
void Fetcher::advance(const VisitPointer& visit, PageFinisher& finisher) {
  switch (visit->stage) {
    case Stage::leased:
      visit->stage = Stage::fetched;
      return gateway_.send(visit);

    case Stage::fetched:
      wake();
      if (!free_the_host(*visit)) return;
      // It waits for the next turn, unless so many do that their bodies would leave the cache.
      visit->stage = Stage::answered;
      answered_.push_back(visit);
      if (constexpr size_t most_waiting = 4; answered_.size() >= most_waiting) read_answers();
      return;

    case Stage::answered:
    case Stage::large:
      if (visit->is_prerequisite()) return finisher.finish_prerequisite(*visit);
      const std::optional<Reading> reading = finisher.read(*visit);
      if (!reading) {
        visit->stage = Stage::large;
        return large_pages_.add([this, visit](PageFinisher& own) {
          advance(visit, own);
          wake();
        });
      }
      if (!shared_.walls.lets_through(*visit, reading->sight, reading->html())) return;
      std::optional<storage::Page> page = PageFinisher::discard(*visit, *reading);
      if (!page) {
        page = finisher.follow_links(*visit, *reading);
        finisher.record(*visit, *reading, *page);
      }
      shared_.journal.finish(std::move(visit->lease), std::move(*page), finisher.take_counters(),
                             Clock::now());
  }
}

bool Fetcher::free_the_host(Visit& visit) {
  switch (visit.passage) {
    case Passage::refused:
      skip(visit);
      return false;
    case Passage::needs_robots_txt: {
      storage::UrlRow file = robots_txt_for(visit);
      shared_.frontier.require(std::move(visit.lease), frontier::Prerequisite::robots,
                               std::move(file), Clock::now());
      return false;
    }
    case Passage::not_now:
      shared_.frontier.put_back(std::move(visit.lease), Clock::now());
      return false;
    case Passage::answered:
      break;
  }
  const frontier::Feedback feedback = feedback_of(visit.response);
  if (feedback.retry_after > frontier::longest_wait) {
    shared_.console.warn(fmt::format("{} sent a Retry-After of {}; the crawl will not wait for it",
                                     visit.url.authority(),
                                     format_time(visit.response.retry_after)));
  }
  // A prerequisite keeps its host's slot until what it brings is known.
  if (visit.is_prerequisite()) return true;
  if (feedback.kind != frontier::Feedback::answered)
    shared_.journal.add_failed_try(visit.lease.task.url.row, failed_try_of(visit.response));
  return shared_.frontier.end_request(visit.lease, feedback, Clock::now());
}

void Fetcher::skip(Visit& visit) {
  const storage::UrlRow& row = visit.lease.task.url;
  storage::Page page{.result = visit.refusal->as_result()};
  if (row.is_seed())
    shared_.console.warn(
        fmt::format("not fetching the seed {:.200}: {}", row.url, page.result.error));
  storage::Counters counters;
  if (row.kind != storage::UrlKind::guess) ++counters[visit.refusal->reason];
  shared_.journal.finish(std::move(visit.lease), std::move(page), counters, Clock::now());
}

Fetcher::VisitPointer Fetcher::visit_for(frontier::Lease lease) {
  if (VisitPointer waiting = shared_.walls.take_waiting(lease.task.url.row)) {
    waiting->lease = std::move(lease);
    waiting->stage = Stage::answered;
    return waiting;
  }
  auto visit = std::make_shared<Visit>(std::move(lease));
  if (!shared_.has_earlier_pass || visit->is_prerequisite()) return visit;
  const storage::UrlRow& row = visit->lease.task.url;
  visit->earlier = shared_.store.read(
      [&](storage::CrawlReader& database) { return database.earlier_result(row.row); });
  // Under other rules, or nearer to a seed, even an unchanged page must be read for its links.
  if (visit->earlier && visit->earlier->rules == shared_.rules_version &&
      visit->earlier->depth <= row.depth)
    visit->conditions = conditions_from(*visit->earlier);
  return visit;
}

Fetcher::Fetcher(Shared& shared, int number, LargePages& large_pages)
    : shared_(shared),
      number_(number),
      large_pages_(large_pages),
      alarm_(loop_, [this] { turn(); }),
      gateway_(
          loop_, shared.uplink, shared.budget,
          [this](const Gateway::FetchPointer& fetch) {
            advance(std::static_pointer_cast<Visit>(fetch), finisher_);
          },
          [this] { wake(); }),
      finisher_(shared, PageFinisher::Thread::fetcher) {}

void Fetcher::run() {
  wake();
  loop_.run();
}

void Fetcher::wake() {
  if (turn_is_posted_.exchange(true)) return;
  loop_.post([this] {
    turn_is_posted_ = false;
    turn();
  });
}

void Fetcher::turn() {
  // The next requests go out first, so that their servers work while we read the pages.
  start_leases();
  if (answered_.empty()) return;
  read_answers();
  start_leases();
}

void Fetcher::start_leases() {
  const frontier::Time now = Clock::now();
  if (const auto due = shared_.frontier.lease(number_, now, leases_, gateway_.capacity()))
    *due <= now ? wake() : alarm_.ring_by(*due);
  for (frontier::Lease& lease : leases_) {
    const VisitPointer visit = visit_for(std::move(lease));
    if (visit->stage != Stage::leased) wake();  // Finishing it may let other leases start.
    advance(visit, finisher_);
  }
  leases_.clear();
  gateway_.flush();
}

void Fetcher::read_answers() {
  // The loop does not wait for a commit. It is woken when the journal has room again.
  while (!answered_.empty() && !shared_.journal.is_full()) {
    const VisitPointer visit = std::move(answered_.front());
    answered_.pop_front();
    advance(visit, finisher_);
  }
}

}  // namespace crawler::inline engine
