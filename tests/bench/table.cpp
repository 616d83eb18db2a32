#include "tests/bench/table.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "tests/bench/crawler.h"

namespace bench {
namespace {

constexpr double mebibyte = 1 << 20;

void print(const std::string& line) {
  fmt::print("{}\n", line);
  std::fflush(stdout);
}

}  // namespace

std::string Table::Row::line() const {
  std::string text = fmt::format("  {:<58} {:>11.{}f}", name, value, value < 1000 ? 2 : 0);
  if (least || most) {
    text += fmt::format("  at {} {:g}: {}", least ? "least" : "most", least ? *least : *most,
                        is_met() ? "met" : "MISSED");
  }
  return text;
}

void Table::heading(const std::string& text) {
  print("\n" + (heading_ = text));
}

std::vector<Timing> Table::race(const std::vector<Contender>& contenders) {
  std::vector<std::array<std::vector<double>, 3>> samples(contenders.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      if (round > 0 && contenders[i].is_slow) continue;
      ::sync();  // or one contender would pay for writing out the files of the last
      const tests::Outcome outcome = contenders[i].run();
      samples[i][0].push_back(outcome.wall.count());
      samples[i][1].push_back(outcome.cpu.count());
      samples[i][2].push_back(static_cast<double>(outcome.peak_memory) / mebibyte);
    }
  }
  std::vector<Timing> timings;
  for (std::size_t i = 0; i < contenders.size(); ++i) {
    const std::string& name = contenders[i].name;
    const Timing timing{median(samples[i][0]), median(samples[i][1]), median(samples[i][2])};
    print(fmt::format("  {:<44} {:>8.3f} s {:>8.3f} CPU s {:>6.0f} MiB", name, timing.wall,
                      timing.cpu, timing.mebibytes));
    rows_.push_back({heading_, name + ": wall s", timing.wall});
    rows_.push_back({heading_, name + ": CPU s", timing.cpu});
    rows_.push_back({heading_, name + ": peak MiB", timing.mebibytes});
    timings.push_back(timing);
  }
  return timings;
}

void Table::add(Row row) {
  row.heading = heading_;
  print(row.line());
  rows_.push_back(std::move(row));
}

void Table::figure(const std::string& name, double value) {
  add({.name = name, .value = value});
}

void Table::at_least(const std::string& name, double value, double target) {
  add({.name = name, .value = value, .least = target});
}

void Table::at_most(const std::string& name, double value, double target) {
  add({.name = name, .value = value, .most = target});
}

void Table::memory(const std::string& name, const tests::Outcome& outcome,
                   double budget_mebibytes) {
  at_most(name, static_cast<double>(outcome.peak_memory) / mebibyte, budget_mebibytes);
}

void Table::times(const std::string& name, double ratio, double target) {
  add({.name = name, .value = ratio, .least = target, .is_charted = true});
}

bool Table::has_met_all() const {
  return std::all_of(rows_.begin(), rows_.end(), [](const Row& row) { return row.is_met(); });
}

std::string Table::targets() const {
  std::string text;
  std::string last_heading;
  for (const Row& row : rows_) {
    if (!row.least && !row.most) continue;
    if (std::exchange(last_heading, row.heading) != row.heading) text += row.heading + "\n";
    text += row.line() + "\n";
  }
  return text;
}

std::string Table::json() const {
  nlohmann::ordered_json rows = nlohmann::ordered_json::array();
  for (const Row& row : rows_) {
    auto& object = rows.emplace_back(
        nlohmann::ordered_json{{"work", row.heading}, {"measure", row.name}, {"value", row.value}});
    if (row.least || row.most) {
      object[row.least ? "at_least" : "at_most"] = row.least ? *row.least : *row.most;
      object["met"] = row.is_met();
    }
  }
  return rows.dump(1) + "\n";
}

std::string Table::chart() const {
  const auto place = [](double ratio) { return 430 + 150 * std::log10(std::max(ratio, 1.0)); };
  std::string marks;
  int y = 36;
  for (const Row& row : rows_) {
    if (!row.is_charted) continue;
    marks += fmt::format(
        R"svg(<text x="420" y="{0}" text-anchor="end">{1}</text><path d="M430 {2}H{3:.0f}" stroke="{4}" stroke-width="14"/>)svg"
        R"svg(<path d="M{5:.0f} {2}m0-9v18" stroke="#222" stroke-width="2"/><text x="{6:.0f}" y="{0}">{7:.1f}x</text>)svg"
        "\n",
        y + 16, row.name, y + 12, place(row.value), row.is_met() ? "#1f8a70" : "#d99a1e",
        place(*row.least), place(std::max(row.value, *row.least)) + 6, row.value);
    y += 24;
  }
  return fmt::format(
      R"svg(<svg xmlns="http://www.w3.org/2000/svg" width="840" height="{}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="#fff"/>
<text x="420" y="20" text-anchor="middle" font-weight="bold">Times as fast as the peer, on a log scale from 1x. The tick is the target.</text>
{}</svg>
)svg",
      y + 12, marks);
}

}  // namespace bench
