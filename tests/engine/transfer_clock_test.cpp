#include "crawler/fetch/transfer_clock.h"

#include <gmock/gmock.h>

namespace crawler {
namespace {

using namespace std::chrono_literals;

struct Ending {
  Failure failure;
  std::chrono::seconds after;
};

// A body that comes at a steady rate under the default timeout, until `size` or a verdict.
Ending download(TransferClock::Body body, uint64_t size, uint64_t bytes_a_second,
                bool is_limited_by_us = false) {
  const TransferClock::Time start;
  TransferClock clock(30s, start);
  std::chrono::seconds time{};
  while (body.size < size) {
    if (is_limited_by_us) clock.pause(start + time);
    ++time;
    clock.resume(start + time);
    body.size += bytes_a_second;
    if (const auto verdict = clock.judge(body, start + time)) return {verdict->failure, time};
  }
  return {Failure::none, time};
}

constexpr uint64_t megabyte = 1'000'000;

TEST(TransferClock, CutsAHugeBodyThatDripsAfterTenMinutes) {
  const Ending ending = download({.length = 900 * megabyte}, 900 * megabyte, 2000);
  EXPECT_EQ(ending.failure, Failure::too_slow);
  EXPECT_EQ(ending.after, 601s);
}

TEST(TransferClock, LetsASlowDownloadEndIfItWillWithinHalfADay) {
  EXPECT_EQ(download({.length = 900 * megabyte}, 900 * megabyte, 25'000).failure, Failure::none);
  EXPECT_EQ(download({.length = 5 * megabyte}, 5 * megabyte, 200).failure, Failure::none);
}

TEST(TransferClock, DoesNotHoldOurOwnRateLimitAgainstAFile) {
  EXPECT_EQ(download({.length = 900 * megabyte}, 900 * megabyte, 10'000, true).failure,
            Failure::none);
  EXPECT_EQ(download({}, 100 * megabyte, 10'000, true).failure, Failure::none);
}

TEST(TransferClock, EndsAStreamEvenUnderARateLimit) {
  EXPECT_EQ(download({.may_be_live = true}, UINT64_MAX, 16'000).after, 601s);
  const Ending limited = download({.may_be_live = true}, UINT64_MAX, 10'000, true);
  EXPECT_EQ(limited.failure, Failure::endless);
  EXPECT_EQ(limited.after, 1201s);
  EXPECT_EQ(download({}, UINT64_MAX, 10'000, true).after, 12h + 1s);
}

}  // namespace
}  // namespace crawler
