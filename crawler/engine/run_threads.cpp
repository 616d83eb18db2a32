#include "crawler/engine/run_threads.h"

#include <pthread.h>
#include "crawler/console/interrupted.h"
#include "crawler/engine/peers.h"

namespace crawler::inline engine {

RunThreads::RunThreads(Shared& shared, std::filesystem::path database, storage::HostQueues& queues)
    : shared_(shared), database_(std::move(database)), queues_(database_, queues) {
  queues_.set_cache_size(shared.budget.paging / 2);
  for (int number = 0; number < shared.budget.threads; ++number)
    fetchers_.push_back(std::make_unique<Fetcher>(shared, number, large_pages_));
}

void RunThreads::start() {
  using Token = const std::stop_token&;
  spawn("seeder", [this](Token stop) { admit_seeds(stop); });
  spawn("pager", [this](Token stop) { page(stop); });
  for (const auto& fetcher : fetchers_) spawn("fetcher", [&](Token) { fetcher->run(); });
  for (int i = 0; i < shared_.budget.large_page_threads; ++i)
    spawn("large pages", [this](Token stop) { large_pages_.work(shared_, stop); });
  spawn("blocklist", [this](Token stop) { shared_.rules.watch_blocklist(shared_.console, stop); });
  spawn("memory", [this](Token stop) {
    shared_.uplink.memory.run(stop, shared_.seen, [this] {
      for (const auto& fetcher : fetchers_) fetcher->wake();
    });
  });
  spawn("network", [this](Token stop) {
    shared_.uplink.network.run(
        stop, [this] { return shared_.journal.counters()[storage::Counter::seen] > 1; },
        [this] { shared_.bell.ring(); });
  });
  if (shared_.peers != nullptr)
    spawn("receiver", [this](Token stop) { shared_.peers->receive(shared_, stop); });
}

void RunThreads::page(const std::stop_token& stop) {
  const std::stop_callback on_stop(stop, [this] { shared_.pager_bell.ring(); });
  while (!stop.stop_requested()) {
    shared_.frontier.page(queues_, frontier::Clock::now());
    // The windows that are in no hurry are refilled together, and whether or not a commit ends.
    shared_.pager_bell.wait_until(frontier::Clock::now() + std::chrono::milliseconds(250));
  }
}

void RunThreads::spawn(const char* name, std::function<void(const std::stop_token&)> work) {
  threads_.emplace_back([this, name, work = std::move(work)](const std::stop_token& stop) {
    ::pthread_setname_np(::pthread_self(), name);
    try {
      work(stop);
    } catch (const Interrupted&) {
      return;
    } catch (...) {
      {
        const std::lock_guard lock(mutex_);
        if (!failure_) failure_ = std::current_exception();
      }
      shared_.bell.ring();
    }
  });
}

void RunThreads::admit_seeds(const std::stop_token& stop) {
  storage::CrawlReader database(database_);
  LinkIntake intake(shared_);
  for (const storage::SeedChunk& chunk : database.seed_chunks(database.seed_chunks_admitted())) {
    for (std::string_view lines = chunk.lines; !lines.empty();)
      intake.add_neighbour(take_until(lines, '\n'), nullptr, {});
    shared_.journal.seeds_admitted(chunk.id);
  }
  intake.keep_left_out(false);
  for (auto links = database.left_out_to_judge(); !links.empty();
       links = database.left_out_to_judge(links.back().id)) {
    if (stop.stop_requested()) return;
    for (const storage::LeftOutRow& link : links) intake.add_left_out(link);
    shared_.journal.left_out_judged(links.back().id, intake.take_counters());
  }
  shared_.frontier.end_seeding();
}

void RunThreads::check() {
  const std::lock_guard lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
}

void RunThreads::stop() {
  shared_.frontier.wind_down();
  shared_.journal.close();
  shared_.seen.stop();
  for (std::jthread& thread : threads_) thread.request_stop();
  for (const auto& fetcher : fetchers_) fetcher->stop();
  threads_.clear();
}

}  // namespace crawler::inline engine
