#include "frontier/pager.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace frontier {
namespace {

using storage::HostId;

// While other hosts wait on disk, one that has had this many requests makes way for them.
constexpr int requests_in_a_turn = 64;
// These bound how long the hosts that are wanted next must wait.
constexpr size_t hosts_in_a_sweep_step = 2048;
constexpr size_t hosts_in_a_refill_step = 128;

// Whether the disk knows all that matters of a host. It does not know the tries that URLs have had,
// or what another host's queue is waiting for.
bool can_leave(const Host& host, int64_t committed_batches) {
  const auto is_own_robots_txt = [&](const Task& task) {
    return task.prerequisite == Prerequisite::robots && task.waiting_url->host == host.id;
  };
  return host.is_loaded() && !host.listed.changed && host.saved_in <= committed_batches &&
         host.unfinished == 0 && host.prerequisites.size() == (host.is_blocked() ? 1 : 0) &&
         std::ranges::all_of(host.prerequisites, is_own_robots_txt);
}

bool is_in_a_dispute(const Host& host) {
  return !host.retries.empty() || host.pace.is_in_doubt() || host.pace.is_refusing() ||
         std::ranges::any_of(host.window, [](const Task& task) {
           return task.failures > 0 || !task.testimonies.empty();
         });
}

void adopt(Host& host, const storage::WaitingHost& parked) {
  if (host.is_loaded()) return;
  host.address = static_cast<uint64_t>(parked.address);
  host.times_cut = parked.times_cut;
}

}  // namespace

// What is read for one host.
struct Pager::Refill {
  Host* host;
  bool was_loaded;
  size_t limit;
  std::optional<storage::HostRow> row;
  std::optional<storage::HostRow> twin_row;
  std::optional<storage::WaitingHost> parked;
  std::vector<storage::QueueKey> keys;
  bool is_whole_queue = false;
  std::vector<Task> urls;
};

Pager::Pager(const Policy& policy, Schedule& schedule, storage::Row committed)
    : policy_(policy),
      schedule_(schedule),
      parking_(policy, schedule),
      level_(policy.max_depth ? 0 : std::numeric_limits<uint32_t>::max()),
      committed_(committed),
      sweep_again_(committed > 0) {}

void Pager::offer(const storage::UrlRow& url, std::string_view referrer) {
  if (url.depth > level_) return;
  Host* found = schedule_.find(url.host);
  if (found == nullptr && !has_room()) {
    last_stray_ = url.row;
    return;
  }
  Host& owner = found != nullptr ? *found : schedule_.create(url.host, last_stray_);
  // A redirect's target goes first, as in a browser: it may be a gate that sets a cookie.
  // So does a guess, which is mostly wrong, and should not be counted as waiting for long.
  const bool first =
      (url.hops > 0 && url.kind == storage::UrlKind::page) || url.kind == storage::UrlKind::guess;
  const bool keeps_order = !owner.more_on_disk || !owner.is_loaded();
  if (first ? !schedule_.is_capped(owner) : keeps_order && schedule_.has_room(owner)) {
    schedule_.hold(owner, {url, std::string(referrer)}, first);
  } else {
    owner.last_left_out = url.row;
    if (std::exchange(owner.more_on_disk, true) && found != nullptr) return;
  }
  schedule_.update(owner);
}

Host& Pager::host(HostId id) {
  Host* found = schedule_.find(id);
  return found != nullptr ? *found : schedule_.create(id, last_stray_);
}

void Pager::committed(const storage::Batch& batch, const Corrections& corrections) {
  ++news_.batches;
  news_.last_row = batch.counters[storage::Counter::seen];
  for (const storage::Page& page : batch.pages) news_.finished.emplace_back(page.host, page.row);
  news_.changed_queues.append_range(corrections.changed_queues);
}

void Pager::take_in_news() {
  const News news = std::exchange(news_, {});
  committed_batches_ += news.batches;
  committed_ = std::max(committed_, news.last_row);
  for (const auto& [id, row] : news.finished) schedule_.release(schedule_.at(id), row);
  for (const HostId id : std::exchange(awaiting_commit_, {})) {
    if (Host* found = schedule_.find(id)) {
      found->listed.wanted = false;
      schedule_.update(*found);
    }
  }
  for (const HostId id : news.changed_queues) {
    if (Host* found = schedule_.find(id)) {
      found->more_on_disk = true;
      schedule_.update(*found);
    } else {
      sweep_again_ = true;
    }
  }
}

bool Pager::raise_level(uint32_t deepest) {
  if (!policy_.max_depth || level_ >= std::min(*policy_.max_depth, deepest)) return false;
  ++level_;
  sweep_again_ = true;
  news_.changed_queues.append_range(schedule_.hosts() | std::views::keys);
  return true;
}

bool Pager::wants_sweep() const {
  return has_room() &&
         (sweep_at_ || sweep_again_ || std::min(last_stray_, committed_) > swept_through_);
}

bool Pager::is_due() const {
  return news_.batches > 0 || !news_.changed_queues.empty() || schedule_.has_urgent_want() ||
         wants_sweep() || (!parking_.empty() && schedule_.addresses().has_news_of_a_short_line());
}

void Pager::page(storage::QueueReader& database, Lock& lock, Time now, Time settled) {
  if (now >= sweep_for_stalled_at_ && schedule_.census().live > 0) {
    sweep_for_stalled_at_ = Time::max();
    sweep_again_ = true;
  }
  const bool has_commit = news_.batches > 0;
  if (has_commit || !news_.changed_queues.empty()) take_in_news();
  if (has_commit) {
    lock.unlock();
    database.snapshot(committed_, [] {});  // It lets go of the arrivals that have been filed.
    lock.lock();
    trim_windows();
    make_room(now, settled);
  }
  if (schedule_.addresses().take_news_of_a_short_line() || has_commit) {
    const size_t room = policy_.most_hosts - std::min(policy_.most_hosts, schedule_.hosts().size());
    // The hosts that no sweep has found yet get their share of the room.
    for (const storage::WaitingHost& parked :
         parking_.recall(lock, now, must_sweep() ? (room + 1) / 2 : room, must_sweep())) {
      Host& recalled = host(parked.host);
      adopt(recalled, parked);
      recalled.was_recalled = true;
      schedule_.update(recalled);
    }
    parking_.recalled();
  }
  if (wants_sweep()) sweep(database, lock, now);
  const std::vector<HostId> wanted = schedule_.take_wanted();
  for (const auto ids : wanted | std::views::chunk(hosts_in_a_refill_step))
    refill(database, lock, ids);
}

// Windows that filled while hosts were few give way to the hosts that came later.
void Pager::trim_windows() {
  const size_t hosts = schedule_.hosts().size();
  const size_t connected = schedule_.census().connected;
  if (hosts > 2 * hosts_at_last_trimming_ || connected > 2 * connected_at_last_trimming_) {
    for (auto& [id, resident] : schedule_.hosts()) {
      schedule_.trim(resident, schedule_.window_size(resident));
      schedule_.update(resident);
    }
    hosts_at_last_trimming_ = hosts;
    connected_at_last_trimming_ = connected;
  }
  hosts_at_last_trimming_ = std::min(hosts_at_last_trimming_, hosts);
  connected_at_last_trimming_ = std::min(connected_at_last_trimming_, connected);
}

void Pager::make_room(Time now, Time settled) {
  const bool is_full = schedule_.hosts().size() >= policy_.most_hosts - policy_.most_hosts / 8;
  // The hosts that are parked must get their turn even if there is room to spare.
  constexpr int64_t commits_between_turns = 8;
  if (!is_full && (parking_.empty() || committed_batches_ % commits_between_turns != 0)) return;
  const bool others_wait = is_full && (must_sweep() || !parking_.empty());
  auto& hosts = schedule_.hosts();
  for (auto next = hosts.begin(); next != hosts.end();) {
    Host& resident = next++->second;
    if (!can_leave(resident, committed_batches_) || resident.pace.last_failure() > settled)
      continue;
    if (!schedule_.has_queue(resident)) {
      if (is_full) evict(resident);
    } else if (resident.pace.stalled()) {
      if (!is_full) continue;
      sweep_for_stalled_at_ = std::min(sweep_for_stalled_at_, now + std::chrono::minutes(1));
      evict(resident);
    } else if (!is_in_a_dispute(resident) &&
               parking_.park(resident, now, is_full && must_sweep())) {
      evict(resident);
    } else if (others_wait && resident.served >= requests_in_a_turn) {
      sweep_again_ = true;
      evict(resident);
    }
  }
}

void Pager::evict(Host& host) {
  host.window.splice(host.window.end(), host.retries);
  schedule_.trim(host, 0);
  if (host.last_left_out > committed_) last_stray_ = std::max(last_stray_, host.last_left_out);
  schedule_.evict(host);
}

void Pager::sweep(storage::QueueReader& database, Lock& lock, Time now) {
  if (!sweep_at_) {
    sweep_at_ = std::numeric_limits<HostId>::min();
    sweep_again_ = false;
    swept_through_ = committed_;
  }
  const auto is_worth_loading = [&](const storage::HostRow& row) {
    Pace pace;
    pace.restore(row, policy_);
    return row.pages < policy_.max_pages_per_host && !(pace.stalled() && pace.is_backing_off(now));
  };
  const size_t room = policy_.most_hosts - schedule_.hosts().size();
  const uint32_t level = level_;
  std::optional<HostId> next = sweep_at_;
  std::vector<HostId> found;
  lock.unlock();
  database.snapshot(committed_, [&] {
    for (size_t step = 0; next && step < hosts_in_a_sweep_step && found.size() < room; ++step) {
      const auto head = database.first_from(*std::exchange(next, std::nullopt));
      if (!head) break;
      if (head->host < std::numeric_limits<HostId>::max()) next = head->host + 1;
      if (parking_.find(head->host)) continue;
      if (head->depth() > level && database.front(head->host, level, 1).empty()) continue;
      const auto row = database.host(head->host);
      if (!row || is_worth_loading(*row)) found.push_back(head->host);
    }
  });
  lock.lock();
  sweep_at_ = next;
  for (const HostId id : found) schedule_.update(host(id));
}

void Pager::refill(storage::QueueReader& database, Lock& lock, std::span<const HostId> ids) {
  std::vector<Refill> refills;
  for (const HostId id : ids) {
    Host* wanted = schedule_.find(id);  // Only this thread evicts, so the host outlasts the read.
    if (wanted == nullptr) continue;
    const size_t size = schedule_.window_size(*wanted);
    // The rows that are held come first, or nearly.
    refills.push_back({wanted, wanted->is_loaded(),
                       wanted->held + size - std::min(wanted->window.size(), size - 1)});
  }
  const uint32_t level = level_;
  lock.unlock();
  database.snapshot(committed_, [&] {
    for (Refill& refill : refills) {
      const HostId id = refill.host->id;
      if (!refill.was_loaded) {
        refill.row = database.host(id);
        refill.twin_row = database.host(storage::twin_of(id));
        refill.parked = parking_.find(id);
      }
      refill.keys = database.front(id, level, refill.limit);
      refill.is_whole_queue = refill.keys.size() < refill.limit;
    }
    lock.lock();
    for (Refill& refill : refills)
      std::erase_if(refill.keys, [&](const auto& key) { return schedule_.holds(key.row); });
    lock.unlock();
    for (Refill& refill : refills) {
      refill.urls.reserve(refill.keys.size());
      for (const storage::QueueKey& key : refill.keys) {
        Task& task = refill.urls.emplace_back(Task{database.url(key.row).value()});
        const Task* before = refill.urls.size() > 1 ? &task - 1 : nullptr;
        // A page's links are queued together.
        const bool is_sibling = before != nullptr && task.url.referrer != 0 &&
                                before->url.referrer == task.url.referrer;
        task.referrer = is_sibling ? before->referrer : database.referring_page(task.url);
      }
    }
  });
  lock.lock();
  for (Refill& refill : refills) {
    finish_refill(refill);
    // No host of a site that is not loaded can have fetched anything since the last commit.
    if (Site* site = refill.host->site; site != nullptr && !site->is_loaded) {
      lock.unlock();
      const int64_t pages = database.pages_of_site(site->id);
      lock.lock();
      site->pages = pages;
      site->is_loaded = true;
    }
    schedule_.update(*refill.host);
  }
}

void Pager::finish_refill(Refill& refill) {
  Host& host = *refill.host;
  if (!host.is_loaded()) {
    Pace twin;
    twin.restore(refill.twin_row, policy_);
    host.pace.restore(refill.row, policy_);
    host.pace.follow(twin);
    const storage::HostRow row = refill.row.value_or(storage::HostRow());
    host.pages = row.pages;
    host.twin_pages = refill.twin_row ? refill.twin_row->pages : 0;
    host.was_reached = row.last_request != storage::WallTime();
    host.last_served_row = row.last_served;
    if (refill.parked) adopt(host, *refill.parked);
    host.load();
  }
  size_t taken = 0;
  for (; taken < refill.urls.size() && schedule_.has_room(host); ++taken)
    schedule_.hold(host, std::move(refill.urls[taken]));
  const bool took_all = taken == refill.urls.size() && refill.is_whole_queue;
  host.more_on_disk = !took_all || host.last_left_out > committed_;
  // Only more rows or more memory can fill the window now, and both come with a commit.
  if (host.more_on_disk && host.window.size() <= schedule_.window_size(host) / 2 &&
      (refill.is_whole_queue || taken < refill.urls.size() || refill.urls.empty())) {
    awaiting_commit_.push_back(host.id);
  } else {
    host.listed.wanted = false;
  }
}

}  // namespace frontier
