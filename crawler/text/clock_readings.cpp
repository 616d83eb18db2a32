#include "crawler/text/clock_readings.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include "crawler/web/ascii.h"
#include "crawler/web/url.h"

namespace crawler::inline text {
namespace {

using namespace std::chrono;

// How far the server's clock may be from ours, the time that the request took included.
constexpr seconds leeway{90};

bool has_unix_time(const std::string& line, sys_seconds moment) {
  static const RE2 unix_time(R"(\b(\d{10})(?:\d{3})?\b)");
  re2::StringPiece rest(line);
  for (int64_t count = 0; RE2::FindAndConsume(&rest, unix_time, &count);) {
    if (abs(sys_seconds(seconds(count)) - moment) <= leeway) return true;
  }
  return false;
}

bool has_date(const std::string& line, year_month_day date) {
  constexpr std::array months = {"jan", "feb", "mar", "apr", "may", "jun",
                                 "jul", "aug", "sep", "oct", "nov", "dec"};
  const auto month = static_cast<unsigned>(date.month());
  const auto has = [&](const std::string& pattern) {
    return RE2::PartialMatch(line, R"((?:^|[^\d:]))" + pattern);
  };
  return line.find(std::to_string(static_cast<int>(date.year()))) != std::string::npos &&
         has(fmt::format(R"(0?{}(?:$|[^\d:]))", static_cast<unsigned>(date.day()))) &&
         has(fmt::format(R"((?:0?{}[-./]|{}))", month, months.at(month - 1)));
}

bool has_date_and_time(const std::string& line, sys_seconds moment) {
  static const RE2 clock(R"((\d\d?):(\d\d)(?::\d\d)?)");
  constexpr minutes between_zones{15};
  re2::StringPiece rest(line);
  for (int minute = 0; RE2::FindAndConsume(&rest, clock, nullptr, &minute);) {
    // A reading without seconds is half a minute behind, on average.
    const seconds shown = minutes(minute) + seconds(30);
    const seconds behind = (moment.time_since_epoch() - shown) % between_zones;
    if (std::min<seconds>(behind, between_zones - behind) > leeway) continue;
    return has_date(line, floor<days>(moment - hours(12))) || has_date(line, floor<days>(moment)) ||
           has_date(line, floor<days>(moment + hours(14)));
  }
  return false;
}

// The line without its dates and times, if it gives this moment. A link's query may give it too.
std::optional<std::string> without_the_clock(std::string_view written, sys_seconds moment) {
  static const RE2 date_or_time(
      R"(\d{10,14}|\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?|\d{4}[-/]\d\d[-/]\d\d|\d\d?[./]\d\d?[./]\d{4}|)"
      R"((\d\d?\.? )?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*( \d\d?)?,? \d{4}|)"
      R"(\b(mon|tue|wed|thu|fri|sat|sun)([a-z]*day)?\b)");
  std::string line = ascii_lower(percent_decode(written));
  std::ranges::replace(line, '+', ' ');
  if (!has_unix_time(line, moment) && !has_date_and_time(line, moment)) return std::nullopt;
  RE2::GlobalReplace(&line, date_or_time, "");
  return line;
}

}  // namespace

bool equal_but_for_the_clock(DatedText first, DatedText second) {
  // A page has a few such lines at most, and each costs some patterns' compiling.
  int lines_left = 32;
  while (!first.lines.empty() || !second.lines.empty()) {
    const std::string_view one = take_until(first.lines, '\n');
    const std::string_view other = take_until(second.lines, '\n');
    if (one == other) continue;
    const std::optional<std::string> rest = without_the_clock(one, first.made_at);
    if (lines_left-- == 0 || !rest || rest != without_the_clock(other, second.made_at))
      return false;
  }
  return true;
}

}  // namespace crawler::inline text
