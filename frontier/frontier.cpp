#include "frontier/frontier.h"

#include <algorithm>
#include <utility>

namespace frontier {

using storage::Counter;

Frontier::Frontier(Policy policy, const storage::Counters& counters, Wakers wake)
    : policy_(std::move(policy)),
      wake_(std::move(wake)),
      schedule_(policy_),
      pager_(policy_, schedule_, counters[Counter::seen]),
      inboxes_(static_cast<size_t>(policy_.fetchers)),
      pages_(counters[Counter::fetched]),
      bytes_(counters[Counter::bytes]),
      deepest_(static_cast<uint32_t>(counters[Counter::deepest])) {}

void Frontier::offer(const storage::UrlRow& url, std::string_view referrer) {
  const std::lock_guard lock(mutex_);
  deepest_ = std::max(deepest_, url.depth);
  pager_.offer(url, referrer);
}

std::optional<Time> Frontier::lease(int fetcher, Time now, std::vector<Lease>& leases) {
  const std::lock_guard lock(mutex_);
  is_permitted_ = now < permitted_until_;
  dispatch(now, fetcher);
  auto& inbox = inboxes_[static_cast<size_t>(fetcher)];
  std::move(inbox.begin(), inbox.end(), std::back_inserter(leases));
  inbox.clear();
  if (pager_.is_due() || (!changed_hosts_.empty() && is_idle())) wake_.committer();

  if (watch_ <= now) watch_ = Time::max();
  if (may_lease() && schedule_.next_time() < watch_) {
    watch_ = schedule_.next_time();
    watcher_ = fetcher;
  }
  if (fetcher != watcher_ || watch_ == Time::max()) return std::nullopt;
  return watch_;
}

bool Frontier::may_lease() const {
  return is_permitted_ && !is_winding_down_ && !is_journal_full_ && open_ < policy_.connections &&
         unfinished_ < 2 * policy_.connections && pages_ + unfinished_ < policy_.max_pages &&
         bytes_ < policy_.max_bytes && !is_out_of_work();
}

bool Frontier::is_out_of_work() const {
  return schedule_.live() == 0 && !seeding_ && !pager_.has_backlog();
}

void Frontier::dispatch(Time now, int caller) {
  while (may_lease()) {
    std::optional<Lease> next = schedule_.next(now);
    if (!next) return;
    ++open_;
    ++unfinished_;
    next->ends_turn &= open_ > policy_.connections / 2 &&
                       schedule_.live() > static_cast<size_t>(policy_.connections);
    // A slot always goes to the same fetcher, which has its connection. One host's slots go round
    // all.
    const uint64_t first_fetcher = static_cast<uint64_t>(next->task.url.host) >> 32;
    const size_t fetcher = (first_fetcher + static_cast<size_t>(next->slot)) % inboxes_.size();
    if (inboxes_[fetcher].empty() && static_cast<int>(fetcher) != caller)
      wake_.fetcher(static_cast<int>(fetcher));
    inboxes_[fetcher].push_back(std::move(*next));
  }
}

bool Frontier::claim_address(Lease& lease, uint64_t address) {
  if (lease.address == address) return true;
  const std::lock_guard lock(mutex_);
  return schedule_.take_address(lease, address);
}

void Frontier::put_back(Lease lease, Time now) {
  const std::lock_guard lock(mutex_);
  Host& host = schedule_.at(lease.task.url.host);
  end_lease(host, lease, now);
  schedule_.put_back(host, std::move(lease.task));
  schedule_.update(host);
}

void Frontier::request_sent(Lease& lease, Duration crawl_delay, Time now) {
  const std::lock_guard lock(mutex_);
  Host& host = schedule_.at(lease.task.url.host);
  const bool frees_the_turn = lease.holds_turn && host.pace.most_open() > 1;
  if (!lease.task.waiting_url) host.pace.learn_crawl_delay(crawl_delay);
  schedule_.mark_sent(host, lease, now);
  settle(host);
  if (frees_the_turn) wake_.fetcher(0);
}

bool Frontier::end_request(Lease& lease, const Feedback& feedback, Time now) {
  const std::lock_guard lock(mutex_);
  Host& host = schedule_.at(lease.task.url.host);
  Task& task = lease.task;
  const bool blames_url =
      host.pace.end(feedback, {lease.started, task.failures, host.pages > 0, policy_.retries}, now);
  schedule_.end_request(host, lease, now);
  --open_;
  // Some sites answer 500 to whatever they lack.
  const bool is_wrong_guess =
      task.url.kind == storage::UrlKind::guess && feedback.kind == Feedback::server_error;
  const bool is_final = feedback.kind == Feedback::answered || is_wrong_guess ||
                        (blames_url && ++task.failures > policy_.retries);
  if (!is_final) {
    end_lease(host, lease, now);
    if (blames_url) {
      task.due = now + back_off(task.failures);
      schedule_.retry_later(host, std::move(task));
    } else if (feedback.kind == Feedback::no_answer || feedback.kind == Feedback::busy) {
      // Each probe of a host that seems down tries another URL, in case these ones are at fault.
      schedule_.put_last(host, std::move(task));
    } else {
      schedule_.put_back(host, std::move(task));
    }
  }
  settle(host);
  return is_final;
}

void Frontier::finish(Lease lease, const storage::Result& result, int64_t bytes, Time now) {
  const storage::UrlRow& url = lease.task.url;
  const std::lock_guard lock(mutex_);
  Host& host = schedule_.at(url.host);
  end_lease(host, lease, now);
  bytes_ += bytes;
  if (result.outcome == storage::Outcome::fetched) {
    ++host.pages;
    ++pages_;
  }
  if (result.outcome == storage::Outcome::fetched && result.status / 100 == 2) {
    host.pace.serve();
    // What stands before a site's pages often lets its assets through.
    if ((result.marks & storage::asset) == 0 || host.last_served_row == 0) {
      host.last_served.swap(lease.task.url.url);
      host.last_served_row = url.row;
    }
  }
  settle(host);
}

void Frontier::require(Lease lease, Prerequisite kind, storage::UrlRow prerequisite, Time now) {
  const std::lock_guard lock(mutex_);
  Host& host = schedule_.at(lease.task.url.host);
  end_lease(host, lease, now);
  if (host.block()) {
    schedule_.add_prerequisite(host,
                               {.url = std::move(prerequisite),
                                .referrer = lease.task.referrer,
                                .prerequisite = kind,
                                .waiting_url = std::make_shared<storage::UrlRow>(lease.task.url)});
  }
  schedule_.put_back(host, std::move(lease.task));
  schedule_.update(host);
}

Frontier::Standing Frontier::standing_of(const Lease& lease) {
  const std::lock_guard lock(mutex_);
  const Host& host = schedule_.at(lease.task.url.host);
  return {host.last_served, host.last_served_row, host.pace.is_refusing()};
}

void Frontier::turn_away(Lease lease, Time answered_at, Time now) {
  const std::lock_guard lock(mutex_);
  Host& host = schedule_.at(lease.task.url.host);
  end_lease(host, lease, now);
  host.pace.refuse(answered_at, policy_.retries, now);
  // The next try is of another URL, in case the wall stands before this one alone.
  lease.task.testimonies.clear();
  schedule_.put_last(host, std::move(lease.task));
  settle(host);
}

void Frontier::finish_prerequisite(Lease lease, PrerequisiteReport report, Time now) {
  const std::lock_guard lock(mutex_);
  Host& asked = schedule_.at(lease.task.url.host);
  Host& waiting = schedule_.at(lease.task.waiting_url->host);
  end_lease(asked, lease, now);
  if (report.next) {
    Host& next = pager_.host(report.next->host);
    schedule_.add_prerequisite(next, {.url = std::move(*report.next),
                                      .prerequisite = lease.task.prerequisite,
                                      .waiting_url = lease.task.waiting_url});
    schedule_.update(next);
  } else {
    waiting.unblock();
    if (report.testimony) {
      const auto task = std::ranges::find(waiting.window, lease.task.waiting_url->row,
                                          [](const Task& each) { return each.url.row; });
      if (task != waiting.window.end()) task->testimonies.push_back(std::move(*report.testimony));
    }
    waiting.pace.end(report.feedback, {lease.started, 0, waiting.pages > 0, policy_.retries}, now);
    if (report.crawl_delay) waiting.pace.learn_crawl_delay(*report.crawl_delay);
    settle(waiting);
  }
  settle(asked);
}

void Frontier::end_lease(Host& host, Lease& lease, Time now) {
  if (lease.slot >= 0) --open_;
  schedule_.end_request(host, lease, now);
  --host.unfinished;
  --unfinished_;
}

// For a change that the database must hear of.
void Frontier::settle(Host& host) {
  if (!std::exchange(host.listed.changed, true)) changed_hosts_.push_back(host.id);
  schedule_.update(host);
}

bool Frontier::is_idle() const {
  return unfinished_ == 0 && !seeding_ && !pager_.is_due() &&
         (schedule_.timetable().empty() || !may_lease());
}

bool Frontier::awaits_commit(bool journal_is_empty) const {
  const std::lock_guard lock(mutex_);
  return is_idle() && !(journal_is_empty && changed_hosts_.empty());
}

void Frontier::set_journal_full(bool is_full) {
  const std::lock_guard lock(mutex_);
  is_journal_full_ = is_full;
  if (!is_full) wake_.fetcher(0);
}

std::vector<storage::HostRow> Frontier::take_changed_hosts() {
  const std::lock_guard lock(mutex_);
  std::vector<storage::HostRow> rows;
  for (const storage::HostId id : std::exchange(changed_hosts_, {})) {
    Host& host = schedule_.at(id);
    host.listed.changed = false;
    rows.push_back({.id = id, .pages = host.pages, .last_served = host.last_served_row});
    host.pace.save(rows.back(), policy_);
  }
  return rows;
}

void Frontier::committed(const storage::Batch& batch, const Corrections& corrections) {
  const std::lock_guard lock(mutex_);
  for (const storage::Page& page : batch.pages)
    schedule_.release(schedule_.at(page.host), page.row);
  pages_ -= std::ssize(corrections.lost_pages);
  for (const storage::HostId id : corrections.lost_pages) {
    if (Host* host = schedule_.find(id); host != nullptr && host->is_loaded()) --host->pages;
  }
  pager_.set_committed(batch.counters[Counter::seen]);
  for (const storage::HostId id : corrections.changed_queues) pager_.queue_changed(id);
}

bool Frontier::needs_paging() const {
  const std::lock_guard lock(mutex_);
  return pager_.is_due();
}

void Frontier::page(storage::CrawlDatabase& database, Time now) {
  std::unique_lock lock(mutex_);
  pager_.page(database, lock, now);
  if (may_lease() && schedule_.next_time() < watch_) wake_.fetcher(0);
}

Ending Frontier::ending() {
  const std::lock_guard lock(mutex_);
  if (unfinished_ > 0 || seeding_ || !changed_hosts_.empty()) return Ending::none;
  if (is_winding_down_) return Ending::wound_down;
  if (pages_ >= policy_.max_pages) return Ending::max_pages;
  if (bytes_ >= policy_.max_bytes) return Ending::max_bytes;
  return is_out_of_work() && !pager_.raise_level(deepest_) ? Ending::out_of_work : Ending::none;
}

void Frontier::end_seeding() {
  const std::lock_guard lock(mutex_);
  seeding_ = false;
  wake_.committer();
}

uint32_t Frontier::level() const {
  const std::lock_guard lock(mutex_);
  return pager_.level();
}

void Frontier::permit_until(Time end, Time now) {
  const std::lock_guard lock(mutex_);
  permitted_until_ = end;
  if (!std::exchange(is_permitted_, now < end) && now < end) wake_.fetcher(0);
}

void Frontier::wind_down() {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(is_winding_down_, true)) wake_.committer();
}

Progress Frontier::progress(Time now) const {
  const std::lock_guard lock(mutex_);
  Progress progress{.open = open_, .hosts = schedule_.live()};
  if (!is_permitted_) {
    progress.bottleneck = Bottleneck::cluster;
  } else if (open_ >= policy_.connections) {
    progress.bottleneck = Bottleneck::connections;
  } else if (is_journal_full_) {
    progress.bottleneck = Bottleneck::disk;
  } else if (const Host* host = schedule_.next_live_host()) {
    const Pace& pace = host->pace;
    const Time ready = (*host->booking)->first;
    progress.wait = pace.gap();
    if (pace.is_backing_off(now) || (host->window.empty() && host->prerequisites.empty())) {
      progress.bottleneck = Bottleneck::back_off;
      progress.wait = std::max(ready - now, Duration());
    } else if (pace.is_slowed()) {
      progress.bottleneck = Bottleneck::slowed;
    } else if (pace.crawl_delay() > pace.politeness().delay) {
      progress.bottleneck = Bottleneck::crawl_delay;
    } else if (pace.politeness().delay > Duration()) {
      progress.bottleneck = Bottleneck::delay;
    }
    for (const auto* tasks : {&host->window, &host->retries, &host->prerequisites}) {
      if (!tasks->empty()) progress.url = tasks->front().url.url;
    }
  } else if (schedule_.next_time() != Time::max() && schedule_.timetable().empty()) {
    progress.bottleneck = Bottleneck::address;
  }
  return progress;
}

}  // namespace frontier
