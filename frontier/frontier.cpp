#include "frontier/frontier.h"

#include <algorithm>
#include <utility>

namespace frontier {
namespace {

using storage::Counter;

// A vector that doubles takes up to twice its elements' size, and each string a block of the heap.
template <class T>
constexpr size_t entry_bytes = 2 * sizeof(T) + 48;

size_t journal_cost(const storage::Spool& records) {
  // Records have memory of their own, and are counted so that a commit comes before they spill out
  // of it. Each that has spilt holds a descriptor.
  return records.on_disk() ? 128 << 10 : records.size();
}

}  // namespace

Frontier::Frontier(Policy policy, const storage::Counters& counters,
                   std::function<void(int fetcher)> wake)
    : policy_(std::move(policy)),
      wake_(std::move(wake)),
      schedule_(policy_),
      pager_(policy_, schedule_, counters[Counter::seen]),
      inboxes_(static_cast<size_t>(policy_.fetchers)),
      counters_(counters) {}

bool Frontier::wait_for_room(Source source) {
  const size_t limit = policy_.journal_bytes / (source == Source::seeds ? 2 : 1);
  std::unique_lock lock(mutex_);
  journal_has_room_.wait(lock, [&] { return closed_ || journal_bytes_ < limit; });
  return !closed_;
}

storage::Row Frontier::add(storage::UrlRow url, std::string_view referrer) {
  const std::lock_guard lock(mutex_);
  url.row = ++counters_[Counter::seen];
  counters_[Counter::deepest] = std::max<int64_t>(counters_[Counter::deepest], url.depth);
  pager_.offer(url, referrer);
  journal_bytes_ += entry_bytes<storage::UrlRow> + url.url.size() + url.remote_referrer.size();
  if (journal_bytes_ >= policy_.journal_bytes / 2) work_for_committer_.notify_one();
  return journal_.urls.emplace_back(std::move(url)).row;
}

void Frontier::add_shortcut(storage::UrlRow known) {
  const std::lock_guard lock(mutex_);
  journal_bytes_ += entry_bytes<storage::UrlRow>;
  journal_.shortcuts.push_back(std::move(known));
}

void Frontier::leave_out(storage::LeftOut link) {
  const std::lock_guard lock(mutex_);
  journal_bytes_ += entry_bytes<storage::LeftOut> + link.link.url.size() + link.guard.size();
  if (journal_bytes_ >= policy_.journal_bytes / 2) work_for_committer_.notify_one();
  journal_.left_out.push_back(std::move(link));
}

void Frontier::left_out_judged(int64_t id, const storage::Counters& more) {
  const std::lock_guard lock(mutex_);
  counters_ += more;
  journal_.left_out_judged = id;
}

void Frontier::post(const std::string& worker, std::string_view line) {
  const std::lock_guard lock(mutex_);
  journal_bytes_ += 2 * line.size();
  journal_.post(worker, line);
}

void Frontier::count(const storage::Counters& more) {
  const std::lock_guard lock(mutex_);
  counters_ += more;
}

void Frontier::seeds_admitted(int64_t chunks, bool all) {
  const std::lock_guard lock(mutex_);
  journal_.seed_chunks_admitted = chunks;
  seeding_ = !all;
  interrupted_ = true;
  work_for_committer_.notify_one();
}

void Frontier::put_fact(std::shared_ptr<const storage::Fact> fact) {
  const std::lock_guard lock(mutex_);
  journal_bytes_ += entry_bytes<storage::Fact> + storage::text_bytes_of(*fact);
  journal_.facts.push_back(std::move(fact));
}

std::optional<Time> Frontier::lease(int fetcher, Time now, std::vector<Lease>& leases) {
  const std::lock_guard lock(mutex_);
  is_permitted_ = now < permitted_until_;
  dispatch(now, fetcher);
  auto& inbox = inboxes_[static_cast<size_t>(fetcher)];
  std::move(inbox.begin(), inbox.end(), std::back_inserter(leases));
  inbox.clear();
  if (pager_.is_due() || needs_commit()) work_for_committer_.notify_one();

  if (watch_ <= now) watch_ = Time::max();
  if (may_lease() && schedule_.next_time() < watch_) {
    watch_ = schedule_.next_time();
    watcher_ = fetcher;
  }
  if (fetcher != watcher_ || watch_ == Time::max()) return std::nullopt;
  return watch_;
}

bool Frontier::may_lease() const {
  return !closed_ && is_permitted_ && !is_winding_down_ && open_ < policy_.connections &&
         unfinished_ < 2 * policy_.connections && journal_bytes_ < policy_.journal_bytes &&
         counters_[Counter::fetched] + unfinished_ < policy_.max_pages &&
         counters_[Counter::bytes] < policy_.max_bytes && !is_out_of_work();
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
      wake_(static_cast<int>(fetcher));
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
  if (frees_the_turn) wake_(0);
}

bool Frontier::end_request(Lease& lease, const Feedback& feedback, storage::FailedTry failed_try,
                           Time now) {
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
    failed_try.row = task.url.row;
    journal_.failed_tries.push_back(std::move(failed_try));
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

void Frontier::finish(Lease lease, storage::Page page, const storage::Counters& more, Time now) {
  const storage::UrlRow& url = lease.task.url;
  const storage::Result& result = page.result;
  page.row = url.row;
  page.host = url.host;
  page.rank = url.rank();
  page.is_seed = url.is_seed();
  page.kind = url.kind;
  const size_t bytes = entry_bytes<storage::Page> + result.title.size() + result.redirect.size() +
                       result.content_type.size() + journal_cost(page.records) +
                       result.etag.size() + (page.exchange ? page.exchange->memory() : 0);

  const std::lock_guard lock(mutex_);
  Host& host = schedule_.at(url.host);
  end_lease(host, lease, now);
  if (result.outcome == storage::Outcome::fetched) ++host.pages;
  if (result.outcome == storage::Outcome::fetched && result.status / 100 == 2) {
    host.pace.serve();
    // What stands before a site's pages often lets its assets through.
    if ((result.marks & storage::asset) == 0 || host.last_served_row == 0) {
      host.last_served.swap(lease.task.url.url);
      host.last_served_row = url.row;
    }
  }
  counters_ += more;
  storage::count(counters_, result);
  journal_bytes_ += bytes;
  journal_.pages.push_back(std::move(page));
  settle(host);
}

void Frontier::send_prerequisite(Lease lease, Prerequisite kind, storage::UrlRow prerequisite,
                                 Time now) {
  const std::lock_guard lock(mutex_);
  Host& host = schedule_.at(lease.task.url.host);
  end_lease(host, lease, now);
  if (!std::exchange(host.blocked, true)) {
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

void Frontier::turn_away(Lease lease, storage::FailedTry failed_try, Time answered_at, Time now) {
  const std::lock_guard lock(mutex_);
  Host& host = schedule_.at(lease.task.url.host);
  end_lease(host, lease, now);
  host.pace.refuse(answered_at, policy_.retries, now);
  failed_try.row = lease.task.url.row;
  journal_.failed_tries.push_back(std::move(failed_try));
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
  if (report.records.size() > 0) {
    journal_bytes_ += journal_cost(report.records);
    journal_.other_records.push_back(std::move(report.records));
  }
  if (report.next) {
    Host& next = pager_.host(report.next->host);
    schedule_.add_prerequisite(next, {.url = std::move(*report.next),
                                      .prerequisite = lease.task.prerequisite,
                                      .waiting_url = lease.task.waiting_url});
    schedule_.update(next);
  } else {
    waiting.blocked = false;
    if (report.testimony) {
      const auto task = std::ranges::find(waiting.window, lease.task.waiting_url->row,
                                          [](const Task& each) { return each.url.row; });
      if (task != waiting.window.end()) task->testimonies.push_back(std::move(*report.testimony));
    }
    waiting.pace.end(report.feedback, {lease.started, 0, waiting.pages > 0, policy_.retries}, now);
    if (report.crawl_delay) waiting.pace.learn_crawl_delay(*report.crawl_delay);
    if (report.feedback.kind != Feedback::answered) {
      report.failed_try.row = lease.task.waiting_url->row;
      journal_.failed_tries.push_back(std::move(report.failed_try));
    }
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
  if (!std::exchange(host.dirty, true)) dirty_hosts_.push_back(host.id);
  schedule_.update(host);
}

bool Frontier::needs_commit() const {
  if (journal_bytes_ >= policy_.journal_bytes / 2) return true;
  const bool idle =
      unfinished_ == 0 && !pager_.is_due() && (schedule_.timetable().empty() || !may_lease());
  return idle && !seeding_ && !(journal_.empty() && dirty_hosts_.empty());
}

bool Frontier::wait_for_work(Time until) {
  std::unique_lock lock(mutex_);
  work_for_committer_.wait_until(lock, until, [&] {
    return std::exchange(interrupted_, false) || pager_.is_due() || needs_commit();
  });
  return needs_commit();
}

void Frontier::interrupt() {
  const std::lock_guard lock(mutex_);
  interrupted_ = true;
  work_for_committer_.notify_one();
}

storage::Batch Frontier::take_batch() {
  const std::lock_guard lock(mutex_);
  storage::Batch batch = std::exchange(journal_, {});
  batch.counters = counters_;
  for (const storage::HostId id : std::exchange(dirty_hosts_, {})) {
    Host& host = schedule_.at(id);
    host.dirty = false;
    host.pace.save(batch.hosts.emplace_back(storage::HostRow{
                       .id = id, .pages = host.pages, .last_served = host.last_served_row}),
                   policy_);
  }
  if (std::exchange(journal_bytes_, 0) >= policy_.journal_bytes) wake_(0);
  journal_has_room_.notify_all();
  return batch;
}

void Frontier::committed(const storage::Batch& batch, const Amendments& amendments) {
  const std::lock_guard lock(mutex_);
  for (const storage::Page& page : batch.pages)
    schedule_.release(schedule_.at(page.host), page.row);
  counters_ += amendments.counters;
  for (const storage::HostId id : amendments.lost_pages) {
    if (Host* host = schedule_.find(id); host != nullptr && host->loaded) --host->pages;
  }
  pager_.set_committed(batch.counters[Counter::seen]);
  for (const storage::HostId id : amendments.changed_queues) pager_.queue_changed(id);
}

Ending Frontier::replenish(storage::CrawlDatabase& database, Time now) {
  std::unique_lock lock(mutex_);
  pager_.page(database, lock, now);
  if (unfinished_ == 0 && !seeding_ && journal_.empty() && dirty_hosts_.empty()) {
    if (is_winding_down_) return Ending::wound_down;
    if (counters_[Counter::fetched] >= policy_.max_pages) return Ending::max_pages;
    if (counters_[Counter::bytes] >= policy_.max_bytes) return Ending::max_bytes;
    const auto deepest = static_cast<uint32_t>(counters_[Counter::deepest]);
    if (is_out_of_work() && !pager_.raise_level(deepest)) return Ending::out_of_work;
  }
  if (may_lease() && schedule_.next_time() < watch_) wake_(0);
  return Ending::none;
}

uint32_t Frontier::level() const {
  const std::lock_guard lock(mutex_);
  return pager_.level();
}

void Frontier::permit_until(Time end, Time now) {
  const std::lock_guard lock(mutex_);
  permitted_until_ = end;
  if (!std::exchange(is_permitted_, now < end) && now < end) wake_(0);
}

void Frontier::wind_down() {
  const std::lock_guard lock(mutex_);
  interrupted_ |= !std::exchange(is_winding_down_, true);
}

void Frontier::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  journal_has_room_.notify_all();
}

Progress Frontier::progress(Time now) const {
  const std::lock_guard lock(mutex_);
  Progress progress{.counters = counters_, .open = open_, .hosts = schedule_.live()};
  if (!is_permitted_) {
    progress.bottleneck = Bottleneck::cluster;
  } else if (open_ >= policy_.connections) {
    progress.bottleneck = Bottleneck::connections;
  } else if (journal_bytes_ >= policy_.journal_bytes) {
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
