#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "dedup/scalable_filter.h"
#include "tests/bench/cases.h"
#include "tests/support/files.h"

namespace bench {
namespace {

struct Series {
  std::string_view name;
  std::string_view colour;
  int radius;  // they differ, so that no mark hides another
  dedup::FilterSpec (*spec)(double rate);
  std::uint64_t growth;
};

constexpr std::array<Series, 3> all_series = {
    Series{"at capacity", "#0072b2", 3,
           [](double rate) { return dedup::FilterSpec{1'000'000, rate, 0}; }, 1},
    Series{"grown 100 times", "#d55e00", 6,
           [](double rate) { return dedup::FilterSpec{10'000, rate, 2}; }, 100},
    Series{"past 2^32 bits", "#009e73", 9,
           [](double rate) {
             return dedup::FilterSpec{
                 static_cast<std::uint64_t>(0x1p32 / dedup::textbook_filter(1, rate).bits), rate,
                 0};
           },
           1}};

// Gives `use` the keys from `first` on, in batches, and returns how many answers were 1.
template <class Use>
double count_ones(const dedup::ScalableFilter& filter, std::uint64_t first, std::uint64_t count,
                  Use use) {
  std::uint64_t ones = 0;
  std::vector<dedup::Fingerprint> keys;
  std::vector<std::uint8_t> answers;
  for (const std::uint64_t end = first + count; first < end;) {
    keys.resize(std::min<std::uint64_t>(4096, end - first));
    answers.resize(keys.size());
    for (dedup::Fingerprint& key : keys) key = filter.fingerprint_of(storage::bytes_of(&++first));
    use(keys, answers);
    ones += std::count(answers.begin(), answers.end(), 1);
  }
  return static_cast<double>(ones);
}

// Both axes run from 1e-8 to 1e-2.
double x_of(double rate) {
  return 70 + 70 * (std::log10(rate) + 8);
}
double y_of(double rate) {
  return 320 - 50 * (std::log10(std::max(rate, 1e-8)) + 8);
}

std::string mark(const Series& series, double x, double y) {
  return fmt::format(
      "<circle cx='{:.1f}' cy='{:.1f}' r='{}' fill='none' stroke='{}' stroke-width='2'/>\n", x, y,
      series.radius, series.colour);
}

std::string frame(const std::string& marks) {
  std::string svg =
      "<svg xmlns='http://www.w3.org/2000/svg' width='520' height='375' font-family='sans-serif' "
      "font-size='13'>\n"
      "<rect width='520' height='375' fill='white'/>\n";
  for (int power = -8; power <= -2; ++power) {
    svg += fmt::format(
        "<path d='M{0} 20V320M70 {1}H490' stroke='#ddd'/><text x='{0}' y='340' "
        "text-anchor='middle'>1e{2}</text>"
        "<text x='62' y='{1}' dy='4' text-anchor='end'>1e{2}</text>\n",
        std::round(x_of(std::pow(10, power))), std::round(y_of(std::pow(10, power))), power);
  }
  double y = 20;
  for (const Series& series : all_series) {
    y += 22;
    svg += mark(series, 92, y) +
           fmt::format("<text x='108' y='{}' dy='4'>{}</text>\n", y, series.name);
  }
  return svg +
         "<path d='M70 320L490 20' stroke='#777'/>\n<text x='280' y='364' "
         "text-anchor='middle'>predicted error</text>\n"
         "<text transform='translate(18 170) rotate(-90)' text-anchor='middle'>measured "
         "error</text>\n" +
         marks + "</svg>\n";
}

}  // namespace

void filter_error(Table& table) {
  table.heading("Measured against predicted error");
  const std::filesystem::path plot = "filter-error.svg";
  std::string marks;
  fmt::print("{:<16} {:>7} {:>10} {:>10} {:>11} {:>15}\n", "", "asked", "predicted", "measured",
             "tried", "times textbook");
  for (const Series& series : all_series) {
    for (int power = 2; power <= 7; ++power) {
      const double rate = std::pow(10, -power);
      dedup::ScalableFilter filter(series.spec(rate), 1);
      const std::uint64_t items = filter.spec().capacity * series.growth;
      const auto test = [&](auto& keys, auto& answers) { filter.test(keys, answers); };
      count_ones(filter, 0, items,
                 [&](auto& keys, auto& answers) { filter.add(keys, answers, UINT64_MAX); });
      if (count_ones(filter, 0, items, test) != static_cast<double>(items))
        throw std::runtime_error("a false negative");

      const double tried = std::max(2e7, 100 / rate);
      const double measured =
          count_ones(filter, items, static_cast<std::uint64_t>(tried), test) / tried;
      fmt::print("{:<16} {:>7.0e} {:>10.2e} {:>10.2e} {:>11.0e} {:>15.2f}\n", series.name, rate,
                 filter.estimated_error(), measured, tried,
                 8 * static_cast<double>(filter.facts().bytes) /
                     dedup::textbook_filter(static_cast<double>(items), rate).bits);
      std::fflush(stdout);
      if (measured > rate) throw std::runtime_error("that error is above the one asked for");
      marks += mark(series, x_of(filter.estimated_error()), y_of(measured));
    }
  }
  tests::write_file(plot, frame(marks));
}

}  // namespace bench
