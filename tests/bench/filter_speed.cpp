#include <bloom.h>
#include <fmt/core.h>
#include <malloc.h>
#include <tbb/concurrent_unordered_set.h>

#include <algorithm>
#include <thread>
#include <unordered_set>

#include "dedup/scalable_filter.h"
#include "tests/bench/cases.h"
#include "tests/bench/crawler.h"
#include "tests/bench/urls.h"

namespace bench {
namespace {

constexpr std::size_t key_count = 20'000'000;
constexpr double error_rate = 0.01;

// Its memory is the structure's own.
using Trial = tests::Outcome;

std::string_view url_at(const std::string& lines, std::size_t index) {
  return {&lines[index * (url_size + 1)], url_size};
}

// `add` takes a range of the keys and returns how many were new.
template <class Add>
Trial time_adds(std::size_t threads, Add add) {
  std::atomic<std::size_t> added = 0;
  const std::clock_t cpu = std::clock();
  const auto start = std::chrono::steady_clock::now();
  {
    std::vector<std::jthread> workers(threads);
    for (std::size_t i = 0; i < threads; ++i) {
      workers[i] = std::jthread(
          [&, i] { added += add(key_count / threads * i, key_count / threads * (i + 1)); });
    }
  }
  Trial trial{.wall = std::chrono::steady_clock::now() - start,
              .cpu = tests::Seconds(static_cast<double>(std::clock() - cpu) / CLOCKS_PER_SEC)};
  if (static_cast<double>(added) < (1 - error_rate) * key_count)
    throw std::runtime_error("too few keys were new");
  return trial;
}

Trial ours(const std::string& lines, std::size_t threads) {
  dedup::ScalableFilter filter({key_count, error_rate, 0}, 1);
  Trial trial = time_adds(threads, [&](std::size_t first, std::size_t last) {
    std::size_t added = 0;
    std::vector<dedup::Fingerprint> keys;
    std::vector<std::uint8_t> answers;
    for (; first < last; first += keys.size()) {
      keys.resize(std::min<std::size_t>(4096, last - first));
      answers.resize(keys.size());
      for (std::size_t i = 0; i < keys.size(); ++i)
        keys[i] = filter.fingerprint_of(url_at(lines, first + i));
      filter.add(keys, answers, UINT64_MAX);
      added += std::count(answers.begin(), answers.end(), 1);
    }
    return added;
  });
  trial.peak_memory = filter.facts().bytes;
  return trial;
}

Trial libbloom(const std::string& lines, std::size_t threads) {
  bloom filter{};
  if (bloom_init(&filter, key_count, error_rate) != 0) throw std::bad_alloc();
  Trial trial = time_adds(threads, [&](std::size_t first, std::size_t last) {
    std::size_t added = 0;
    for (; first < last; ++first)
      added += bloom_add(&filter, url_at(lines, first).data(), url_size) == 0;
    return added;
  });
  trial.peak_memory = filter.bytes;
  bloom_free(&filter);
  return trial;
}

template <class Set>
Trial hash_set(const std::string& lines, std::size_t threads) {
  const auto heap = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  const std::size_t before = heap();
  Set set;
  Trial trial = time_adds(threads, [&](std::size_t first, std::size_t last) {
    std::size_t added = 0;
    for (; first < last; ++first) added += set.emplace(url_at(lines, first)).second;
    return added;
  });
  trial.peak_memory = heap() - before;
  return trial;
}

}  // namespace

void filter_speed(Table& table) {
  using TbbSet = tbb::concurrent_unordered_set<std::string, std::hash<std::string>, std::equal_to<>,
                                               std::allocator<std::string>>;
  table.heading(
      fmt::format("Test-and-add of {} URLs at an error rate of {}", key_count, error_rate));
  std::string lines;
  lines.reserve(key_count * (url_size + 1));
  for (std::size_t i = 0; i < key_count; ++i) append_url_line(i, lines);
  const auto adding = [&](Trial (*add)(const std::string&, std::size_t), std::size_t threads) {
    return [&, add, threads] { return add(lines, threads); };
  };
  const std::vector<Timing> times = table.race(
      {{"libbloom", adding(libbloom, 1)},
       {"bloomcrawl", adding(ours, 1)},
       {"bloomcrawl, two threads", adding(ours, 2)},
       {"std::unordered_set", adding(hash_set<std::unordered_set<std::string>>, 1), true},
       {"tbb::concurrent_unordered_set, two threads", adding(hash_set<TbbSet>, 2), true}});
  table.times("The filter on one thread: libbloom", times[0].wall / times[1].wall, 8);
}

}  // namespace bench
