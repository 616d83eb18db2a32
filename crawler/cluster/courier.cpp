#include "crawler/cluster/courier.h"

#include <fmt/format.h>

#include <utility>
#include "crawler/job/test_limits.h"

namespace crawler::inline cluster {
namespace {

using namespace std::chrono_literals;
using storage::Counter;

constexpr auto tick = 25ms;
constexpr size_t most_in_inbox = 16;
const auto most_backlog = static_cast<int64_t>(test_limit("backlog", 1'000'000));  // in links

std::runtime_error name_is_taken(const std::string& worker) {
  return std::runtime_error(fmt::format(
      "another folder holds the name {}: give that folder as --out, or choose another --worker",
      worker));
}

}  // namespace

void require_name(const Roster& roster, const std::string& worker, const std::string& folder) {
  if (roster.lost.contains(worker)) {
    throw std::runtime_error(
        fmt::format("{} was dropped, and the others have taken its place: join with another "
                    "--worker and a new folder",
                    worker));
  }
  if (const auto holder = roster.folders.find(worker);
      holder != roster.folders.end() && holder->second != folder)
    throw name_is_taken(worker);
}

Courier::Courier(CourierOptions options)
    : options_(std::move(options)),
      database_(options_.database),
      roster_(options_.roster),
      may_join_(options_.may_join),
      view_{std::make_shared<const Roster>(roster_)},
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

Courier::View Courier::view() {
  const std::lock_guard lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  return view_;
}

void Courier::on_change(std::function<void()> notify) {
  const std::lock_guard lock(mutex_);
  notify_ = std::move(notify);
}

std::optional<Delivery> Courier::take(int64_t epoch) {
  std::unique_lock lock(mutex_);
  if (!changed_.wait_for(lock, tick,
                         [&] { return !inbox_.empty() && inbox_.front().epoch <= epoch; }))
    return std::nullopt;
  Delivery delivery = std::move(inbox_.front());
  inbox_.pop_front();
  return delivery;
}

void Courier::rewind() {
  const std::lock_guard lock(mutex_);
  inbox_.clear();
  must_rewind_ = true;
}

void Courier::set_rest(std::optional<Rest> rest, const Roster& roster) {
  const std::lock_guard lock(mutex_);
  rest_ = std::move(rest);
  rest_stage_ = {roster.epoch, roster.level};
}

void Courier::run(const std::stop_token& stop) {
  // At least once, so that even a worker with nothing to do gives back a roster that Redis has
  // lost.
  bool is_cut_off = false;
  do {
    try {
      Board board(options_.address, options_.job);
      follow_roster(board);
      if (std::exchange(is_cut_off, false)) options_.say("Redis is back.");
      serve(board, stop);
      board.release(options_.worker, options_.start);
    } catch (const Redis::Outage& outage) {
      if (!std::exchange(is_cut_off, true) && !roster_.has_ended)
        options_.say(fmt::format("{}. Waiting for it; nothing is lost.", outage.what()));
      std::unique_lock lock(mutex_);
      changed_.wait_for(lock, stop, 8 * tick, [] { return false; });
    } catch (...) {
      const std::lock_guard lock(mutex_);
      failure_ = std::current_exception();
      if (notify_) notify_();
      return;
    }
  } while (!stop.stop_requested());
}

void Courier::serve(Board& board, const std::stop_token& stop) {
  std::optional<Streams> streams;
  Names peers;
  std::string last_status;
  for (Clock::time_point next_repeat; !stop.stop_requested();) {
    const Names wanted = roster_.takes_part(options_.worker) ? roster_.participants() : Names();
    if (!streams || peers != wanted)
      streams.emplace(board, database_, options_.worker, peers = wanted, collected_);
    Cursors received;
    for (const std::string& peer : peers) received[peer] = database_.receipt(peer).number;
    const bool has_sent = streams->send() > 0;

    // Now and then all is said again, in case Redis was emptied.
    const Clock::time_point now = Clock::now();
    const bool repeats = now >= next_repeat;
    if (repeats) next_repeat = now + 1s;
    const std::string text = to_text(status(board, received, *streams));
    const bool is_news = std::exchange(last_status, text) != text || repeats;
    const Board::Heartbeat beat =
        board.renew(options_.worker, options_.folder, options_.start, is_news ? text : "");
    if (beat.renewal == Board::Renewal::name_is_taken) throw name_is_taken(options_.worker);
    if (beat.renewal == Board::Renewal::superseded)
      throw std::runtime_error(
          "a copy of this folder has been started elsewhere, and has taken the name");
    streams->acknowledge(received, repeats);
    const bool is_current = beat.roster_version == roster_.version;
    if (!is_current) follow_roster(board);
    {
      const std::lock_guard lock(mutex_);
      view_.may_fetch_until = now + heartbeat_timeout() / 2;
      view_.has_backlog = streams->backlog() > most_backlog;
    }
    const bool has_received = fill_inbox(*streams);
    watch_the_others(board);
    if (!has_sent && !has_received && is_current) std::this_thread::sleep_for(tick);
  }
}

void Courier::follow_roster(Board& board) {
  Roster found = board.roster();
  while (found.version == 0 || (found.job == roster_.job && found.version < roster_.version)) {
    board.put_seeds(roster_, database_);
    board.replace_roster(found.version, roster_);
    found = board.roster();
  }
  if (found.job != roster_.job) {
    throw std::runtime_error(
        fmt::format("Redis has another job named {} than the one in this folder: resume this one's "
                    "workers with an unused database, such as --cluster redis://HOST:PORT/1",
                    options_.job));
  }
  if (found.epoch == roster_.epoch && found.members != roster_.members &&
      roster_.takes_part(options_.worker) &&
      database_.number_property(property::settled_epoch) > 0) {
    throw std::runtime_error(
        "Redis and this folder disagree about who the workers are: drop this worker");
  }
  require_name(found, options_.worker, options_.folder);
  roster_ = std::move(found);
  may_join_ &= !roster_.takes_part(options_.worker);
  if (!roster_.members.contains(options_.worker)) board.ask_to_leave(options_.worker, false);

  const std::lock_guard lock(mutex_);
  view_.roster = std::make_shared<const Roster>(roster_);
  if (notify_) notify_();
}

Status Courier::status(const Board& board, const Cursors& received, const Streams& streams) {
  const storage::Counters counters = database_.counters();
  const Clock::time_point now = Clock::now();
  auto& samples = fetched_lately_;
  if (samples.empty() || now - samples.back().first >= 1s)
    samples.emplace_back(now, counters[Counter::fetched]);
  if (samples.size() > 6) samples.pop_front();
  const std::chrono::duration<double> span = samples.back().first - samples.front().first;

  Status status{.folder = options_.folder,
                .redis_run = board.redis_run(),
                .version = roster_.version,
                .settled = database_.number_property(property::settled_epoch),
                .wants_to_join = may_join_,
                .fetched = counters[Counter::fetched],
                .queued = counters.queued(),
                .backlog = streams.backlog(),
                .rate = span > 0s
                            ? static_cast<double>(samples.back().second - samples.front().second) /
                                  span.count()
                            : 0};
  const std::lock_guard lock(mutex_);
  if (!rest_ || rest_stage_ != std::pair(roster_.epoch, roster_.level)) return status;
  // Nobody must learn that a parcel has come while we still seem to rest from before it.
  status.is_at_rest = std::ranges::all_of(
      received, [&](const auto& peer) { return rest_->received[peer.first] >= peer.second; });
  if (roster_.leaving.contains(options_.worker))
    status.is_at_rest &= streams.has_delivered(rest_->sent);
  if (status.is_at_rest) status.rest = *rest_;
  return status;
}

bool Courier::fill_inbox(Streams& streams) {
  std::unique_lock lock(mutex_);
  if (std::exchange(must_rewind_, false)) {
    lock.unlock();
    streams.rewind();
    return true;
  }
  if (inbox_.size() >= most_in_inbox) return false;
  lock.unlock();
  std::vector<Delivery> deliveries = streams.collect();
  lock.lock();
  if (!must_rewind_) std::move(deliveries.begin(), deliveries.end(), std::back_inserter(inbox_));
  changed_.notify_all();
  return !deliveries.empty();
}

void Courier::watch_the_others(Board& board) {
  const bool leads = roster_.is_led_by(options_.worker);
  if (Clock::now() < next_watch_) return;
  next_watch_ =
      Clock::now() + (leads ? tick * static_cast<int>(1 + roster_.members.size() / 4) : 2s);
  const Statuses statuses = board.statuses();
  if (const auto next = leads ? next_roster(roster_, statuses, board.redis_run()) : std::nullopt) {
    board.replace_roster(roster_.version, *next);
    return follow_roster(board);
  }
  Names absent = roster_.has_ended ? Names() : roster_.participants();
  std::erase_if(absent, [&](const std::string& worker) {
    return statuses.contains(worker) ? statuses.at(worker).is_alive
                                     : !board.has_outlasted_old_heartbeats();
  });
  if (const std::string names = fmt::format("{}", fmt::join(absent, ", "));
      std::exchange(absent_, names) != names && !names.empty()) {
    options_.say(
        fmt::format("Not running: {}. The crawl cannot end until each is started again, or is "
                    "given to `bloomcrawl cluster drop`.",
                    names));
  }
}

}  // namespace crawler::inline cluster
