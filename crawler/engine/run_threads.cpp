#include "crawler/engine/run_threads.h"

#include "crawler/engine/interrupted.h"
#include "crawler/engine/router.h"

namespace crawler {

RunThreads::RunThreads(const Shared& shared, Blocklist& blocklist, std::filesystem::path database)
    : shared_(shared), blocklist_(blocklist), database_(std::move(database)) {
  for (int fetcher = 0; fetcher < shared.budget.threads; ++fetcher) {
    fetchers_.push_back(std::make_unique<Fetcher>(
        shared, fetcher,
        [this](Fetcher::VisitPointer visit) { large_pages_.add(std::move(visit)); }));
  }
}

void RunThreads::start() {
  spawn([this](const std::stop_token& stop) { admit_seeds(stop); });
  for (const auto& fetcher : fetchers_) spawn([&](const std::stop_token&) { fetcher->run(); });
  for (int i = 0; i < shared_.budget.large_page_threads; ++i) {
    spawn([this](const std::stop_token& stop) {
      large_pages_.work(shared_, stop, [this] { wake(0); });
    });
  }
  spawn([this](const std::stop_token& stop) { blocklist_.watch(stop); });
  if (shared_.router != nullptr)
    spawn([this](const std::stop_token& stop) { shared_.router->receive(shared_, stop); });
}

void RunThreads::spawn(std::function<void(const std::stop_token&)> work) {
  threads_.emplace_back([this, work = std::move(work)](const std::stop_token& stop) {
    try {
      work(stop);
    } catch (const Interrupted&) {
      return;
    } catch (...) {
      {
        const std::lock_guard lock(mutex_);
        if (!failure_) failure_ = std::current_exception();
      }
      shared_.frontier.interrupt();
    }
  });
}

void RunThreads::admit_seeds(const std::stop_token& stop) {
  storage::CrawlReader database(database_);
  LinkIntake intake(shared_);
  int64_t admitted = database.seed_chunks_admitted();
  while (const auto chunk = database.seed_chunk_after(admitted)) {
    for (std::string_view lines = chunk->lines; !lines.empty();) {
      intake.add_neighbour(take_until(lines, '\n'), nullptr, {});
    }
    admitted = chunk->id;
    shared_.frontier.seeds_admitted(admitted, false);
  }
  intake.keep_left_out(false);
  for (auto links = database.left_out_to_judge(); !links.empty();
       links = database.left_out_to_judge(links.back().id)) {
    if (stop.stop_requested()) return;
    for (const storage::LeftOutRow& link : links) intake.add_left_out(link);
    shared_.frontier.left_out_judged(links.back().id, intake.take_counters());
  }
  shared_.frontier.seeds_admitted(admitted, true);
}

void RunThreads::check() {
  const std::lock_guard lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
}

void RunThreads::stop() {
  shared_.frontier.close();
  shared_.seen.stop();
  for (std::jthread& thread : threads_) thread.request_stop();
  for (const auto& fetcher : fetchers_) fetcher->stop();
  threads_.clear();
}

}  // namespace crawler
