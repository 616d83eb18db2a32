#include "crawler/text/clock_readings.h"

#include <gtest/gtest.h>

namespace crawler {
namespace {

using namespace std::chrono;

bool are_equal(std::string_view in_january, std::string_view in_february) {
  return equal_but_for_the_clock({in_january, sys_days(2024y / 1 / 6) + 6h + 43min + 14s},
                                 {in_february, sys_days(2024y / 2 / 9) + 23h + 59min + 58s});
}

TEST(ClockReadings, PassesOverTheMomentOfTheRequest) {
  EXPECT_TRUE(are_equal("a\nAs of 06:43, 6 January 2024\nb", "a\nAs of 23:59, 9 February 2024\nb"));
  EXPECT_TRUE(are_equal("2024-01-06T12:13:14", "2024-02-10T05:30:01"));
  EXPECT_TRUE(are_equal("Friday, Jan 5, 2024 10:43 PM", "Friday, Feb 9, 2024 3:59 PM"));
  EXPECT_TRUE(are_equal("</a.png?1704523394>", "</a.png?1707523198>"));
  EXPECT_TRUE(are_equal("</?from=06%3A43+6+Jan+2024>", "</?from=23%3A59+9+Feb+2024>"));
}

TEST(ClockReadings, NoticesAnyOtherTimeAndAnythingBesideTheClock) {
  EXPECT_FALSE(are_equal("Open at 06:43", "Open at 23:59"));
  EXPECT_FALSE(are_equal("06:43, 6 March 2024", "23:59, 9 March 2024"));
  EXPECT_FALSE(are_equal("06:20, 6 January 2024", "23:59, 9 February 2024"));
  EXPECT_FALSE(are_equal("5 euros at 06:43, 6 January 2024", "6 euros at 23:59, 9 February 2024"));
  EXPECT_FALSE(are_equal("a\nb", "a"));
}

}  // namespace
}  // namespace crawler
