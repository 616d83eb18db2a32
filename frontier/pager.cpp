#include "frontier/pager.h"

#include <algorithm>
#include <utility>

namespace frontier {
namespace {

using storage::HostId;

// While other hosts wait on disk, one that has had this many requests makes way for them.
constexpr int requests_in_a_turn = 64;
// Bounds how long a page() keeps the next commit waiting.
constexpr size_t hosts_in_a_sweep_step = 2048;

void load(Host& host, const std::optional<storage::HostRow>& row,
          const std::optional<storage::HostRow>& twin_row, const Policy& policy) {
  Pace twin;
  twin.restore(twin_row, policy);
  host.pace.restore(row, policy);
  host.pace.follow(twin);
  host.pages = row ? row->pages : 0;
  host.twin_pages = twin_row ? twin_row->pages : 0;
  host.was_reached = row && row->last_request != storage::WallTime();
  host.last_served_row = row ? row->last_served : 0;
  host.load();
}

}  // namespace

Pager::Pager(const Policy& policy, Schedule& schedule, storage::Row committed)
    : policy_(policy),
      schedule_(schedule),
      level_(policy.max_depth ? 0 : std::numeric_limits<uint32_t>::max()),
      committed_(committed),
      sweep_again_(committed > 0) {}

void Pager::offer(const storage::UrlRow& url, std::string_view referrer) {
  if (url.depth > level_) return;
  if (!has_room() && schedule_.find(url.host) == nullptr) {
    last_stray_ = url.row;
    return;
  }
  Host& owner = host(url.host);
  // A redirect's target goes first, as in a browser: it may be a gate that sets a cookie.
  // So does a guess, which is mostly wrong, and should not be counted as waiting for long.
  const bool first =
      (url.hops > 0 && url.kind == storage::UrlKind::page) || url.kind == storage::UrlKind::guess;
  const bool keeps_order = !owner.more_on_disk || !owner.is_loaded();
  if (first ? !schedule_.is_capped(owner) : keeps_order && schedule_.has_room(owner)) {
    schedule_.hold(owner, {url, std::string(referrer)}, first);
  } else {
    owner.more_on_disk = true;
    owner.last_left_out = url.row;
  }
  schedule_.update(owner);
}

Host& Pager::host(HostId id) {
  Host* found = schedule_.find(id);
  return found != nullptr ? *found : schedule_.create(id, last_stray_);
}

void Pager::queue_changed(HostId id) {
  if (Host* found = schedule_.find(id)) {
    found->more_on_disk = true;
    schedule_.update(*found);
  } else {
    sweep_again_ = true;
  }
}

void Pager::set_committed(storage::Row row) {
  committed_ = row;
  has_new_commit_ = true;
  for (const HostId id : std::exchange(awaiting_commit_, {})) {
    if (Host* found = schedule_.find(id)) {
      found->listed.wanted = false;
      schedule_.update(*found);
    }
  }
}

bool Pager::raise_level(uint32_t deepest) {
  if (!policy_.max_depth || level_ >= std::min(*policy_.max_depth, deepest)) return false;
  ++level_;
  sweep_again_ = true;
  for (const auto& [id, resident] : schedule_.hosts()) queue_changed(id);
  return true;
}

bool Pager::wants_sweep() const {
  return has_room() &&
         (sweep_at_ || sweep_again_ || std::min(last_stray_, committed_) > swept_through_);
}

bool Pager::is_due() const {
  return schedule_.has_wanted() || wants_sweep();
}

void Pager::page(storage::CrawlDatabase& database, std::unique_lock<std::mutex>& lock, Time now) {
  if (now >= sweep_for_stalled_at_ && schedule_.live() > 0) {
    sweep_for_stalled_at_ = Time::max();
    sweep_again_ = true;
  }
  if (std::exchange(has_new_commit_, false)) make_room(now);
  if (wants_sweep()) sweep(database, lock, now);
  refill(database, lock);
}

void Pager::make_room(Time now) {
  // Windows that filled while hosts were few give way to the hosts that came later.
  const size_t window_size = schedule_.window_size();
  if (window_size < window_size_ / 2) {
    for (auto& [id, resident] : schedule_.hosts()) {
      schedule_.trim(resident, window_size);
      schedule_.update(resident);
    }
    window_size_ = window_size;
  }
  window_size_ = std::max(window_size_, window_size);

  if (schedule_.hosts().size() < policy_.most_hosts - policy_.most_hosts / 8) return;
  const bool others_wait = has_backlog();
  std::vector<Host*> leaving;
  for (auto& [id, resident] : schedule_.hosts()) {
    // Until its last change is committed, the database could not stand in for the host.
    if (!resident.is_loaded() || resident.listed.changed || resident.unfinished > 0 ||
        resident.is_blocked() || !resident.prerequisites.empty() || resident.waits_for_address) {
      continue;
    }
    if (!schedule_.has_queue(resident)) {
      leaving.push_back(&resident);
    } else if (resident.pace.stalled() && resident.pace.ready_at() > now) {
      leaving.push_back(&resident);
      sweep_for_stalled_at_ = std::min(sweep_for_stalled_at_, now + std::chrono::minutes(1));
    } else if (others_wait && resident.served >= requests_in_a_turn) {
      leaving.push_back(&resident);
      sweep_again_ = true;
    }
  }
  for (Host* resident : leaving) {
    schedule_.trim(*resident, 0);
    if (resident->last_left_out > committed_) {
      last_stray_ = std::max(last_stray_, resident->last_left_out);
    }
    schedule_.evict(*resident);
  }
}

void Pager::sweep(storage::CrawlDatabase& database, std::unique_lock<std::mutex>& lock, Time now) {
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
  std::optional<HostId> next = sweep_at_;
  std::vector<HostId> found;
  lock.unlock();
  for (size_t step = 0; next && step < hosts_in_a_sweep_step && found.size() < room; ++step) {
    const auto head = database.queues().first_from(*std::exchange(next, std::nullopt));
    if (!head) break;
    if (head->host < std::numeric_limits<HostId>::max()) next = head->host + 1;
    if (head->depth() > level_ && database.queues().front(head->host, level_, 1).empty()) continue;
    const auto row = database.host(head->host);
    if (!row || is_worth_loading(*row)) found.push_back(head->host);
  }
  lock.lock();
  sweep_at_ = next;
  for (const HostId id : found) schedule_.update(host(id));
}

void Pager::refill(storage::CrawlDatabase& database, std::unique_lock<std::mutex>& lock) {
  for (const HostId id : schedule_.take_wanted()) {
    Host* wanted = schedule_.find(id);  // Only this thread evicts, so the host outlasts the read.
    if (wanted == nullptr) continue;
    const bool was_loaded = wanted->is_loaded();
    const size_t size = schedule_.window_size();
    // The rows that are held come first, or nearly.
    const size_t limit = wanted->held + size - std::min(wanted->window.size(), size - 1);

    lock.unlock();
    const auto row = was_loaded ? std::nullopt : database.host(id);
    const auto twin_row = was_loaded ? std::nullopt : database.host(storage::twin_of(id));
    std::vector<storage::QueueKey> keys = database.queues().front(id, level_, limit);
    const bool is_whole_queue = keys.size() < limit;
    lock.lock();
    std::erase_if(keys, [&](const storage::QueueKey& key) { return schedule_.holds(key.row); });
    lock.unlock();
    std::vector<Task> urls;
    urls.reserve(keys.size());
    for (const storage::QueueKey& key : keys) {
      Task& task = urls.emplace_back(Task{database.url(key.row).value()});
      const Task* before = urls.size() > 1 ? &task - 1 : nullptr;
      // A page's links are queued together.
      const bool is_sibling =
          before != nullptr && task.url.referrer != 0 && before->url.referrer == task.url.referrer;
      task.referrer = is_sibling ? before->referrer : database.referring_page(task.url);
    }
    lock.lock();

    if (!was_loaded) load(*wanted, row, twin_row, policy_);
    size_t taken = 0;
    for (; taken < urls.size() && schedule_.has_room(*wanted); ++taken) {
      schedule_.hold(*wanted, std::move(urls[taken]));
    }
    const bool took_all = taken == urls.size() && is_whole_queue;
    wanted->more_on_disk = !took_all || wanted->last_left_out > committed_;
    // If the window is still low, for want of rows or of memory, asking again at once is no use.
    if (wanted->more_on_disk && wanted->window.size() <= size / 2) {
      awaiting_commit_.push_back(id);
    } else {
      wanted->listed.wanted = false;
    }
    schedule_.update(*wanted);
  }
}

}  // namespace frontier
