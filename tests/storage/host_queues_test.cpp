#include <gmock/gmock.h>

#include <random>
#include <set>

#include "storage/crawl_database.h"
#include "storage/queue_reader.h"
#include "tests/support/files.h"

namespace storage {
namespace {

TEST(HostQueues, AgreeWithAPlainSetThroughFilingsAndRestarts) {
  const tests::ScratchFolder scratch;
  CrawlDatabase::create(scratch / "db");
  std::optional<CrawlDatabase> database;
  std::optional<QueueReader> reader;
  std::mt19937 random(1);
  std::set<QueueKey> queued;
  std::vector<QueueKey> finished;
  Counters counters;
  const auto take_one = [&] {
    const auto place = static_cast<ptrdiff_t>(random() % queued.size());
    return queued.extract(std::next(queued.begin(), place)).value();
  };

  for (int round = 0; round < 100; ++round) {
    if (round % 7 == 0) {
      reader.reset();
      database.emplace(scratch / "db").queues().set_memory(4000);
      reader.emplace(scratch / "db", database->queues());
    }
    const Row last_row = counters[Counter::seen];
    const std::set<QueueKey> before = queued;
    Batch batch;
    for (int i = 0; i < 40; ++i) {
      const auto host = static_cast<HostId>(random() % 9) - 4;
      batch.urls.push_back({++counters[Counter::seen], host, "http://a.test/", 0,
                            static_cast<uint32_t>(random() % 4)});
      batch.urls.back().priority = std::to_array<int8_t>({0, 0, 0, 1, -1, 127, -127})[random() % 7];
      queued.insert(queue_key(batch.urls.back()));
    }
    for (int i = 0; i < 30; ++i) {
      const QueueKey key = finished.emplace_back(take_one());
      batch.pages.push_back({key.row, key.host, key.rank});
      ++counters[Counter::fetched];
    }
    database->transaction([&] {
      database->write(batch);
      std::swap(finished[random() % finished.size()], finished.back());
      database->requeue(finished.back().row, counters);
      queued.insert(finished.back());
      finished.pop_back();
      const QueueKey deep = take_one();
      UrlRow url = database->url(deep.row).value();
      database->promote(url, {.depth = url.depth / 2});
      url.depth /= 2;
      queued.insert(queue_key(url));
      database->write(counters);
      if (round % 31 == 30) database->queues().file_all();

      // Halfway through a commit, the reader sees nothing new, and all that stays as it was.
      reader->snapshot(last_row, [&] {
        std::set<QueueKey> seen;
        for (HostId host = -5; host <= 5; ++host)
          seen.insert_range(reader->front(host, UINT32_MAX, 9999));
        EXPECT_TRUE(std::ranges::includes(before, seen));
        for (const QueueKey& key : before) {
          const bool was_touched =
              std::ranges::contains(batch.pages, key.row, &Page::row) || key == deep;
          EXPECT_TRUE(was_touched || seen.contains(key));
        }
      });
    });

    ASSERT_THAT(CrawlReader(scratch / "db").inconsistencies(), testing::IsEmpty());
    reader->snapshot(counters[Counter::seen], [&] {
      for (HostId host = -5; host <= 5; ++host) {
        auto next = queued.lower_bound({host});
        ASSERT_EQ(reader->first_from(host),
                  next == queued.end() ? std::nullopt : std::optional(*next));
        for (const uint32_t max_depth : {2U, UINT32_MAX}) {
          std::vector<QueueKey> front;
          for (auto key = next; key != queued.end() && key->host == host && front.size() < 50;
               ++key) {
            if (database->url(key->row)->depth <= max_depth) front.push_back(*key);
          }
          ASSERT_EQ(reader->front(host, max_depth, 50), front);
        }
      }
    });
  }
}

}  // namespace
}  // namespace storage
