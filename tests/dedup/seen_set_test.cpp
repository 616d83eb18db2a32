#include "dedup/seen_set.h"

#include <gtest/gtest.h>

#include "dedup/key_set.h"
#include "dedup/merge.h"
#include "tests/support/files.h"

namespace dedup {
namespace {

namespace fs = std::filesystem;

Fingerprint key_of(int64_t number) {
  return fingerprint("http://a.test/" + std::to_string(number), 1);
}

TEST(BloomFilter, MissesNoKeyAndErrsAsItsModelSays) {
  constexpr int keys = 100'000;
  for (const uint64_t bits_per_key : {3, 8, 12}) {
    BloomFilter filter = BloomFilter::for_keys(keys, keys * bits_per_key / 512);
    for (int i = 0; i < keys; ++i) filter.add(key_of(i));
    int present = 0;
    int errors = 0;
    for (int i = 0; i < keys; ++i) present += filter.may_contain(key_of(i)) ? 1 : 0;
    for (int i = keys; i < 4 * keys; ++i) errors += filter.may_contain(key_of(i)) ? 1 : 0;
    EXPECT_EQ(present, keys);
    EXPECT_NEAR(errors / (3.0 * keys) /
                    BloomFilter::expected_error(keys / static_cast<double>(filter.blocks()),
                                                filter.probes()),
                1, 0.1)
        << bits_per_key;
  }
}

TEST(BloomFilter, UsesAllOfMoreThanTwoToThe32Bits) {
  // 1.5 * 2^32 bits. Only keys that fall in its last 1/1,024 are used, so few pages are touched.
  constexpr uint64_t blocks = 3 << 22;
  constexpr uint64_t blocks_used = blocks >> 10;
  constexpr int keys = 42 * blocks_used;
  BloomFilter filter(blocks, 7);
  const auto at_the_end = [](int number) {
    const Fingerprint key = key_of(number);
    return Fingerprint{key.high, key.low | uint64_t{0x3ff} << 54};
  };
  for (int i = 0; i < keys; ++i) filter.add(at_the_end(i));
  int errors = 0;
  for (int i = keys; i < 4 * keys; ++i) errors += filter.may_contain(at_the_end(i)) ? 1 : 0;

  EXPECT_EQ(filter.words().size_bytes(), 768U << 20);
  const auto last_block = filter.words().last(8);
  EXPECT_TRUE(std::all_of(last_block.begin(), last_block.end(), [](uint64_t w) { return w != 0; }));
  EXPECT_NEAR(errors / (3.0 * keys) / BloomFilter::expected_error(42, 7), 1, 0.1);
}

TEST(RecentCache, ForgetsButNeverInvents) {
  for (const size_t bytes : {16, 1024}) {
    RecentCache cache(bytes);
    for (int i = 0; i < 1000; ++i) {
      EXPECT_FALSE(cache.contains(key_of(i)));
      cache.add(key_of(i));
      EXPECT_TRUE(cache.contains(key_of(i)));
    }
    EXPECT_FALSE(cache.contains(key_of(0)));
  }
}

TEST(RecentCache, RemembersMoreWhileItHasBorrowedMemory) {
  RecentCache cache(16 << 10, 4 << 20);
  const auto remembered = [&] {
    constexpr int keys = 20'000;
    for (int i = 0; i < keys; ++i) cache.add(key_of(i));
    EXPECT_FALSE(cache.contains(key_of(keys)));
    int count = 0;
    for (int i = 0; i < keys; ++i) count += cache.contains(key_of(i)) ? 1 : 0;
    return count;
  };
  EXPECT_FALSE(cache.has_borrowed());
  cache.borrow(2 << 20, 20'000);
  EXPECT_GT(remembered(), 19'000);
  cache.give_back();
  EXPECT_LE(remembered(), 1024);
}

std::shared_ptr<const SortedRun> write_run(const fs::path& folder, uint64_t id,
                                           std::vector<Entry> all) {
  std::sort(all.begin(), all.end(),
            [](const Entry& a, const Entry& b) { return a.fingerprint < b.fingerprint; });
  RunWriter writer(folder, 1, {id, all.size()}, false);
  for (const Entry& entry : all) writer.add(entry);
  return writer.finish();
}

TEST(SortedRun, FindsKeysThatSpillFarPastTheirBlock) {
  const tests::ScratchFolder folder;
  std::vector<Entry> entries;
  for (uint64_t i = 1; i <= 500; ++i) {
    entries.push_back({{UINT64_MAX - i % 2, i}, static_cast<int64_t>(i)});
  }
  const auto run = write_run(folder.path(), 1, entries);
  for (const Entry& entry : entries) EXPECT_EQ(run->find(entry.fingerprint), entry.row);
  EXPECT_FALSE(run->find({UINT64_MAX, 1}));
  EXPECT_FALSE(run->find({0, 1}));
}

TEST(SortedRun, AMergeKeepsEveryEntryWhicheverRunEndsFirst) {
  const tests::ScratchFolder folder;
  Runs runs;
  for (uint64_t id = 0; id < 4; ++id) {
    runs.push_back(write_run(folder.path(), id, {{{id, 1}, 1}, {{id + 10, 1}, 2}}));
  }
  RunWriter writer(folder.path(), 1, {.id = 9, .entries = 8, .has_rows = 0}, true);
  ASSERT_TRUE(merge(runs, writer, false));
  std::vector<Entry> wanted(20);
  for (uint64_t i = 0; i < wanted.size(); ++i) wanted[i].fingerprint = {i, 1};
  writer.finish()->remove_present(wanted);
  EXPECT_EQ(wanted.size(), 12);
}

TEST(SortedRun, OnlyRunsOfLikeSizeAreMerged) {
  const tests::ScratchFolder folder;
  Runs runs;
  int64_t next = 0;
  const auto add_run = [&](size_t size) {
    std::vector<Entry> entries(size);
    for (Entry& entry : entries) entry = {key_of(++next), 1};
    runs.push_back(write_run(folder.path(), runs.size(), entries));
  };
  for (const size_t size : {1000, 100, 110, 120, 1}) add_run(size);
  EXPECT_TRUE(choose_merge(runs).empty());
  add_run(105);
  EXPECT_EQ(choose_merge(runs), (Runs{runs[1], runs[5], runs[2], runs[3]}));
}

class Seen : public testing::Test {
 protected:
  // Small enough that the filter saturates, and runs are written and merged.
  SeenSetOptions options() const { return {folder.path(), 1, 1024, 16, 32 << 10}; }

  void fill_and_save(int64_t count) {
    SeenSet seen(options(), SeenSet::Start::empty);
    seen.commit(count);
    for (int64_t row = 1; row <= count; ++row) seen.admit(key_of(row), [&] { return row; });
    seen.save();
  }

  tests::ScratchFolder folder;
};

TEST_F(Seen, ExactlyOneThreadWinsEachKeyHoweverSmallTheFilter) {
  constexpr int keys = 20'000;
  SeenSet seen(options(), SeenSet::Start::empty);
  seen.commit(keys);
  std::atomic<int64_t> rows = 0;
  std::vector<std::atomic<int>> wins(keys);
  {
    std::vector<std::jthread> threads(8);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int i = 0; i < keys; ++i) wins[i] += seen.admit(key_of(i), [&] { return ++rows; });
      });
    }
  }
  EXPECT_EQ(std::count(wins.begin(), wins.end(), 1), keys);
  EXPECT_GT(seen.take_false_positives(), keys / 10);
}

TEST_F(Seen, ASaturatedFilterGrowsIntoOfferedMemoryAndStaysExactWhenThatIsTakenBack) {
  SeenSet seen({.folder = folder.path(),
                .filter_bytes = 2048,
                .memtable_bytes = 1 << 20,
                .most_borrowed_bytes = 1 << 20},
               SeenSet::Start::empty);
  seen.commit(INT64_MAX);
  int64_t rows = 0;
  const auto false_positives_among = [&](int64_t keys) {
    for (const int64_t end = rows + keys; rows < end;)
      EXPECT_TRUE(seen.admit(key_of(rows), [&] { return ++rows; }));
    return seen.take_false_positives();
  };
  seen.offer_memory(1 << 20);
  EXPECT_FALSE(seen.has_borrowed_memory());  // It had no need.
  EXPECT_GT(false_positives_among(60'000), 30'000);
  seen.offer_memory(1 << 20);
  EXPECT_LT(false_positives_among(10'000), 100);
  seen.give_back_memory();
  EXPECT_LE(seen.filter_fill().bits, 2048U * 8);
  for (int64_t key = 0; key < rows; ++key) ASSERT_FALSE(seen.admit(key_of(key), [] { return 0; }));
}

TEST_F(Seen, StartsAgainFromItsSnapshot) {
  fill_and_save(5000);
  SeenSet seen(options(), SeenSet::Start::from_snapshot);
  EXPECT_EQ(seen.watermark(), 5000);
  for (int64_t row = 1; row <= 5000; ++row) ASSERT_EQ(seen.find(key_of(row)), row);
  EXPECT_FALSE(seen.find(key_of(0)));
}

TEST_F(Seen, RebuildsAFilterThatNoLongerFitsTheBudget) {
  SeenSetOptions roomy = options();
  roomy.filter_bytes = 1 << 20;
  {
    SeenSet seen(roomy, SeenSet::Start::empty);
    seen.commit(100'000);
    for (int64_t row = 1; row <= 100'000; ++row) seen.admit(key_of(row), [&] { return row; });
    EXPECT_LT(seen.take_false_positives(), 1000);  // so the filter has grown
    seen.save();
  }
  SeenSet seen(options(), SeenSet::Start::from_snapshot);
  for (int64_t row = 1; row <= 100'000; row += 7) ASSERT_EQ(seen.find(key_of(row)), row);
}

TEST_F(Seen, WritesNoRowThatIsNotCommitted) {
  {
    SeenSetOptions tiny = options();
    tiny.memtable_bytes = 1;
    SeenSet seen(tiny, SeenSet::Start::empty);
    // The 33rd admission waits for the first 32 to be frozen.
    for (int64_t row = 1; row <= 40; ++row) seen.admit(key_of(row), [&] { return row; });
    seen.commit(31);
    seen.save();
  }
  EXPECT_EQ(SeenSet(options(), SeenSet::Start::from_snapshot).watermark(), 0);
}

TEST_F(Seen, NoticesAnyFlippedBitCutOrMissingFile) {
  fill_and_save(300);
  const auto open = [&] { const SeenSet seen(options(), SeenSet::Start::from_snapshot); };
  for (const auto& file : std::vector<fs::path>(fs::directory_iterator(folder.path()), {})) {
    const std::string whole = tests::read_file(file);
    for (size_t place = 0; place < whole.size(); place += 61) {
      std::string flipped = whole;
      flipped[place] = static_cast<char>(flipped[place] ^ 1 << place % 8);
      tests::write_file(file, flipped);
      ASSERT_THROW(open(), Damage) << file << " at " << place;
    }
    tests::write_file(file, whole.substr(0, whole.size() - 1));
    EXPECT_THROW(open(), Damage) << file;
    fs::remove(file);
    EXPECT_THROW(open(), Damage) << file;
    tests::write_file(file, whole);
  }
  EXPECT_NO_THROW(open());
}

TEST(KeySet, IsExactPastItsMemoryAndLeavesNoFiles) {
  const tests::ScratchFolder folder;
  {
    KeySet set(folder.path(), 1, 64 << 10);
    for (int i = 0; i < 40'000; i += 2) set.add(std::to_string(i));
    for (int i = 0; i < 40'000; ++i) ASSERT_EQ(set.contains(std::to_string(i)), i % 2 == 0);
  }
  EXPECT_TRUE(fs::is_empty(folder.path()));
}

}  // namespace
}  // namespace dedup
