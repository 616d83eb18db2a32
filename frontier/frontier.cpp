#include "frontier/frontier.h"

#include <algorithm>
#include <utility>

namespace frontier {

namespace {

using storage::Counter;

// What a fetcher is given at a time, in requests on a connection that is open. A new connection
// counts as several.
constexpr int work_in_an_inbox = 32;
constexpr int work_of_connecting = 4;

// Within this time of a failure, it is known whether our own network was down.
constexpr Duration time_to_notice_an_outage = std::chrono::seconds(10);

}  // namespace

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
  wake_pager();
}

std::optional<Time> Frontier::lease(int fetcher, Time now, std::vector<Lease>& leases,
                                    const Capacity& capacity) {
  const std::lock_guard lock(mutex_);
  is_permitted_ = now < permitted_until_;
  capacity_ = capacity;
  Inbox& inbox = inboxes_[static_cast<size_t>(fetcher)];
  inbox.can_look_up = capacity.can_look_up;
  dispatch(now, fetcher);
  std::ranges::move(inbox.leases, std::back_inserter(leases));
  inbox.leases.clear();
  wake_pager();
  if (!changed_hosts_.empty() && is_idle()) wake_.committer();

  // A host that is due by now waits for something else, whose end brings a fetcher here.
  if (watch_ <= now) watch_ = Time::max();
  if (const Time next = schedule_.next_time(now); may_lease() && next < watch_) {
    watch_ = next;
    watcher_ = fetcher;
  }
  if (std::exchange(inbox.work, 0) >= work_in_an_inbox) return now;
  if (fetcher != watcher_ || watch_ == Time::max()) return std::nullopt;
  return watch_;
}

int Frontier::most_open() const {
  return std::min(policy_.connections, capacity_.requests);
}

int Frontier::slow_places() const {
  constexpr int fewest = 16;
  return std::max(most_open() / 2, fewest);
}

bool Frontier::may_lease() const {
  return is_permitted_ && !is_winding_down_ && !is_journal_full_ && open_ < most_open() &&
         unfinished_ / 2 < most_open() && pages_ + unfinished_ < policy_.max_pages &&
         bytes_ < policy_.max_bytes && !is_out_of_work();
}

bool Frontier::is_out_of_work() const {
  return schedule_.census().live == 0 && !seeding_ && !pager_.has_backlog();
}

// A slot always goes to the same fetcher, which has its connection. One host's slots go round all.
size_t Frontier::fetcher_for(const Host& host, int slot) const {
  return ((static_cast<uint64_t>(host.id) >> 32) + static_cast<size_t>(slot)) % inboxes_.size();
}

bool Frontier::can_go(const Host& host) const {
  const int slot = host.free_slots.empty() ? host.slots_made : host.free_slots.back();
  const Inbox& inbox = inboxes_[fetcher_for(host, slot)];
  const Need need = Lines::need_of(host);
  return inbox.work < work_in_an_inbox && (need == Need::nothing || !is_in_outage_) &&
         (need != Need::address || inbox.can_look_up) &&
         (need != Need::slow_place || slow_open_ < slow_places());
}

void Frontier::dispatch(Time now, int caller) {
  const std::function<bool(const Host&)> accepts = [this](const Host& host) {
    return can_go(host);
  };
  while (may_lease()) {
    std::optional<Lease> next = schedule_.next(now, capacity_.keeping, accepts);
    if (!next) return;
    const Host& host = schedule_.at(next->task.url.host);
    ++open_;
    ++unfinished_;
    next->patience = patience_.with(host);
    next->holds_slow_place = host.is_slow();
    slow_open_ += host.is_slow() ? 1 : 0;
    const size_t fetcher = fetcher_for(host, next->slot);
    Inbox& inbox = inboxes_[fetcher];
    if (inbox.leases.empty() && static_cast<int>(fetcher) != caller)
      wake_.fetcher(static_cast<int>(fetcher));
    inbox.work += host.is_connected() ? 1 : work_of_connecting;
    inbox.leases.push_back(std::move(*next));
  }
}

void Frontier::wake_pager() {
  if (pager_is_woken_ || !pager_.is_due()) return;
  pager_is_woken_ = true;
  wake_.pager();
}

bool Frontier::must_give_way(Lease& lease, Time now) {
  const std::lock_guard lock(mutex_);
  if (lease.holds_slow_place || !patience_.has_run_out(lease, now)) return false;
  if (slow_open_ < slow_places()) {
    lease.holds_slow_place = true;
    ++slow_open_;
    return false;
  }
  // The last few that are free would soon be gone.
  const bool are_scarce = open_ >= most_open() - most_open() / 4;
  const auto has_hosts = [&](Need need) { return schedule_.lines().first_live(need) != nullptr; };
  return are_scarce &&
         std::ranges::any_of(std::array{Need::nothing, Need::connection, Need::address}, has_hosts);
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
  if (lease.was_too_slow) ++host.times_cut;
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
  note_answer(host, lease, feedback, now);
  end_request(host, lease, now);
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
  end_lease(host, lease, now, result.outcome == storage::Outcome::fetched);
  bytes_ += bytes;
  if (result.outcome == storage::Outcome::fetched) ++pages_;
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
  note_answer(asked, lease, report.feedback, now);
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

void Frontier::note_answer(Host& host, const Lease& lease, const Feedback& feedback, Time now) {
  if (feedback.kind != Feedback::no_answer && feedback.kind != Feedback::unreachable) {
    patience_.note_answer(lease, now);
    host.times_cut = 0;
    return;
  }
  host.served_on_connection = 0;
  // A failure that was long in coming will be so again.
  host.times_cut = now - lease.granted > lease.patience ? std::min(host.times_cut + 1, 2) : 0;
}

void Frontier::end_request(Host& host, Lease& lease, Time now) {
  if (lease.slot >= 0) --open_;
  if (std::exchange(lease.holds_slow_place, false)) --slow_open_;
  schedule_.end_request(host, lease, now);
}

void Frontier::end_lease(Host& host, Lease& lease, Time now, bool got_a_page) {
  end_request(host, lease, now);
  schedule_.end_lease(host, got_a_page);
  --unfinished_;
}

// For a change that the database must hear of.
void Frontier::settle(Host& host) {
  if (!std::exchange(host.listed.changed, true)) changed_hosts_.push_back(host.id);
  schedule_.update(host);
}

bool Frontier::is_idle() const {
  return unfinished_ == 0 && !seeding_ && !pager_.is_due() &&
         (schedule_.lines().empty() || !may_lease());
}

bool Frontier::awaits_commit(bool journal_is_empty) const {
  const std::lock_guard lock(mutex_);
  return is_idle() && !(journal_is_empty && changed_hosts_.empty());
}

void Frontier::set_journal_full(bool is_full) {
  const std::lock_guard lock(mutex_);
  is_journal_full_ = is_full;
  // Any of them may have answers that it has put off reading.
  for (int fetcher = 0; !is_full && fetcher < policy_.fetchers; ++fetcher) wake_.fetcher(fetcher);
}

std::vector<storage::HostRow> Frontier::take_changed_hosts() {
  const std::lock_guard lock(mutex_);
  std::vector<storage::HostRow> rows;
  ++batches_;
  for (const storage::HostId id : std::exchange(changed_hosts_, {})) {
    Host& host = schedule_.at(id);
    host.listed.changed = false;
    host.saved_in = batches_;
    rows.push_back({.id = id, .pages = host.pages, .last_served = host.last_served_row});
    if (policy_.max_pages_per_site != no_limit && host.site != nullptr)
      rows.back().site = host.site->id;
    host.pace.save(rows.back(), policy_);
  }
  return rows;
}

void Frontier::committed(const storage::Batch& batch, const Corrections& corrections) {
  const std::lock_guard lock(mutex_);
  pages_ -= std::ssize(corrections.lost_pages);
  for (const storage::HostId id : corrections.lost_pages) {
    Host* host = schedule_.find(id);
    if (host == nullptr || !host->is_loaded()) continue;
    --host->pages;
    if (host->site != nullptr) --host->site->pages;
  }
  pager_.committed(batch, corrections);
  wake_pager();
}

void Frontier::page(storage::QueueReader& database, Time now) {
  std::unique_lock lock(mutex_);
  pager_is_woken_ = false;
  pager_.page(database, lock, now, is_in_outage_ ? Time::min() : now - time_to_notice_an_outage);
  wake_pager();
  if (may_lease() && schedule_.next_time() < watch_) wake_.fetcher(0);
  if (is_idle()) wake_.committer();
}

void Frontier::stir() {
  const std::lock_guard lock(mutex_);
  wake_pager();
  if (may_lease() && schedule_.next_time() < watch_) wake_.fetcher(0);
}

void Frontier::begin_outage() {
  const std::lock_guard lock(mutex_);
  is_in_outage_ = true;
}

void Frontier::end_outage(Time last_worked) {
  const std::lock_guard lock(mutex_);
  is_in_outage_ = false;
  for (auto& [id, host] : schedule_.hosts()) {
    if (host.pace.last_failure() < last_worked && !host.pace.is_in_doubt()) continue;
    host.pace.forgive();
    host.times_cut = 0;
    settle(host);
  }
  wake_.fetcher(0);
}

Ending Frontier::ending() {
  const std::lock_guard lock(mutex_);
  if (unfinished_ > 0 || seeding_ || !changed_hosts_.empty()) return Ending::none;
  if (is_winding_down_) return Ending::wound_down;
  if (pages_ >= policy_.max_pages) return Ending::max_pages;
  if (bytes_ >= policy_.max_bytes) return Ending::max_bytes;
  if (!is_out_of_work()) return Ending::none;
  if (!pager_.raise_level(deepest_)) return Ending::out_of_work;
  wake_pager();
  return Ending::none;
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
  Progress progress =
      progress_of(schedule_, std::ranges::all_of(inboxes_, &Inbox::can_look_up), now);
  progress.open = open_;
  progress.hosts = schedule_.census().live;
  if (!is_permitted_) {
    progress.bottleneck = Bottleneck::cluster;
  } else if (is_in_outage_) {
    progress.bottleneck = Bottleneck::outage;
  } else if (is_journal_full_) {
    progress.bottleneck = Bottleneck::disk;
  } else if (open_ >= most_open()) {
    progress.bottleneck =
        open_ < policy_.connections ? Bottleneck::memory : Bottleneck::connections;
  }
  return progress;
}

}  // namespace frontier
